//! Files in and out: point clouds, meshes, pictures, snapshots and video.

mod csv;
mod export;
mod input;
mod mesh;
pub mod picture;
mod ply;
mod points;
mod role;
mod scalar;
pub mod scene_png;
mod snapshot;
#[cfg(test)]
mod tests;
pub mod text;
pub mod video;
mod vtk;

use std::path::Path;

use anyhow::Result;
pub use export::{ExportFormat, Particle, ParticleSource};
use input::Input;
pub use points::Points;
pub use snapshot::{AttributeHeader, SavedSystem, Snapshot, SnapshotWriter, SystemToSave};

use crate::error::refuse;
use crate::files;

/// What is wrong with a file, as a sentence without the file's name.
type Problem = String;

/// How to turn shapes that are not points into points.
#[derive(Clone, Copy, PartialEq)]
pub struct Sampling {
    /// About how many points to make of a picture or a surface.
    pub count: u32,
    /// Whether a PLY with faces gives its surface instead of its vertices.
    pub surface: bool,
}

pub fn read_points(path: &Path, sampling: Sampling) -> Result<Points> {
    let mut input = Input::open(path)?;
    let buffered = input.peek().unwrap_or_default();
    let start = buffered[..buffered.len().min(32)].to_ascii_lowercase();
    let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&start);
    let read = match files::extension(path).as_str() {
        _ if start.starts_with(b"ply\n") || start.starts_with(b"ply\r") => {
            ply::read(input, sampling)
        }
        _ if start.starts_with(b"# vtk") => vtk::read(input),
        "ply" => ply::read(input, sampling),
        "vtk" => vtk::read(input),
        "obj" => mesh::read_obj(input, sampling.count),
        "png" | "jpg" | "jpeg" => picture::read_points(input.reader, sampling.count),
        "mote" | "toml" => refuse!(
            "{} is a scene, not points; give it as the SCENE argument",
            path.display()
        ),
        _ => csv::read(input),
    };
    match read {
        Ok(points) if points.positions.is_empty() => refuse!("{} holds no points", path.display()),
        Ok(points) => Ok(points),
        Err(problem) => refuse!("{}: {problem}", path.display()),
    }
}
