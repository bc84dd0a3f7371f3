//! Where a system's particles come from, and how fast.

use super::region::Region;
use crate::formats::Summary;
use crate::scene::params::{Emitter, EmitterKind, EmitterMode};
use crate::scene::{Block, SampleTime, SystemView};
use crate::sim::emitters;

/// An emitter at one moment of its animation, or a file's particles.
#[derive(Clone, Copy)]
pub struct Source {
    pub region: Region,
    pub count: u32,
    pub launch_speed: f64,
    /// Whether its particles stand on each other over its whole height, as a block's do.
    pub is_packed: bool,
}

fn of_emitter(emitter: &Block, time: SampleTime, count: u32) -> Source {
    let mut region = Region::of_emitter(emitter, time);
    let spin_speed = emitter.get_at(Emitter::SPIN, time).abs() * region.radius();
    let launch_speed = emitter.get_at(Emitter::SPEED, time).abs()
        + emitter.get_at(Emitter::VELOCITY, time).length()
        + spin_speed;
    if emitter.get(Emitter::MODE) == EmitterMode::Burst {
        region.size += emitter.get_at(Emitter::SCATTER, time);
    }
    Source {
        region,
        count,
        launch_speed,
        is_packed: EmitterKind::of(emitter) == EmitterKind::Block,
    }
}

/// The sources that follow the clock and not events.
fn timed_sources(system: SystemView, imported: Option<&Summary>) -> Vec<Source> {
    if let Some(summary) = imported {
        return vec![Source {
            region: Region::between(summary.low, summary.high),
            count: system.count(),
            launch_speed: summary.max_speed,
            is_packed: false,
        }];
    }
    let mut sources = Vec::new();
    for (emitter, share) in system.emitters.iter().zip(emitters::shares(&system)) {
        if share.slots > 0 && !crate::scene::is_event_driven(emitter) {
            let times = emitter.sample_times().into_iter();
            sources.extend(times.map(|time| of_emitter(emitter, time, share.slots)));
        }
    }
    sources
}

/// `imported` has an entry for each of the scene's systems.
pub fn sources_of(system: SystemView, imported: &[Option<&Summary>]) -> Vec<Source> {
    let mut sources = timed_sources(system, imported[system.index]);
    // An event can happen as high up as its own system's particles began, and at their speed.
    for link in system.event_links() {
        let emitter = &system.emitters[link.emitter];
        let own = of_emitter(emitter, SampleTime::Steady, 1);
        for parent in timed_sources(system.scene.system(link.source), imported[link.source]) {
            sources.push(Source {
                region: parent.region,
                launch_speed: own.launch_speed + parent.launch_speed,
                is_packed: false,
                ..own
            });
        }
    }
    sources
}
