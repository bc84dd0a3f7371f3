//! A counting sort, which groups a million triangles by vertex several times faster than a
//! comparison sort does.

pub struct Buckets<T> {
    /// Where each bucket starts in `items`, and then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// `items` come with the numbers of their buckets, which are below `count`.
    pub fn new(count: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        items
            .clone()
            .for_each(|(bucket, _)| starts[bucket as usize] += 1);
        for bucket in 1..=count {
            starts[bucket] += starts[bucket - 1];
        }
        let mut sorted = vec![T::default(); starts[count] as usize];
        items.for_each(|(bucket, item)| {
            let start = &mut starts[bucket as usize];
            *start -= 1;
            sorted[*start as usize] = item;
        });
        Self {
            starts,
            items: sorted,
        }
    }

    pub fn get(&self, bucket: usize) -> &[T] {
        &self.items[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    pub fn get_mut(&mut self, bucket: usize) -> &mut [T] {
        &mut self.items[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }
}
