//! Changes a scene's particle count, and with it the rates and sizes that keep it the same scene.

use super::count::share_out;
use super::params::Emitter;
use super::system::System;
use super::tree::Scene;

/// A source of events with no more particles than this sets the scene's rhythm, as rockets do.
const MAX_PACEMAKER_COUNT: u32 = 64;

impl Scene {
    fn is_pacemaker(&self, index: usize) -> bool {
        let system = self.system(index);
        self.systems[index].count() <= MAX_PACEMAKER_COUNT && system.followers().next().is_some()
    }

    /// Each system's part of a new total count. Pacemakers keep theirs while they are the lesser
    /// part, so that more particles make fuller bursts and not more of them.
    pub(super) fn shares_of(&self, total: u32) -> Vec<u32> {
        let mut counts: Vec<_> = self.systems.iter().map(System::count).collect();
        let (kept, shared): (Vec<_>, Vec<_>) =
            (0..counts.len()).partition(|index| self.is_pacemaker(*index));
        let kept_count: u32 = kept.iter().map(|index| counts[*index]).sum();
        if shared.is_empty() || total < 2 * kept_count + shared.len() as u32 {
            return share_out(total, &counts);
        }
        let weights: Vec<_> = shared.iter().map(|index| counts[*index]).collect();
        for (index, share) in shared.iter().zip(share_out(total - kept_count, &weights)) {
            counts[*index] = share;
        }
        counts
    }

    /// Changes the total count.
    pub fn rescale(&mut self, total: u32) {
        let ratio = f64::from(total) / f64::from(self.count());
        self.look.rescale(ratio, self.is_flat());
        self.rescale_systems(&self.shares_of(total));
    }

    /// Changes one system's count. The scene's look follows only when no other system shares it.
    pub fn rescale_system(&mut self, index: usize, count: u32) {
        if self.systems.len() == 1 {
            return self.rescale(count);
        }
        let mut counts: Vec<_> = self.systems.iter().map(System::count).collect();
        counts[index] = count;
        self.rescale_systems(&counts);
    }

    fn rescale_systems(&mut self, counts: &[u32]) {
        let ratios: Vec<_> = (self.systems.iter().zip(counts))
            .map(|(system, count)| f64::from(*count) / f64::from(system.count()))
            .collect();
        for (index, count) in counts.iter().copied().enumerate() {
            if count == self.systems[index].count() {
                continue;
            }
            // The events come as much more often as their source has grown.
            let links: Vec<_> = self.system(index).event_links().collect();
            for link in links {
                let emitter = &mut self.systems[index].emitters[link.emitter];
                let births = f64::from(emitter.get(Emitter::PER_EVENT));
                let births = births * ratios[index] / ratios[link.source];
                emitter.set(Emitter::PER_EVENT, births.round() as u32);
            }
            self.systems[index].rescale(count);
        }
    }
}
