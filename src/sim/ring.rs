//! The two ping-pong slots' tickets: the only code that decides what one queue waits for from
//! another.
//!
//! A batch reads front and writes back. Anything else only reads. Tickets are stored, never derived
//! from a frame number, so frames with no step, several batches or no draw need no special case.

use crate::gpu::Ticket;

#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    written: Ticket,
    /// The last read by each queue.
    read: [Ticket; 3],
}

#[derive(Clone, Debug, Default)]
pub struct Ring {
    marks: [Marks; 2],
    front: usize,
}

impl Ring {
    pub fn front(&self) -> usize {
        self.front
    }

    pub fn back(&self) -> usize {
        1 - self.front
    }

    /// What a batch waits for. The two writes also cover the scratch buffers that only batches use.
    pub fn batch_waits(&self) -> [Ticket; 5] {
        let front = self.marks[self.front()];
        let back = self.marks[self.back()];
        let [graphics, compute, transfer] = back.read;
        [front.written, back.written, graphics, compute, transfer]
    }

    /// Notes one submit of a batch.
    pub fn batch_submitted(&mut self, ticket: Ticket) {
        self.marks[self.back()].written = ticket;
        self.read_submitted(self.front(), ticket);
    }

    /// Once a batch's last submit is in.
    pub fn swap(&mut self) {
        self.front = self.back();
    }

    /// What a reader of a slot waits for.
    pub fn read_wait(&self, slot: usize) -> Ticket {
        self.marks[slot].written
    }

    pub fn read_submitted(&mut self, slot: usize, ticket: Ticket) {
        self.marks[slot].read[ticket.queue() as usize] = ticket;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::QueueId;

    #[derive(Clone, Copy)]
    struct Submit {
        ticket: Ticket,
        /// For each queue, the last value that is known to be done when this starts.
        after: [u64; 3],
        reads: usize,
        writes: Option<usize>,
    }

    /// Queues with no GPU behind them, which know only what was waited for.
    #[derive(Clone, Default)]
    struct Model {
        ring: Ring,
        submits: Vec<Submit>,
        races: usize,
        needless_waits: usize,
    }

    impl Model {
        fn submit(
            &mut self,
            queue: QueueId,
            waits: &[Ticket],
            reads: usize,
            writes: Option<usize>,
        ) -> Ticket {
            let value = self
                .submits
                .iter()
                .filter(|earlier| earlier.ticket.queue() == queue)
                .count() as u64;
            let mut after = [0; 3];
            for wait in waits
                .iter()
                .chain(&[Ticket::for_test(queue, value)])
                .filter(|wait| wait.value() > 0)
            {
                let waited = self
                    .submits
                    .iter()
                    .find(|earlier| earlier.ticket == *wait)
                    .expect("a wait names a submitted value");
                after = std::array::from_fn(|index| after[index].max(waited.after[index]));
                after[wait.queue() as usize] = after[wait.queue() as usize].max(wait.value());
            }
            for earlier in &self.submits {
                let both_batches = writes.is_some() && earlier.writes.is_some();
                let conflict =
                    both_batches || earlier.writes == Some(reads) || writes == Some(earlier.reads);
                self.races += usize::from(
                    conflict && after[earlier.ticket.queue() as usize] < earlier.ticket.value(),
                );
            }
            let ticket = Ticket::for_test(queue, value + 1);
            self.submits.push(Submit {
                ticket,
                after,
                reads,
                writes,
            });
            ticket
        }

        fn slice(&mut self, queue: QueueId, waits: usize) {
            let ticket = self.submit(
                queue,
                &self.ring.batch_waits()[..waits],
                self.ring.front(),
                Some(self.ring.back()),
            );
            self.ring.batch_submitted(ticket);
        }

        fn read(&mut self, queue: QueueId, slot: usize) -> Submit {
            let ticket = self.submit(queue, &[self.ring.read_wait(slot)], slot, None);
            self.ring.read_submitted(slot, ticket);
            self.submits[self.submits.len() - 1]
        }

        /// `plan` counts through queue mode × (no step, part of a batch, one batch,
        /// two) × (no acquire, draw, export).
        fn frame(&mut self, plan: usize, waits: usize) {
            let queue = [QueueId::Compute, QueueId::Graphics][plan % 2];
            let steps = plan / 2 % 4;
            let reader = plan / 8;
            if steps == 3 {
                self.slice(queue, waits);
                self.ring.swap();
            }
            let shown = self.ring.front();
            if steps > 0 {
                self.slice(queue, waits);
            }
            let this_step = self.ring.read_wait(1 - shown);
            if steps > 1 {
                self.ring.swap();
            }
            if reader == 1 {
                let draw = self.read(QueueId::Graphics, shown);
                let overlaps = draw.after[QueueId::Compute as usize] < this_step.value();
                self.needless_waits +=
                    usize::from(steps > 0 && queue == QueueId::Compute && !overlaps);
            } else if reader == 2 {
                self.read(QueueId::Transfer, self.ring.front());
            }
        }

        /// Races and needless waits over every schedule of so many more frames.
        fn explore(&self, frames: usize, waits: usize) -> (usize, usize) {
            if frames == 0 {
                return (self.races, self.needless_waits);
            }
            let next = |plan| {
                let mut next = self.clone();
                next.frame(plan, waits);
                next.explore(frames - 1, waits)
            };
            (0..24)
                .map(next)
                .fold((0, 0), |sum, found| (sum.0 + found.0, sum.1 + found.1))
        }
    }

    #[test]
    fn no_short_schedule_races_and_every_draw_overlaps_its_frames_step() {
        assert_eq!(Model::default().explore(4, 5), (0, 0));
    }

    #[test]
    fn the_model_finds_a_writer_that_skips_a_reader() {
        assert!(Model::default().explore(3, 2).0 > 0, "no wait for the draw");
        assert!(
            Model::default().explore(3, 4).0 > 0,
            "no wait for the export"
        );
    }
}
