//! The image processing that finding a ground and lightening dark ink need.

use std::collections::VecDeque;

use image::{Pixel, Rgba, RgbaImage};
use resvg::tiny_skia::Pixmap;

/// The largest difference in any channel.
fn distance(a: [u8; 3], b: [u8; 3]) -> u8 {
    let red = a[0].abs_diff(b[0]);
    let green = a[1].abs_diff(b[1]);
    let blue = a[2].abs_diff(b[2]);
    red.max(green).max(blue)
}

pub fn color_distance(&Rgba([red, green, blue, _]): &Rgba<u8>, color: [u8; 3]) -> u8 {
    distance([red, green, blue], color)
}

/// A rendering, with straight alpha.
pub fn image_of(pixmap: Pixmap) -> RgbaImage {
    RgbaImage::from_raw(pixmap.width(), pixmap.height(), pixmap.take_demultiplied())
        .expect("a pixmap has four bytes a pixel")
}

/// Whether a few distinct colours cover most of these pixels, as in a logo and unlike in a photograph.
pub fn is_flat_art<'a>(pixels: impl Iterator<Item = &'a Rgba<u8>> + Clone) -> bool {
    const MAX_SAMPLES: usize = 256;
    const MAX_COLORS: usize = 16;
    const MIN_SHARE: f64 = 0.85;
    /// Noise spreads one colour this far.
    const SAME: u8 = 20;
    /// Shading gives a colour many neighbours between that distance and this.
    const SIMILAR: u8 = 36;
    const MAX_SIMILAR_SHARE: f64 = 0.25;
    let stride = pixels.clone().count().div_ceil(MAX_SAMPLES).max(1);
    let colors = pixels.step_by(stride);
    let samples: Vec<_> = colors.map(|pixel| pixel.to_rgb().0).collect();
    let count_within = |colors: &[[u8; 3]], centre: [u8; 3], radius: u8| {
        let is_within = |color: &&[u8; 3]| distance(**color, centre) <= radius;
        colors.iter().filter(is_within).count()
    };
    let mut left = samples.clone();
    let mut in_distinct_colors = 0;
    for _ in 0..MAX_COLORS {
        let popularity = |color: &[u8; 3]| count_within(&left, *color, SAME);
        let Some(commonest) = left.iter().copied().max_by_key(popularity) else {
            break;
        };
        let same = popularity(&commonest);
        let similar =
            count_within(&samples, commonest, SIMILAR) - count_within(&samples, commonest, SAME);
        if (similar as f64) < MAX_SIMILAR_SHARE * same as f64 {
            in_distinct_colors += same;
        }
        left.retain(|color| distance(*color, commonest) > SAME);
    }
    in_distinct_colors as f64 >= MIN_SHARE * samples.len() as f64
}

/// The size of an image whose pixels are numbered row by row.
#[derive(Clone, Copy)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
}

/// Connected pixels.
pub struct Region {
    pub pixels: Vec<u32>,
    /// The pixels next to it, once for each side that they share with it.
    pub rim: Vec<u32>,
    pub touches_border: bool,
}

impl Grid {
    pub fn of(image: &RgbaImage) -> Self {
        Self {
            width: image.width() as usize,
            height: image.height() as usize,
        }
    }

    /// The pixels of the square that reaches `radius` from a pixel, as far as it is in the image.
    pub fn around(self, index: usize, radius: usize) -> impl Iterator<Item = usize> {
        let span = |centre: usize, size: usize| {
            centre.saturating_sub(radius)..size.min(centre + radius + 1)
        };
        let columns = span(index % self.width, self.width);
        let rows = span(index / self.width, self.height);
        rows.flat_map(move |y| columns.clone().map(move |x| y * self.width + x))
    }

    /// Greyscale dilation with a square.
    pub fn local_max(self, values: &[u8], radius: usize) -> Vec<u8> {
        self.morphology(values, radius, u8::max)
    }

    /// Greyscale erosion with a square.
    pub fn local_min(self, values: &[u8], radius: usize) -> Vec<u8> {
        self.morphology(values, radius, u8::min)
    }

    fn morphology(self, values: &[u8], radius: usize, pick: impl Fn(u8, u8) -> u8) -> Vec<u8> {
        // Each round picks among three values, so it can double the reach.
        let spread = |line: &mut [u8], stride: usize| {
            let mut reach = 0;
            while reach < radius {
                let step = (reach + 1).min(radius - reach);
                let shift = (step * stride).min(line.len());
                let before = line.to_vec();
                for (value, earlier) in line[shift..].iter_mut().zip(&before) {
                    *value = pick(*value, *earlier);
                }
                for (value, later) in line.iter_mut().zip(&before[shift..]) {
                    *value = pick(*value, *later);
                }
                reach += step;
            }
        };
        let mut result = values.to_vec();
        for row in result.chunks_mut(self.width) {
            spread(row, 1);
        }
        spread(&mut result, self.width);
        result
    }

    /// Clears those 4-connected components of a mask that `keep` rejects.
    pub fn retain_regions(self, mask: &mut [bool], keep: impl Fn(&Region) -> bool) {
        let mut is_unvisited = mask.to_vec();
        let mut queue = VecDeque::new();
        for first in 0..mask.len() {
            if !std::mem::take(&mut is_unvisited[first]) {
                continue;
            }
            let mut region = Region {
                pixels: Vec::new(),
                rim: Vec::new(),
                touches_border: false,
            };
            queue.push_back(first);
            while let Some(index) = queue.pop_front() {
                region.pixels.push(index as u32);
                for neighbour in self.neighbours(index) {
                    match neighbour {
                        None => region.touches_border = true,
                        Some(outside) if !mask[outside] => region.rim.push(outside as u32),
                        Some(inside) => {
                            if std::mem::take(&mut is_unvisited[inside]) {
                                queue.push_back(inside);
                            }
                        }
                    }
                }
            }
            if !keep(&region) {
                for index in region.pixels {
                    mask[index as usize] = false;
                }
            }
        }
    }

    fn neighbours(self, index: usize) -> [Option<usize>; 4] {
        let x = index % self.width;
        let y = index / self.width;
        [
            (x > 0).then(|| index - 1),
            (x + 1 < self.width).then_some(index + 1),
            index.checked_sub(self.width),
            (y + 1 < self.height).then_some(index + self.width),
        ]
    }
}
