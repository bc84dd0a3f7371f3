//! Colour maps.

use glam::{DVec3, Vec3};

use crate::scene::params::{Look, LookPalette};

pub fn linear(srgb: DVec3) -> Vec3 {
    srgb.map(|value| {
        if value <= 0.04045 {
            value / 12.92
        } else {
            ((value + 0.055) / 1.055).powf(2.4)
        }
    })
    .as_vec3()
}

/// The look's palette, as sRGB, at a place from 0 to 1.
pub fn sample(look: &Look, place: f64) -> DVec3 {
    // The dark end of a map is left out, because a particle there would vanish.
    let (map, darkest) = match look.palette {
        LookPalette::Inferno => (colorous::INFERNO, 0.2),
        LookPalette::Magma => (colorous::MAGMA, 0.2),
        LookPalette::Plasma => (colorous::PLASMA, 0.0),
        LookPalette::Viridis => (colorous::VIRIDIS, 0.1),
        LookPalette::Cividis => (colorous::CIVIDIS, 0.1),
        LookPalette::Turbo => (colorous::TURBO, 0.08),
        LookPalette::Gradient => {
            let stops = &look.gradient;
            let place = place * (stops.len() - 1) as f64;
            let below = (place as usize).min(stops.len() - 2);
            return DVec3::from_slice(&stops[below])
                .lerp(DVec3::from_slice(&stops[below + 1]), place - below as f64);
        }
    };
    DVec3::from(
        map.eval_continuous(darkest + (1.0 - darkest) * place)
            .as_array()
            .map(f64::from),
    ) / 255.0
}

pub fn species_color(look: &Look, species: usize, count: usize) -> DVec3 {
    sample(look, species as f64 / (count - 1).max(1) as f64)
}
