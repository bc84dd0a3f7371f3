//! A state that is held still for reading: hashes, exports and snapshots. Any thread may read it.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;
use xxhash_rust::xxh3::Xxh3;

use super::clock::Clock;
use super::state::{BACK, FRONT, Slot, Storage, unpack_compact};
use super::{Simulation, emitters};
use crate::formats::{Particle, ParticleSource, Piece, Points, Word};
use crate::gpu::{Download, Gpu, Module, Op, QueueId, Ticket};
use crate::scene::Section;

/// Particles in one read-back. Host memory stays at a few of these whatever the count.
const PIECE: usize = 1 << 18;
const PIECES_IN_FLIGHT: usize = 3;

pub struct Frozen {
    gpu: Arc<Gpu>,
    /// In id order.
    slot: Slot,
    written: Ticket,
    emitter_masses: Vec<f32>,
    emitter_colors: Vec<u32>,
    pub origin: DVec3,
    pub imported: Option<Arc<Points>>,
    pub clock: Clock,
}

impl Simulation {
    /// The front slot in id order. Without `copy` it may be the slot itself, and must be read before the next batch.
    pub fn freeze(&mut self, copy: bool) -> Result<Frozen> {
        let front = self.front();
        let (mut slot, mut written) = (front.slot.clone(), front.written);
        if copy || slot.ids.is_some() {
            slot = Slot::default().resized(&self.gpu, slot.count(), slot.storage)?;
            let ops = if slot.ids.take().is_some() {
                let unsort =
                    Module::new(&self.gpu, 128, "#include sim/unsort")?.kernel("unsort")?;
                vec![unsort.over(
                    slot.count(),
                    &(),
                    &[front.slot.bindings(0, FRONT), slot.bindings(0, BACK)].concat(),
                )]
            } else {
                let pairs = front.slot.chunks.iter().zip(&slot.chunks);
                pairs
                    .flat_map(|(from, to)| {
                        [
                            Op::copy("freeze", &from.positions, &to.positions),
                            Op::copy("freeze", &from.velocities, &to.velocities),
                        ]
                    })
                    .collect()
            };
            written = self.gpu.submit(self.queue, &ops, &[written])?;
            self.read_submitted(&front, written);
        }
        Ok(Frozen {
            gpu: self.gpu.clone(),
            slot,
            written,
            emitter_masses: emitters::particle_masses(&self.scene),
            emitter_colors: self
                .scene
                .list(Section::Emitter)
                .iter()
                .map(crate::table::packed_color)
                .collect(),
            origin: self.around.origin,
            imported: self.start.points().cloned(),
            clock: self.clock.clone(),
        })
    }
}

impl Frozen {
    /// Covers every bit of every particle, in id order.
    pub fn hash(&self) -> Result<String> {
        let (mut positions, mut velocities) = (Xxh3::new(), Xxh3::new());
        self.for_each_piece(&mut |piece| {
            positions.update(bytemuck::cast_slice(piece.positions));
            velocities.update(bytemuck::cast_slice(piece.velocities));
            Ok(())
        })?;
        positions.update(&velocities.digest().to_le_bytes());
        Ok(format!("{:016x}", positions.digest()))
    }
}

impl ParticleSource for Frozen {
    fn origin(&self) -> DVec3 {
        self.origin
    }

    fn mass(&self, particle: &Particle) -> f32 {
        match (particle.emitter(), &self.imported) {
            (None, Some(points)) => points
                .masses
                .get(particle.id as usize)
                .copied()
                .unwrap_or(1.0),
            (emitter, _) => self
                .emitter_masses
                .get(emitter.unwrap_or(0))
                .copied()
                .unwrap_or(1.0),
        }
    }

    fn for_each_alive(&self, visit: &mut dyn FnMut(Particle) -> Result<()>) -> Result<()> {
        self.for_each_piece(&mut |piece| {
            if self.slot.storage != Storage::Compact {
                return piece.living().try_for_each(&mut *visit);
            }
            let (positions, velocities): (Vec<_>, Vec<_>) = piece
                .positions
                .iter()
                .map(|word| unpack_compact(*word, &self.emitter_colors).into())
                .unzip();
            Piece {
                positions: &positions,
                velocities: &velocities,
                ..piece
            }
            .living()
            .try_for_each(&mut *visit)
        })
    }

    fn for_each_piece(&self, visit: &mut dyn FnMut(Piece) -> Result<()>) -> Result<()> {
        let mut in_flight: VecDeque<(u32, Download<Word>, Download<Word>)> = VecDeque::new();
        let mut pieces = self.slot.chunks.iter().flat_map(|chunk| {
            (0..chunk.len() as usize)
                .step_by(PIECE)
                .map(move |start| (chunk, start))
        });
        loop {
            for (chunk, start) in pieces.by_ref().take(PIECES_IN_FLIGHT - in_flight.len()) {
                let range = start..(start + PIECE).min(chunk.len() as usize);
                let download = |buffer| {
                    self.gpu
                        .download(QueueId::Transfer, buffer, range.clone(), self.written)
                };
                in_flight.push_back((
                    chunk.base + start as u32,
                    download(&chunk.positions)?,
                    download(&chunk.velocities)?,
                ));
            }
            crate::interrupt::check()?;
            let Some((first_id, positions, velocities)) = in_flight.pop_front() else {
                return Ok(());
            };
            visit(Piece {
                first_id,
                positions: positions.wait()?,
                velocities: velocities.wait()?,
            })?;
        }
    }
}
