//! Measures what lies in a collider as it begins to act, so that `easing` can grow it from there.

use anyhow::Result;

use super::easing;
use super::system::System;
use super::world::World;

/// A collider, by its place among those of one system.
struct NewCollider {
    system: usize,
    index: usize,
    steps_until_active: u32,
}

impl World {
    /// A batch ends before a new collider acts, so that the next can measure what lies in it.
    pub(super) fn steps_until_new_collider(&self) -> u32 {
        let arrivals = self.new_colliders().map(|new| new.steps_until_active);
        let next_arrival = arrivals.filter(|steps| *steps > 0).min();
        next_arrival.unwrap_or(u32::MAX)
    }

    /// The colliders that have yet to meet grains or liquid.
    fn new_colliders(&self) -> impl Iterator<Item = NewCollider> {
        let measured = self.scene.system_views().zip(&self.systems);
        let measured = measured.filter(|(_, running)| running.compiled.intrusion.is_some());
        measured.flat_map(move |(system, running)| {
            let colliders = system
                .colliders()
                .zip(&running.state.clock.easings)
                .enumerate();
            let new = colliders
                .filter(|(_, (collider, easing))| easing.is_new && easing::pushes(collider));
            new.map(move |(index, (collider, _))| NewCollider {
                system: system.index,
                index,
                steps_until_active: ((collider.span.start - self.clock.time()) / self.clock.dt)
                    as u32,
            })
        })
    }

    /// Lets each collider that acts from this step on grow from the deepest particle within it.
    /// It waits for the GPU, but only when there is such a collider.
    pub(super) fn measure_new_colliders(&mut self) -> Result<()> {
        let arriving = self
            .new_colliders()
            .filter(|new| new.steps_until_active == 0);
        let arriving: Vec<_> = arriving.collect();
        for in_system in arriving.chunk_by(|a, b| a.system == b.system) {
            let index = in_system[0].system;
            let System {
                state, compiled, ..
            } = &self.systems[index];
            let (Some(gauge), Some(packing)) = (&compiled.intrusion, state.properties.packing)
            else {
                continue;
            };
            let context = state.encoder_context(self.inputs_for(index, f64::INFINITY));
            let next_step = self.clock.substeps(1, state.substeps)[0];
            let ops = state.record_before(&context, next_step, |encoder| {
                gauge.record(encoder, packing.spacing)
            });
            let depths = gauge.depths.clone();
            let depths = self.submit_and_read(&ops, &depths)?;
            for new in in_system {
                let easing = &mut self.systems[index].state.clock.easings[new.index];
                easing.set_intrusion(depths[new.index].into(), packing.spacing);
            }
        }
        Ok(())
    }
}
