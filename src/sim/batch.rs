//! A batch: the ops that take the world from its front slots to its back ones. It is cut into
//! slices that are each one short submit, by what earlier slices were measured to cost.

use std::collections::VecDeque;

use super::clock::{Clock, Moment, SystemClock};
use super::encoder::WeightedOp;
use crate::gpu::{Op, Ticket, Timing};

/// Slices whose timings never come, as on a device without timestamps,
/// are forgotten past this many.
const MAX_AWAITED: usize = 256;

/// A slice that ran wholly beside other work counts for this part of its time.
const MIN_OWN_SHARE: f64 = 0.25;

#[derive(Clone)]
struct PlannedOp {
    op: Op,
    system: usize,
    /// In particle-steps.
    work: f64,
    moment: Moment,
}

pub struct Batch {
    ops: VecDeque<PlannedOp>,
    pub steps: u32,
    /// The clocks as they stand once the batch is done.
    pub clock: Clock,
    pub system_clocks: Vec<SystemClock>,
    pub body_clock: Option<SystemClock>,
}

/// One submit's part of a batch.
pub struct Slice {
    pub ops: Vec<Op>,
    /// For each system, in particle-steps.
    pub work: Vec<f64>,
}

impl Batch {
    pub fn new(steps: u32, clock: Clock, system_clocks: Vec<SystemClock>) -> Self {
        Self {
            ops: VecDeque::new(),
            steps,
            clock,
            system_clocks,
            body_clock: None,
        }
    }

    pub fn extend(&mut self, system: usize, ops: impl Iterator<Item = WeightedOp>) {
        self.ops.reserve(ops.size_hint().0);
        for WeightedOp { op, work, moment } in ops {
            let op = op.in_scope(Some(system as u8));
            self.ops.push_back(PlannedOp {
                op,
                system,
                work,
                moment,
            });
        }
    }

    /// Puts the ops in the order of their moments. Those of one moment keep their order.
    pub fn interleave(&mut self) {
        self.ops
            .make_contiguous()
            .sort_by_cached_key(|planned| planned.moment);
    }

    /// Does the same work so many times over, as a slower device would take that long.
    /// Each time starts from the front slots, so the state is the same.
    pub fn repeat(&mut self, times: usize) {
        if times == 1 {
            return;
        }
        let once = self.ops.len();
        for index in 0..once * (times - 1) {
            self.ops.push_back(self.ops[index].clone());
        }
        for planned in &mut self.ops {
            planned.work /= times as f64;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    /// Takes ops for about `budget_ms`, and at least one that has any work.
    pub fn next_slice(&mut self, budget_ms: f64, costs: &CostModel) -> Slice {
        let mut slice = Slice {
            ops: Vec::with_capacity(self.ops.len()),
            work: vec![0.0; self.system_clocks.len()],
        };
        let cost = |planned: &PlannedOp| planned.work * costs.ms_per_work[planned.system];
        let mut total_ms = 0.0;
        while let Some(planned) = self.ops.pop_front_if(|next| {
            total_ms == 0.0 || next.work == 0.0 || total_ms + cost(next) <= budget_ms
        }) {
            total_ms += cost(&planned);
            slice.work[planned.system] += planned.work;
            slice.ops.push(planned.op);
        }
        slice
    }
}

/// Learns how long a particle-step of each system takes, from the timestamps of finished slices.
#[derive(Default)]
pub struct CostModel {
    /// For each system.
    pub ms_per_work: Vec<f64>,
    /// Submitted slices, each with its work for each system.
    awaited: VecDeque<(Ticket, Vec<f64>)>,
}

impl CostModel {
    /// For another set of systems. Slices under way are still recognised, but teach nothing.
    pub fn reset(&mut self, ms_per_work: Vec<f64>) {
        self.ms_per_work = ms_per_work;
        for (_, work) in &mut self.awaited {
            work.clear();
        }
    }

    pub fn expect(&mut self, ticket: Ticket, work: Vec<f64>) {
        if self.awaited.len() == MAX_AWAITED {
            self.awaited.pop_front();
        }
        self.awaited.push_back((ticket, work));
    }

    /// Returns whether the timing is a slice's.
    ///
    /// A slice shares the GPU with up to `shared_ms` of another queue's work, and so reads longer.
    /// Taken at its word, it would be cut ever smaller, and still last as long as that work.
    pub fn learn(&mut self, timing: &Timing, shared_ms: f64) -> bool {
        let index = self
            .awaited
            .iter()
            .position(|(ticket, _)| *ticket == timing.ticket);
        let Some((_, work)) = index.and_then(|index| self.awaited.remove(index)) else {
            return false;
        };
        if timing.is_estimated {
            // A guess that is too short would make the next slices too long.
            return true;
        }
        let total_ms: f64 = timing.passes.iter().map(|pass| pass.end - pass.start).sum();
        let own_share = (1.0 - shared_ms / total_ms).max(MIN_OWN_SHARE);
        let time_in = |scope: Option<u8>| -> f64 {
            let passes = timing.passes.iter().filter(|pass| pass.scope == scope);
            own_share * passes.map(|pass| pass.end - pass.start).sum::<f64>()
        };
        // Time that was not taken pass by pass is shared out as it was predicted.
        let predicted: f64 = work
            .iter()
            .zip(&self.ms_per_work)
            .map(|(work, cost)| work * cost)
            .sum();
        let unattributed = time_in(None) / predicted;
        for (system, work) in work.into_iter().enumerate().filter(|(_, work)| *work > 0.0) {
            let cost = &mut self.ms_per_work[system];
            let measured_ms = time_in(Some(system as u8)) + unattributed * work * *cost;
            // The geometric mean mends a guess that is far out within a few slices,
            // and still smooths noise.
            *cost = (*cost * measured_ms.max(1e-4) / work).sqrt();
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::QueueId;

    #[test]
    fn an_estimated_timing_is_recognised_but_teaches_nothing() {
        let cost_after = |is_estimated| {
            let ticket = Ticket::for_test(QueueId::Compute, 1);
            let mut costs = CostModel::default();
            costs.reset(vec![1.0]);
            costs.expect(ticket, vec![1.0]);
            let timing = Timing {
                ticket,
                submitted_at: std::time::Instant::now(),
                waited_for: Vec::new(),
                passes: Vec::new(),
                is_estimated,
            };
            assert!(costs.learn(&timing, 0.0));
            costs.ms_per_work[0]
        };
        assert_eq!(cost_after(true), 1.0);
        assert!(cost_after(false) < 1.0);
    }
}
