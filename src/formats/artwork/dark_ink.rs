//! Black emits no light, so a black mark would not show. This makes it light.

use image::{Rgba, RgbaImage};

use super::raster::{Grid, Region, color_distance, is_flat_art};

/// A pixel with every channel below this counts as black.
const DARK_LEVEL: u8 = 64;
/// A mark with at least this share of black pixels is all black, but for noise.
const ALL_DARK_SHARE: f64 = 0.95;
/// Beside other colours black becomes this grey, so that it still differs from white.
const GREY_LEVEL: u8 = 160;
/// Black that has this share of its rim in the open would vanish. Black within other colours
/// shows as a gap in them.
const MIN_OPEN_SHARE: f64 = 0.25;
/// The same in a shaded picture, where dark hair may lie at the edge of a portrait.
const MIN_OPEN_SHARE_IF_SHADED: f64 = 0.75;

/// Returns whether it changed anything. A photograph's shadows stay as they are.
pub fn lighten(image: &mut RgbaImage) -> bool {
    let is_visible = |pixel: &&Rgba<u8>| pixel[3] > 0;
    let is_dark = |pixel: &Rgba<u8>| pixel[3] > 0 && color_distance(pixel, [0; 3]) < DARK_LEVEL;
    let mut dark_mask: Vec<_> = image.pixels().map(is_dark).collect();
    let dark_count = dark_mask.iter().filter(|is_dark| **is_dark).count();
    let visible_count = image.pixels().filter(is_visible).count();
    if dark_count == 0 {
        return false;
    }
    let is_cut_out = visible_count < dark_mask.len();
    let is_all_dark = dark_count == visible_count
        || (is_cut_out && dark_count as f64 >= ALL_DARK_SHARE * visible_count as f64);
    if !is_all_dark && !is_cut_out {
        return false;
    }
    let level = if is_all_dark {
        add_rim(Grid::of(image), &mut dark_mask);
        u8::MAX
    } else {
        unmask_enclosed_regions(image, &mut dark_mask);
        GREY_LEVEL
    };
    for (pixel, is_lightened) in image.pixels_mut().zip(&dark_mask) {
        if *is_lightened {
            pixel.0[..3].fill(level);
        }
    }
    dark_mask.contains(&true)
}

/// Adds the pixels next to the mask, which a ground may have tinted.
fn add_rim(grid: Grid, mask: &mut [bool]) {
    let flags: Vec<_> = mask.iter().map(|flag| u8::from(*flag)).collect();
    for (flag, grown) in mask.iter_mut().zip(grid.local_max(&flags, 1)) {
        *flag = grown != 0;
    }
}

/// Takes the regions that other colours enclose out of the mask.
fn unmask_enclosed_regions(image: &RgbaImage, dark_mask: &mut [bool]) {
    let min_open_share = if is_flat_art(image.pixels().filter(|pixel| pixel[3] > 0)) {
        MIN_OPEN_SHARE
    } else {
        MIN_OPEN_SHARE_IF_SHADED
    };
    let alphas: Vec<_> = image.pixels().map(|pixel| pixel[3]).collect();
    let grid = Grid::of(image);
    // One pixel further, since noise can leave a rim that is not quite black.
    let least_alpha = grid.local_min(&alphas, 1);
    let is_enclosed = |region: &Region| {
        let is_open = |index: &&u32| least_alpha[**index as usize] == 0;
        let open = region.rim.iter().filter(is_open).count();
        (open as f64) < min_open_share * region.rim.len() as f64
    };
    grid.retain_regions(dark_mask, |region| !is_enclosed(region));
}
