//! Finds the plain, opaque ground that a mark stands on, and makes it transparent.
//!
//! The picture's border gives the ground's colour. All else works on each pixel's contrast, which is
//! its distance from that colour.

use image::{Rgba, RgbaImage};

use super::raster::{Grid, Region, color_distance, is_flat_art};

/// The contrast that noise may give the ground itself.
const NOISE: u8 = 12;
/// A border with this share in one colour is a ground, whatever stands on it.
const PLAIN_BORDER: f64 = 0.9;
/// Flat art may run into the border, if this share of each side is still ground...
const MIN_SHARE_OF_SIDE: f64 = 0.1;
/// ...and this share of the whole border.
const MIN_SHARE_OF_BORDER: f64 = 0.6;
/// White is the likeliest ground, so it needs only this share, as round a closely cropped letter.
const MIN_WHITE_SHARE_OF_BORDER: f64 = 0.25;
const WHITE: [u8; 3] = [u8::MAX; 3];
/// A frame round the picture is at most the shorter side over this thick.
const SIDE_OVER_FRAME: u32 = 50;
/// How many pixels an antialiased edge reaches to each side.
const EDGE_RADIUS: usize = 2;
/// JPEG ringing stays within a 16-pixel block of the edge that causes it.
const RINGING_RADIUS: usize = 15;

/// Returns the colour of the ground, if the picture had one.
pub fn remove(image: &mut RgbaImage) -> Option<[u8; 3]> {
    let ground = Ground::find(image)?;
    let grid = Grid::of(image);
    let contrast_of = |pixel: &Rgba<u8>| match pixel[3] {
        0 => 0,
        _ => color_distance(pixel, ground.color),
    };
    let contrast: Vec<_> = image.pixels().map(contrast_of).collect();
    let peak = grid.local_max(&contrast, EDGE_RADIUS);
    let floor = grid.local_min(&contrast, EDGE_RADIUS);
    let mut is_ground = ground_mask(grid, &contrast, &floor, &peak);
    if is_ground.iter().all(|is_ground| *is_ground) {
        return None;
    }
    let is_edge = |index: &usize| !is_ground[*index] && floor[*index] <= NOISE;
    let edge = (0..contrast.len()).filter(is_edge);
    // A photograph of low contrast has a border of one colour too.
    if !is_sharp(edge, &peak) && !is_even(image, ground.color) {
        return None;
    }
    let is_flat = is_flat_mark(image, &is_ground, &floor);
    if ground.needs_flat_art && !is_flat {
        return None;
    }
    if !is_flat {
        keep_highlights(grid, &mut is_ground, &peak);
    }
    cut_out(image, &is_ground, &contrast, ground.frame);
    Some(ground.color)
}

struct Ground {
    color: [u8; 3],
    /// The border is only partly plain, as a photograph's is under a clear sky.
    needs_flat_art: bool,
    /// How far from the border it begins.
    frame: u32,
}

impl Ground {
    fn find(image: &RgbaImage) -> Option<Self> {
        let plain = |color, frame| Self {
            color,
            needs_flat_art: false,
            frame,
        };
        let border = Ring::at(image, 0);
        let color = border.median();
        let is_white = color_distance(&Rgba([u8::MAX; 4]), color) <= NOISE;
        if border.share_of(color) >= PLAIN_BORDER {
            // A line round a sheet of white is its frame.
            let frame = image.width().min(image.height()) / SIDE_OVER_FRAME;
            let is_framed = !is_white && Ring::at(image, frame).share_of(WHITE) >= PLAIN_BORDER;
            return Some(if is_framed {
                plain(WHITE, frame)
            } else {
                plain(color, 0)
            });
        }
        let is_on_each_side = |side: &Vec<_>| share_of(side, color) >= MIN_SHARE_OF_SIDE;
        let color = if border.pixels().any(|pixel| pixel[3] == 0) {
            return None;
        } else if border.share_of(WHITE) >= MIN_WHITE_SHARE_OF_BORDER {
            WHITE
        } else if border.share_of(color) >= MIN_SHARE_OF_BORDER
            && border.sides.iter().all(is_on_each_side)
        {
            color
        } else {
            return None;
        };
        Some(Self {
            color,
            needs_flat_art: true,
            frame: 0,
        })
    }
}

/// The pixels at one distance from the border.
struct Ring {
    sides: [Vec<Rgba<u8>>; 4],
}

impl Ring {
    fn at(image: &RgbaImage, inset: u32) -> Self {
        let right = image.width() - 1 - inset;
        let bottom = image.height() - 1 - inset;
        let row = |y| (inset..=right).map(|x| image[(x, y)]).collect();
        let column = |x| (inset..=bottom).map(|y| image[(x, y)]).collect();
        Self {
            sides: [row(inset), row(bottom), column(inset), column(right)],
        }
    }

    fn pixels(&self) -> impl Iterator<Item = &Rgba<u8>> {
        self.sides.iter().flatten()
    }

    fn median(&self) -> [u8; 3] {
        std::array::from_fn(|channel| {
            let mut levels: Vec<_> = self.pixels().map(|pixel| pixel[channel]).collect();
            let middle = levels.len() / 2;
            *levels.select_nth_unstable(middle).1
        })
    }

    fn share_of(&self, color: [u8; 3]) -> f64 {
        share_of(&self.sides.concat(), color)
    }
}

/// The share of the pixels that are opaque and have this colour.
fn share_of(pixels: &[Rgba<u8>], color: [u8; 3]) -> f64 {
    let matches = |pixel: &&Rgba<u8>| pixel[3] == u8::MAX && color_distance(pixel, color) <= NOISE;
    pixels.iter().filter(matches).count() as f64 / pixels.len() as f64
}

/// The pixels that are ground, its noise, JPEG ringing, or the outer half of an antialiased edge.
/// `floor` and `peak` are the least and the most contrast within [`EDGE_RADIUS`].
fn ground_mask(grid: Grid, contrast: &[u8], floor: &[u8], peak: &[u8]) -> Vec<bool> {
    // An opening takes away the specks, and leaves pale areas that are really there.
    let opened = grid.local_max(floor, EDGE_RADIUS);
    let strongest_edge = grid.local_max(peak, RINGING_RADIUS - EDGE_RADIUS);
    let is_ground = |index: usize| {
        let strongest_edge = strongest_edge[index];
        let is_noise = contrast[index] <= NOISE;
        let is_speck = opened[index] <= NOISE.max(strongest_edge / 12);
        let is_ringing = is_speck && contrast[index] <= (2 * NOISE).max(strongest_edge / 3);
        let is_outer_edge = floor[index] <= peak[index] / 8 && contrast[index] < peak[index] / 2;
        is_noise || is_ringing || is_outer_edge
    };
    (0..contrast.len()).map(is_ground).collect()
}

/// Whether nearly all of these pixels are next to strong contrast.
fn is_sharp(edge: impl Iterator<Item = usize> + Clone, peak: &[u8]) -> bool {
    const SHARP_CONTRAST: u8 = 96;
    const MIN_SHARP_SHARE: f64 = 0.9;
    let sharp = edge.clone().filter(|index| peak[*index] >= SHARP_CONTRAST);
    sharp.count() as f64 >= MIN_SHARP_SHARE * edge.count() as f64
}

/// Whether the pixels near a colour differ from it by noise, which averages out, and not by shading.
fn is_even(image: &RgbaImage, color: [u8; 3]) -> bool {
    const PIXELS_AVERAGED: usize = 16;
    const MAX_MEAN_ERROR: usize = 3;
    const MIN_EVEN_SHARE: f64 = 0.8;
    let is_near = |pixel: &Rgba<u8>| color_distance(pixel, color) <= NOISE;
    let near: Vec<_> = image.pixels().copied().filter(is_near).collect();
    let is_even = |run: &&[Rgba<u8>]| {
        (0..3).all(|channel| {
            let sum: usize = run.iter().map(|pixel| usize::from(pixel[channel])).sum();
            sum.abs_diff(run.len() * usize::from(color[channel])) <= run.len() * MAX_MEAN_ERROR
        })
    };
    let runs = near.chunks(PIXELS_AVERAGED);
    runs.clone().filter(is_even).count() as f64 >= MIN_EVEN_SHARE * runs.len() as f64
}

/// Judges by the pixels away from the mark's edges. Line art has none, and is flat.
fn is_flat_mark(image: &RgbaImage, is_ground: &[bool], floor: &[u8]) -> bool {
    let is_inner = |index: usize| !is_ground[index] && floor[index] > 2 * NOISE;
    let pixels = image.pixels().enumerate();
    is_flat_art(pixels.filter_map(|(index, pixel)| is_inner(index).then_some(pixel)))
}

/// In a shaded subject, a patch of the ground's colour is a highlight or a shadow, unless it is
/// large and has the sharp rim of a hole.
fn keep_highlights(grid: Grid, is_ground: &mut [bool], peak: &[u8]) {
    const MIN_HOLE_SHARE: f64 = 2e-4;
    let is_hole = |region: &Region| {
        region.pixels.len() as f64 >= MIN_HOLE_SHARE * peak.len() as f64
            && is_sharp(region.rim.iter().map(|index| *index as usize), peak)
    };
    grid.retain_regions(is_ground, |region| region.touches_border || is_hole(region));
}

/// Clears the ground and the frame. The mark's outermost pixels are mixed with the ground, so they
/// take the purest colour next to them.
fn cut_out(image: &mut RgbaImage, is_ground: &[bool], contrast: &[u8], frame: u32) {
    let grid = Grid::of(image);
    let ground_flags: Vec<_> = is_ground.iter().map(|flag| u8::from(*flag)).collect();
    let is_near_ground = grid.local_max(&ground_flags, 1);
    let original: Vec<_> = image.pixels().copied().collect();
    let columns = frame..image.width() - frame;
    let rows = frame..image.height() - frame;
    for (index, (x, y, pixel)) in image.enumerate_pixels_mut().enumerate() {
        if is_ground[index] || !columns.contains(&x) || !rows.contains(&y) {
            pixel[3] = 0;
        } else if is_near_ground[index] != 0 {
            let purest = grid.around(index, 1).max_by_key(|near| contrast[*near]);
            let purest = purest.filter(|near| contrast[*near] > contrast[index]);
            *pixel = original[purest.unwrap_or(index)];
        }
    }
}
