mod drawings;
mod pictures;
mod text;

use anyhow::Result;
use glam::DVec2;

use crate::formats::{self, Points, Sampling};

const SAMPLING: Sampling = Sampling {
    count: 2000,
    surface: false,
    keep_ground: false,
};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Points> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    formats::read_points(&path, SAMPLING)
}

fn note_of(points: &Points) -> String {
    points.note.clone().unwrap_or_default()
}

/// Each point's place in the plane, and its colour.
fn dots(points: &Points) -> Vec<(DVec2, [u8; 3])> {
    let dot = |(position, color): (glam::DVec3, u32)| {
        let [red, green, blue, _] = color.to_le_bytes();
        (position.truncate(), [red, green, blue])
    };
    points.colored_positions().map(dot).collect()
}

/// The width over the height.
fn aspect(points: &Points) -> f64 {
    let (low, high) = points.extent();
    (high.x - low.x) / (high.y - low.y)
}
