//! Spreads points evenly over an image's visible pixels.

use glam::{DVec2, Vec3};
use image::{Rgba, RgbaImage};

use crate::formats::Points;
use crate::formats::points::Builder;

/// The steps of the R2 low-discrepancy sequence (Roberts 2018).
const R2: DVec2 = DVec2::new(0.754_877_666, 0.569_840_291);

/// Where an image lies on its page, in pixels. The page is centred and upright in the x-y plane,
/// and its longer side is 2 long.
#[derive(Clone, Copy)]
pub struct Placement {
    pub page_size: DVec2,
    pub top_left: DVec2,
}

impl Placement {
    pub fn whole(image: &RgbaImage) -> Self {
        Self {
            page_size: DVec2::new(image.width().into(), image.height().into()),
            top_left: DVec2::ZERO,
        }
    }

    fn position_of(&self, in_image: DVec2) -> DVec2 {
        let from_centre = self.top_left + in_image - 0.5 * self.page_size;
        from_centre * DVec2::new(2.0, -2.0) / self.page_size.max_element()
    }
}

/// Exactly `count` points, as dense in each pixel as it is opaque. None if no pixel is visible.
pub fn scatter(image: &RgbaImage, placement: Placement, count: u32) -> Points {
    let mut points = Builder::default();
    points.colors_are_bytes = true;
    let mut add_point = |x: u32, y: u32, pixel: &Rgba<u8>| {
        let index = points.len();
        let in_image = DVec2::new(x.into(), y.into()) + (index as f64 * R2).fract();
        let color = Vec3::new(pixel[0].into(), pixel[1].into(), pixel[2].into());
        points.push_position(placement.position_of(in_image).extend(0.0));
        points.set_color(index, color);
    };
    let total_alpha: u64 = image.pixels().map(|pixel| u64::from(pixel[3])).sum();
    if u64::from(count) * u64::from(u8::MAX) < total_alpha {
        dither(image, count, &mut add_point);
    } else {
        deal_out(image, count, total_alpha, &mut add_point);
    }
    points.finish()
}

fn visible_pixels(image: &RgbaImage) -> impl Iterator<Item = (u32, u32, &Rgba<u8>)> {
    image.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0)
}

/// For more points than pixels: each pixel gets its share, and passes the fraction on.
fn deal_out(
    image: &RgbaImage,
    count: u32,
    total_alpha: u64,
    add_point: &mut impl FnMut(u32, u32, &Rgba<u8>),
) {
    let mut owed = 0;
    for (x, y, pixel) in visible_pixels(image) {
        owed += u64::from(count) * u64::from(pixel[3]);
        for _ in 0..owed / total_alpha {
            add_point(x, y, pixel);
        }
        owed %= total_alpha;
    }
}

/// For fewer points than pixels, where a fixed stride would make stripes: ordered dithering, with
/// the threshold that `count` pixels pass.
fn dither(image: &RgbaImage, count: u32, add_point: &mut impl FnMut(u32, u32, &Rgba<u8>)) {
    let rank = |(x, y, pixel): (u32, u32, &Rgba<u8>)| {
        let noise = (f64::from(x) * R2.x + f64::from(y) * R2.y).fract();
        noise as f32 / f32::from(pixel[3])
    };
    let mut ranks: Vec<_> = visible_pixels(image).map(rank).collect();
    let (chosen, &mut threshold, _) = ranks.select_nth_unstable_by(count as usize, f32::total_cmp);
    let mut ties_left = chosen.iter().filter(|rank| **rank == threshold).count();
    for (x, y, pixel) in visible_pixels(image) {
        let rank = rank((x, y, pixel));
        if rank < threshold {
            add_point(x, y, pixel);
        } else if rank == threshold && ties_left > 0 {
            ties_left -= 1;
            add_point(x, y, pixel);
        }
    }
}
