//! A state that is held still for reading: hashes, exports and snapshots. Any thread may read it.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use glam::DVec3;
use xxhash_rust::xxh3::Xxh3;

use super::clock::{Clock, SystemClock};
use super::colliders::body_report::FrozenBodies;
use super::emitters;
use super::import::FileData;
use super::state::{Chunk, Column, Slot, SlotLayout, Storage};
use super::world::World;
use crate::formats::{
    AttributeHeader, GridHeader, Particle, ParticleSource, Points, SavedMesh, SnapshotWriter,
    SystemToSave,
};
use crate::gpu::{Buffer, Download, Gpu, Op, QueueId, Ticket};
use crate::particle::{self, Uint4};
use crate::scene::Scene;
use crate::scene::params::Emitter;

/// Elements in one read-back. Host memory stays at a few of these whatever the count.
const PIECE_LEN: usize = 1 << 18;
const PIECES_IN_FLIGHT: usize = 3;

struct FrozenSystem {
    /// In id order.
    slot: Slot,
    clock: SystemClock,
    emitter_masses: Vec<f32>,
    emitter_colors: Vec<[u8; 3]>,
    imported: Option<Arc<Points>>,
    files: FileData,
}

impl FrozenSystem {
    fn mass(&self, id: u32, emitter: Option<usize>) -> f32 {
        let mass = match (emitter, &self.imported) {
            (None, Some(points)) => points.masses.get(id as usize),
            (emitter, _) => self.emitter_masses.get(emitter.unwrap_or(0)),
        };
        mass.copied().unwrap_or(1.0)
    }
}

pub struct Frozen {
    gpu: Arc<Gpu>,
    written: Ticket,
    origin: DVec3,
    clock: Clock,
    systems: Vec<FrozenSystem>,
    meshes: Vec<SavedMesh>,
    pub bodies: FrozenBodies,
}

impl World {
    /// The front slots in id order. Without `copy` they may be the slots themselves, and must be
    /// read before the next batch.
    pub fn freeze(&mut self, copy: bool) -> Result<Frozen> {
        let front = self.front();
        let mut ops = Vec::new();
        let mut systems = Vec::new();
        for (system, running) in self.scene.system_views().zip(&self.systems) {
            let state = &running.state;
            let mut slot = front.systems[system.index].slot.clone();
            let layout = SlotLayout::of(&system, &state.properties);
            if let [chunk @ Chunk { ids: Some(ids), .. }] = &slot.chunks[..] {
                let by_id = Slot::new(&self.gpu, layout)?;
                ops.extend(self.unsort.ops(&self.gpu, ids, chunk, &by_id.chunks[0])?);
                let grids = slot.grid_columns.iter().zip(&by_id.grid_columns);
                ops.extend(grids.map(|(from, to)| Op::copy("freeze", &from.buffer, &to.buffer)));
                slot = by_id;
            } else if copy {
                let copied = Slot::new(&self.gpu, layout)?;
                ops.extend(slot.copy_to(&copied, "freeze"));
                slot = copied;
            }
            let colors = system
                .emitters
                .iter()
                .map(|emitter| particle::color_bytes(emitter.get(Emitter::COLOR)));
            systems.push(FrozenSystem {
                slot,
                clock: state.clock.clone(),
                emitter_masses: emitters::shares(&system)
                    .iter()
                    .map(|share| share.particle_mass)
                    .collect(),
                emitter_colors: colors.collect(),
                imported: state.start.points().cloned(),
                files: state.files.clone(),
            });
        }
        let mut written = front.written;
        if !ops.is_empty() {
            written = self.gpu.submit(self.queue, &ops, &[written])?;
            self.read_submitted(&front, written);
        }
        Ok(Frozen {
            gpu: self.gpu.clone(),
            written,
            origin: self.origin,
            clock: self.clock.clone(),
            systems,
            meshes: self.meshes.to_save(&self.scene),
            bodies: self.freeze_bodies()?,
        })
    }
}

fn describe(columns: &[Column]) -> Vec<AttributeHeader> {
    let header = |column: &Column| AttributeHeader {
        name: column.attribute.name.into(),
        words: column.attribute.words,
    };
    columns.iter().map(header).collect()
}

/// The ranges in which a buffer is read back.
fn pieces(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(PIECE_LEN)
        .map(move |start| start..len.min(start + PIECE_LEN))
}

/// Starts each read-back a few ahead of its visit, so that copying and visiting overlap.
fn read_ahead<D>(
    downloads: impl Iterator<Item = Result<D>>,
    mut visit: impl FnMut(D) -> Result<()>,
) -> Result<()> {
    let mut in_flight = VecDeque::new();
    for download in downloads {
        in_flight.push_back(download?);
        crate::interrupt::check()?;
        if in_flight.len() == PIECES_IN_FLIGHT {
            visit(in_flight.pop_front().expect("it is not empty"))?;
        }
    }
    in_flight.into_iter().try_for_each(visit)
}

impl Frozen {
    fn download<T: Pod>(&self, buffer: &Buffer<T>, range: Range<usize>) -> Result<Download<T>> {
        self.gpu
            .download(QueueId::Transfer, buffer, range, self.written)
    }

    /// Visits the bytes of one column of a slot, which `column` picks from each chunk.
    fn read_column<T: Pod>(
        &self,
        slot: &Slot,
        column: impl Fn(&Chunk) -> &Buffer<T>,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.read_buffers(slot.chunks.iter().map(column), visit)
    }

    fn read_buffers<'a, T: Pod>(
        &self,
        buffers: impl Iterator<Item = &'a Buffer<T>>,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let downloads = buffers
            .flat_map(|buffer| pieces(buffer.len()).map(|range| self.download(buffer, range)));
        read_ahead(downloads, |download| {
            visit(bytemuck::cast_slice(download.wait()?))
        })
    }

    /// Visits the velocities' bytes, then each attribute's, and then the grid's.
    fn read_after_positions(
        &self,
        slot: &Slot,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.read_column(slot, |chunk| &chunk.velocities, visit)?;
        for index in 0..slot.chunks[0].attributes.len() {
            self.read_column(slot, |chunk| &chunk.attributes[index].buffer, visit)?;
        }
        self.read_buffers(slot.grid_columns.iter().map(|column| &column.buffer), visit)
    }

    /// Visits the bytes of the emitters' and the morphs' shapes, which lie one after another.
    fn read_shapes(
        &self,
        files: &FileData,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let pieces_of = |shape: &Range<u32>| {
            let first = shape.start as usize;
            pieces(shape.len()).map(move |piece| first + piece.start..first + piece.end)
        };
        let ranges = files.shape_ranges().flat_map(pieces_of);
        let downloads = ranges.map(|range| self.download(files.shape_points(), range));
        read_ahead(downloads, |download| {
            visit(bytemuck::cast_slice(download.wait()?))
        })
    }

    /// Covers every bit of every particle, system by system and in id order, and of the grids and
    /// the bodies.
    pub fn hash(&self) -> Result<String> {
        let mut positions = Xxh3::new();
        let mut rest = Xxh3::new();
        for system in &self.systems {
            self.read_column(&system.slot, |chunk| &chunk.positions, &mut |bytes| {
                positions.update(bytes);
                Ok(())
            })?;
            self.read_after_positions(&system.slot, &mut |bytes| {
                rest.update(bytes);
                Ok(())
            })?;
        }
        if let Some(bodies) = self.bodies.to_save()? {
            rest.update(bytemuck::cast_slice(&bodies.states));
            rest.update(bytemuck::cast_slice(&bodies.contacts));
        }
        positions.update(&rest.digest().to_le_bytes());
        Ok(format!("{:016x}", positions.digest()))
    }

    /// `scene` is the one that the state belongs to, with the paths that the snapshot is to have.
    pub fn write_snapshot(&self, out: &mut dyn Write, scene: &Scene) -> Result<()> {
        let mut headers = Vec::new();
        for system in &self.systems {
            let grid = system.slot.grid.map(|grid| GridHeader {
                size: grid.size.into(),
                attributes: describe(&system.slot.grid_columns),
            });
            let shapes = system.files.shape_ranges();
            headers.push(SystemToSave {
                clock: serde_json::to_value(&system.clock)?,
                count: system.slot.count(),
                attributes: describe(&system.slot.chunks[0].attributes),
                grid,
                shapes: shapes.map(|range| range.len() as u32).collect(),
                imported: system.imported.as_deref(),
            });
        }
        let clock = serde_json::to_value(&self.clock)?;
        let bodies = self.bodies.to_save()?;
        let mut writer = SnapshotWriter::new(
            out,
            scene.to_toml(),
            clock,
            self.origin,
            &headers,
            &self.meshes,
            bodies.as_ref(),
        )?;
        for (system, header) in self.systems.iter().zip(&headers) {
            self.read_column(&system.slot, |chunk| &chunk.positions, &mut |bytes| {
                writer.write(bytes)
            })?;
            self.read_after_positions(&system.slot, &mut |bytes| writer.write(bytes))?;
            self.read_shapes(&system.files, &mut |bytes| writer.write(bytes))?;
            writer.end_system(header)?;
        }
        writer.finish()
    }

    /// `first_id` is the id that the system's first slot has among all the systems'.
    fn for_each_alive_in(
        &self,
        index: usize,
        first_id: u32,
        visit: &mut dyn FnMut(Particle) -> Result<()>,
    ) -> Result<()> {
        struct Piece {
            first_id: u32,
            positions: Download<Uint4>,
            velocities: Download<Uint4>,
        }
        let system = &self.systems[index];
        let start_piece = |chunk: &Chunk, range: Range<usize>| {
            Ok(Piece {
                first_id: chunk.first_id + range.start as u32,
                positions: self.download(&chunk.positions, range.clone())?,
                velocities: self.download(&chunk.velocities, range)?,
            })
        };
        let chunks = system.slot.chunks.iter();
        let downloads = chunks.flat_map(|chunk| {
            pieces(chunk.len() as usize).map(move |range| start_piece(chunk, range))
        });
        read_ahead(downloads, |piece| {
            let words = piece.positions.wait()?.iter().zip(piece.velocities.wait()?);
            for ((position, velocity), id) in words.zip(piece.first_id..) {
                let unpacked = match system.slot.storage {
                    Storage::Compact => particle::unpack_compact(position, &system.emitter_colors),
                    _ => particle::unpack(position, velocity),
                };
                if unpacked.tag.is_alive() {
                    visit(Particle {
                        id: first_id + id,
                        system: index as u8,
                        position: unpacked.position,
                        velocity: unpacked.velocity,
                        mass: system.mass(id, unpacked.tag.emitter()),
                        color: unpacked.tag.color(),
                    })?;
                }
            }
            Ok(())
        })
    }
}

impl ParticleSource for Frozen {
    fn origin(&self) -> DVec3 {
        self.origin
    }

    fn has_several_systems(&self) -> bool {
        self.systems.len() > 1
    }

    fn for_each_alive(&self, visit: &mut dyn FnMut(Particle) -> Result<()>) -> Result<()> {
        let mut first_id = 0;
        for (index, system) in self.systems.iter().enumerate() {
            self.for_each_alive_in(index, first_id, visit)?;
            first_id += system.slot.count();
        }
        Ok(())
    }
}
