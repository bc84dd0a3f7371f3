//! Births from events. `shaders/sim/events.wgsl` records deaths and collisions, and
//! `shaders/sim/spawn.wgsl` turns them into particles at the end of each of the world's steps.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use super::encoder::StepEncoder;
use super::forces::PushedForces;
use super::parts::scan::PrefixSum;
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Module, Purpose, bindings, shader_struct};
use crate::scene::EventLink;

/// A particle has one record for its death and one for its hardest collision.
const RECORDS_PER_PARTICLE: usize = 2;
/// What a system whose events are followed takes for each particle.
pub const EVENT_BYTES: u64 = (RECORDS_PER_PARTICLE * size_of::<Event>()) as u64;
const PASS: &str = "spawn";

shader_struct! {
    pub struct Event {
        position: Vec3,
        impact: f32,
        velocity: Vec3,
        tag: u32,
        normal: Vec3,
        stamp: u32,
    }
}

/// The records of `count` particles. With none, it is a stand-in that no kernel touches.
pub fn event_buffer(gpu: &Arc<Gpu>, count: u32) -> Result<Buffer<Event>> {
    let len = (RECORDS_PER_PARTICLE * count as usize).max(1);
    Buffer::new(gpu, "events", Purpose::Optional, len)
}

shader_struct! {
    struct MarkEventsConstants {
        emitter: u32,
        source_count: u32,
    }
}

shader_struct! {
    struct MarkSlotsConstants {
        count: u32,
        first_id: u32,
        emitter: u32,
        source_count: u32,
    }
}

shader_struct! {
    struct SpawnConstants {
        count: u32,
        first_id: u32,
        emitter: u32,
        source_count: u32,
        forces: PushedForces,
    }
}

bindings! {
    struct SpawnBuffers<'a> {
        source_events: &'a Buffer<Event>,
        flags: &'a Buffer<u32>,
        ranks: &'a Buffer<u32>,
    }
}

pub struct Spawner {
    mark_events: Kernel<MarkEventsConstants>,
    mark_free_slots: Kernel<MarkSlotsConstants>,
    spawn: Kernel<SpawnConstants>,
    prefix_sum: PrefixSum,
}

impl Spawner {
    /// `flag_count` is the count of the system's largest source, plus its own.
    pub fn new(gpu: &Arc<Gpu>, module: &Module, flag_count: u32) -> Result<Self> {
        module.check::<Event>("Event")?;
        Ok(Self {
            mark_events: module.kernel("mark_events")?,
            mark_free_slots: module.kernel("mark_free_slots")?,
            spawn: module.kernel("spawn")?,
            prefix_sum: PrefixSum::new(gpu, flag_count)?,
        })
    }

    /// `encoder` holds the system's last run in the world's step.
    pub fn record(
        &self,
        encoder: &mut StepEncoder,
        link: EventLink,
        source_events: &Buffer<Event>,
    ) {
        let buffers = SpawnBuffers {
            source_events,
            flags: &self.prefix_sum.buffers.counts,
            ranks: &self.prefix_sum.buffers.starts,
        };
        let buffers: &[&dyn Bindings] = &[&buffers];
        let emitter = link.emitter as u32;
        let source_count = encoder.system.scene.systems[link.source].count();
        let forces = encoder.forces;
        let back = encoder.back;

        let mark_events = encoder.bind(&self.mark_events, buffers);
        let constants = MarkEventsConstants {
            emitter,
            source_count,
        };
        encoder.push(mark_events.over(source_count, &constants).named(PASS));
        for (index, chunk) in back.chunks.iter().enumerate() {
            let mark = encoder.bind_chunk(&self.mark_free_slots, index, buffers);
            let constants = MarkSlotsConstants {
                count: chunk.len(),
                first_id: chunk.first_id,
                emitter,
                source_count,
            };
            encoder.push(
                mark.over(chunk.len(), &constants)
                    .named(PASS)
                    .independent(true),
            );
        }
        for op in self.prefix_sum.ops(source_count + back.count()) {
            encoder.push(op.named(PASS));
        }
        for (index, chunk) in back.chunks.iter().enumerate() {
            let spawn = encoder.bind_chunk(&self.spawn, index, buffers);
            let constants = SpawnConstants {
                count: chunk.len(),
                first_id: chunk.first_id,
                emitter,
                source_count,
                forces,
            };
            encoder.push(
                spawn
                    .over(chunk.len(), &constants)
                    .named(PASS)
                    .independent(index > 0),
            );
        }
    }
}
