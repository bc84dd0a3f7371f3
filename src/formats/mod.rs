//! Files in and out: point clouds, meshes, pictures, snapshots and video.

mod export;
mod mesh;
pub mod picture;
mod ply;
mod points;
mod scalar;
mod snapshot;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
pub mod video;
mod vtk;

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
pub use export::{ExportFormat, Particle, ParticleSource};

pub use points::Points;
pub use snapshot::{AttributeHeader, SavedSystem, Snapshot, SnapshotWriter, SystemToSave};

use crate::error::refuse;
use crate::files;

/// What is wrong with a file, as a sentence without the file's name.
type Problem = String;

/// A reader that knows how much is left, so that a header's claims can be checked before anything is allocated.
struct Input<R> {
    reader: R,
    length: u64,
    offset: u64,
    /// The number of the line that was read last.
    line: u64,
}

impl Input<BufReader<std::fs::File>> {
    fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = std::fs::File::open(path)?;
            let meta = file.metadata()?;
            if meta.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            Ok(Self::new(
                BufReader::with_capacity(1 << 18, file),
                meta.len(),
            ))
        };
        open().map_err(|error| crate::error::cannot_read(path, &error))
    }
}

impl<R: BufRead> Input<R> {
    /// Longer than any real line, and short enough that a binary file is refused quickly.
    const MAX_LINE_BYTES: u64 = 64 << 20;

    fn new(reader: R, length: u64) -> Self {
        Self {
            reader,
            length,
            offset: 0,
            line: 0,
        }
    }

    fn left(&self) -> u64 {
        self.length.saturating_sub(self.offset)
    }

    fn peek(&mut self) -> Result<&[u8], Problem> {
        self.reader.fill_buf().map_err(|error| error.to_string())
    }

    /// Reads a line, with its line end, over `line`. False at the end of the file.
    fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool, Problem> {
        line.clear();
        let read = std::io::Read::take(&mut self.reader, Self::MAX_LINE_BYTES)
            .read_until(b'\n', line)
            .map_err(|error| error.to_string())? as u64;
        self.offset += read;
        self.line += u64::from(read > 0);
        if read == Self::MAX_LINE_BYTES {
            Err(self.at_line("it is too long to be text"))
        } else {
            Ok(read > 0)
        }
    }

    fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Problem> {
        self.reader.read_exact(bytes).map_err(|_| {
            format!(
                "the file is cut off: it ends at byte {}, within its data",
                self.length
            )
        })?;
        self.offset += bytes.len() as u64;
        Ok(())
    }

    fn at_line(&self, problem: impl std::fmt::Display) -> Problem {
        format!("line {}: {problem}", self.line)
    }

    /// Refuses a count of items that the rest of the file is too short to hold.
    fn check_claim(&self, count: u64, min_bytes: u64, what: &str) -> Result<(), Problem> {
        if count.saturating_mul(min_bytes.max(1)) > self.left() + 1 {
            let left = self.left();
            return Err(format!(
                "the header claims {count} {what}, but only {left} bytes follow byte {}; the file is cut off or damaged",
                self.offset
            ));
        }
        Ok(())
    }
}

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
    let start: Vec<u8> = input
        .peek()
        .unwrap_or_default()
        .iter()
        .take(32)
        .map(u8::to_ascii_lowercase)
        .collect();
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
        _ => table::read(input),
    };
    match read {
        Ok(points) if points.positions.is_empty() => refuse!("{} holds no points", path.display()),
        Ok(points) => Ok(points),
        Err(problem) => refuse!("{}: {problem}", path.display()),
    }
}
