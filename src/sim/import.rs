//! Takes data from files to the GPU, into buffers of its own,
//! so that the running scene goes on meanwhile.
//!
//! Everything here waits for its uploads, so that readers need no ticket.
//! It is slow, and for any thread.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64;

use super::morph::MorphShape;
use super::shapes::{Remark, Shapes};
use super::start::{Start, SystemStart};
use super::state::{Column, Slot, SlotLayout};
use crate::formats::Points;
use crate::gpu::{Buffer, Gpu, Purpose, bindings};
use crate::particle::{self, Uint4};
use crate::scene::{System, SystemView};

/// The data from files that a system's kernels read.
#[derive(Clone)]
pub struct FileSources {
    shapes: Shapes,
    imported: Option<Arc<Points>>,
    /// Whether a force needs the imported particles' starting places.
    has_homes: bool,
    /// The world's.
    origin: DVec3,
}

impl PartialEq for FileSources {
    fn eq(&self, other: &Self) -> bool {
        let address = |sources: &Self| sources.imported.as_ref().map(Arc::as_ptr);
        self.shapes == other.shapes
            && address(self) == address(other)
            && self.has_homes == other.has_homes
            && self.origin == other.origin
    }
}

bindings! {
    /// A buffer that a system does not need has one element.
    #[derive(Clone)]
    pub struct FileBuffers {
        shape_points: Buffer<Uint4>,
        /// Four to an element. Only the statistics read them from here.
        masses: Buffer<Uint4>,
    }
}

/// [`FileSources`] on the GPU. They live once, outside the slots.
#[derive(Clone)]
pub struct FileData {
    pub sources: FileSources,
    pub buffers: FileBuffers,
    /// For each emitter, its part of `shape_points`.
    pub point_ranges: Vec<Range<u32>>,
    /// For each emitter, a hash of that part.
    point_hashes: Vec<u64>,
    pub morph_shapes: Vec<MorphShape>,
    pub remarks: Vec<Remark>,
}

impl FileData {
    pub fn shape_points(&self) -> &Buffer<Uint4> {
        &self.buffers.shape_points
    }

    /// The parts of `shape_points` that a snapshot holds: the emitters', and then the morphs'.
    pub fn shape_ranges(&self) -> impl Iterator<Item = &Range<u32>> {
        let of_morphs = self.morph_shapes.iter().map(|shape| &shape.points);
        self.point_ranges.iter().chain(of_morphs)
    }

    /// `system`, whose data this is, with `next`'s paths wherever they give the same points.
    /// Saving a scene in another folder rewrites its paths, which must not count as an edit.
    pub fn with_equivalent_paths(
        &self,
        system: &System,
        next: &System,
        next_data: &Self,
    ) -> System {
        let mut system = system.clone();
        let emitters = system.emitters.iter_mut().zip(&next.emitters);
        for (index, (emitter, next_emitter)) in emitters.enumerate() {
            if self.point_hashes.get(index) == next_data.point_hashes.get(index) {
                emitter.copy_paths_from(next_emitter);
            }
        }
        system
    }
}

fn upload_new<T: Pod>(gpu: &Arc<Gpu>, name: &str, data: &[T]) -> Result<Buffer<T>> {
    let buffer = Buffer::new(gpu, name, Purpose::Optional, data.len().max(1))?;
    gpu.wait(gpu.upload(&buffer, data)?)?;
    Ok(buffer)
}

/// A file's positions, relative to the world's origin.
fn rebased(points: &Points, origin: DVec3) -> Cow<'_, [Uint4]> {
    if points.origin == origin {
        return Cow::Borrowed(&points.positions);
    }
    let rebase = |packed: &Uint4| {
        let position = particle::vector_of(packed).as_dvec3() + (points.origin - origin);
        particle::pack(position.as_vec3(), packed[3])
    };
    points.positions.iter().map(rebase).collect()
}

impl FileSources {
    pub fn of(system: SystemView, start: &SystemStart, world_start: &Start, origin: DVec3) -> Self {
        let imported = start.points().cloned();
        Self {
            shapes: start.shapes_for(system, world_start),
            has_homes: imported.is_some() && system.needs_homes(),
            imported,
            origin,
        }
    }

    pub fn upload(&self, gpu: &Arc<Gpu>) -> Result<FileData> {
        let shapes = self.shapes.load()?;
        let (mut points, point_ranges) = match &self.imported {
            Some(imported) if self.has_homes => (rebased(imported, self.origin), Vec::new()),
            Some(_) => (Cow::default(), Vec::new()),
            None => (Cow::from(&shapes.points), shapes.ranges),
        };
        let masses = self
            .imported
            .as_ref()
            .map_or(&[][..], |points| &points.masses);
        if self.has_homes && !masses.is_empty() {
            for (home, mass) in points.to_mut().iter_mut().zip(masses) {
                home[3] = mass.to_bits();
            }
        }
        let mass_buffer = upload_new(gpu, "masses", &bytemuck::pod_collect_to_vec(masses))?;
        // See `shaders/sim/mass.wgsl`.
        let starts_with_masses = !self.has_homes && !masses.is_empty();
        if starts_with_masses && !shapes.morphs.is_empty() {
            points = bytemuck::pod_collect_to_vec(masses).into();
        }
        let mut morph_shapes = Vec::new();
        for morph in &shapes.morphs {
            let first = points.len() as u32;
            points.to_mut().extend_from_slice(&morph.points);
            morph_shapes.push(MorphShape {
                points: first..points.len() as u32,
                spacing: morph.spacing,
            });
        }
        let shape_points = if starts_with_masses && morph_shapes.is_empty() {
            mass_buffer.clone()
        } else {
            upload_new(gpu, "points from files", &points)?
        };
        let hash = |range: &Range<u32>| {
            let part = &points[range.start as usize..range.end as usize];
            xxh3_64(bytemuck::cast_slice(part))
        };
        Ok(FileData {
            sources: self.clone(),
            buffers: FileBuffers {
                shape_points,
                masses: mass_buffer,
            },
            point_hashes: point_ranges.iter().map(hash).collect(),
            point_ranges,
            morph_shapes,
            remarks: shapes.remarks,
        })
    }
}

/// A file's particles, and the slot that they are to fill.
#[derive(Clone, PartialEq)]
pub struct StateImport {
    pub start: SystemStart,
    pub layout: SlotLayout,
    /// The world's.
    pub origin: DVec3,
}

impl StateImport {
    pub fn upload(&self, gpu: &Arc<Gpu>) -> Result<Slot> {
        let words = self
            .start
            .words()
            .expect("it is made only for a file's particles");
        let positions = match &self.start {
            SystemStart::Points(points) => rebased(points, self.origin),
            _ => Cow::Borrowed(words.positions),
        };
        let slot = Slot::new(gpu, self.layout)?;
        for chunk in &slot.chunks {
            let ids = chunk.first_id..chunk.first_id + chunk.len();
            let range = ids.start as usize..ids.end as usize;
            gpu.upload(&chunk.positions, &positions[range.clone()])?;
            let mut done = gpu.upload(&chunk.velocities, &words.velocities[range.clone()])?;
            if let Some(buffer) = &chunk.ids {
                done = gpu.upload(buffer, &ids.collect::<Vec<_>>())?;
            }
            for column in &chunk.attributes {
                let attribute = column.attribute;
                let saved = self
                    .start
                    .saved()
                    .and_then(|saved| saved.attribute(attribute.name, attribute.words));
                done = match saved {
                    Some(saved) => {
                        let from_chunk = &saved[range.start * attribute.words as usize..];
                        gpu.upload(&column.buffer, &from_chunk[..column.buffer.len()])?
                    }
                    None => gpu.upload(&column.buffer, &vec![0; column.buffer.len()])?,
                };
            }
            gpu.wait(done)?;
        }
        for Column { attribute, buffer } in &slot.grid_columns {
            let saved = (self.start.saved().zip(slot.grid)).and_then(|(saved, grid)| {
                saved.grid_attribute(grid.size.into(), attribute.name, attribute.words)
            });
            let words = saved.map_or_else(|| vec![0; buffer.len()].into(), Cow::Borrowed);
            gpu.wait(gpu.upload(buffer, &words)?)?;
        }
        Ok(slot)
    }
}
