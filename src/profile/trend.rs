//! The lanes' work over time, with the hitches and their causes. Each frame is summed once.

use std::collections::VecDeque;

use super::statistics::median;
use super::{BusyTime, Cause, Frame, Lane};

/// Frames that start within this time of a point's first share the point.
const POINT_MS: f64 = 45.0;
/// A hitch takes more than this many times the median of the frames before it. A frame that misses
/// one refresh takes about twice as long, and must always count.
const HITCH_FACTOR: f64 = 1.75;
const FRAMES_IN_MEDIAN: usize = 15;
/// A lane made a frame late if it worked for this share of the delay.
const LATE_SHARE: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub struct Hitch {
    /// From the frame and the one before it, whose work can hold it up.
    pub causes: Vec<Cause>,
    /// By its role, also when one queue runs both. `None` if no lane's work explains the delay.
    pub late_lane: Option<Lane>,
}

impl Hitch {
    /// A few words for what lies behind it.
    pub fn label(&self) -> String {
        if !self.causes.is_empty() {
            let names: Vec<_> = self.causes.iter().map(|cause| cause.name()).collect();
            return names.join(", ");
        }
        let label = match self.late_lane {
            Some(Lane::Cpu) => "CPU late",
            Some(Lane::Compute) => "compute late",
            Some(Lane::Graphics) => "graphics late",
            None => "waiting",
        };
        label.into()
    }
}

/// Consecutive frames. A hitch has a point to itself, so that no mean hides it.
#[derive(Clone, Debug)]
pub struct Point {
    pub start: f64,
    pub busy: BusyTime,
    /// The number of its slowest frame.
    pub slowest: u64,
    pub slowest_ms: f64,
    /// One of each kind.
    pub causes: Vec<Cause>,
    pub hitch: Option<Hitch>,
}

#[derive(Clone, Default)]
pub struct Trend {
    pub points: VecDeque<Point>,
    /// Rises with each new point.
    pub revision: u64,
    last_times: VecDeque<f64>,
    last_busy: BusyTime,
    last_causes: Vec<Cause>,
}

impl Trend {
    /// A frame within the display's budget is no hitch, since nobody can see it.
    pub fn add(&mut self, frame: &Frame, budget_ms: f64) {
        let busy = BusyTime::of(frame);
        let hitch = if frame.frame_ms > budget_ms {
            self.as_hitch(frame, &busy)
        } else {
            None
        };
        let has_room =
            |point: &Point| point.hitch.is_none() && frame.start < point.start + POINT_MS;
        if hitch.is_some() || !self.points.back().is_some_and(has_room) {
            self.revision += 1;
            self.points.push_back(Point {
                start: frame.start,
                busy: BusyTime::default(),
                slowest: frame.number,
                slowest_ms: 0.0,
                causes: Vec::new(),
                hitch,
            });
        }
        let point = self.points.back_mut().expect("one had room or was added");
        point.busy.add(&busy);
        merge_causes(&mut point.causes, &frame.causes);
        if frame.frame_ms > point.slowest_ms {
            point.slowest = frame.number;
            point.slowest_ms = frame.frame_ms;
        }

        if self.last_times.len() == FRAMES_IN_MEDIAN {
            self.last_times.pop_front();
        }
        self.last_times.push_back(frame.frame_ms);
        self.last_busy = busy;
        self.last_causes.clone_from(&frame.causes);
    }

    fn as_hitch(&mut self, frame: &Frame, busy: &BusyTime) -> Option<Hitch> {
        let usual_ms = median(self.last_times.make_contiguous());
        if usual_ms == 0.0 || frame.frame_ms <= HITCH_FACTOR * usual_ms {
            return None;
        }
        let mut causes = Vec::new();
        merge_causes(&mut causes, &self.last_causes);
        merge_causes(&mut causes, &frame.causes);
        let before = &self.last_busy;
        let work = [
            (Lane::Cpu, busy.cpu_ms.max(before.cpu_ms)),
            (Lane::Compute, busy.stepping_ms.max(before.stepping_ms)),
            (Lane::Graphics, busy.drawing_ms.max(before.drawing_ms)),
        ];
        let late_lane = work
            .into_iter()
            .filter(|(_, ms)| *ms >= LATE_SHARE * (frame.frame_ms - usual_ms))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(lane, _)| lane);
        Some(Hitch { causes, late_lane })
    }

    pub fn forget_before(&mut self, start: f64) {
        let old = self.points.partition_point(|point| point.start < start);
        self.points.drain(..old);
    }

    /// The average frame of those since a time.
    pub fn mean_since(&self, start: f64) -> BusyTime {
        let mut total = BusyTime::default();
        for point in self.points.iter().rev() {
            total.add(&point.busy);
            if point.start <= start {
                break;
            }
        }
        total.mean()
    }

    pub fn hitch_count(&self) -> usize {
        let points = self.points.iter();
        points.filter(|point| point.hitch.is_some()).count()
    }
}

/// Adds up the causes of one kind.
fn merge_causes(causes: &mut Vec<Cause>, more: &[Cause]) {
    for cause in more {
        let same = causes.iter_mut().find(|old| old.name() == cause.name());
        match (same, cause) {
            (Some(Cause::Compile(total)), Cause::Compile(amount))
            | (Some(Cause::Allocation(total)), Cause::Allocation(amount)) => *total += amount,
            (Some(_), _) => {}
            (None, _) => causes.push(*cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::tests::frame;

    const BUDGET_MS: f64 = 16.7;

    fn steady(frame_ms: f64) -> Frame {
        frame(frame_ms, 0.1, [0.0, 0.1], [0.0, 0.2])
    }

    /// The hitches' labels, when these frames follow twenty steady ones.
    fn labels(usual_ms: f64, last: Vec<Frame>) -> Vec<String> {
        let mut trend = Trend::default();
        let mut start = 0.0;
        for mut frame in [vec![steady(usual_ms); 20], last].concat() {
            frame.start = start;
            start += frame.frame_ms;
            trend.add(&frame, BUDGET_MS);
        }
        let hitches = trend.points.iter().filter_map(|point| point.hitch.as_ref());
        hitches.map(Hitch::label).collect()
    }

    #[test]
    fn a_hitch_takes_its_causes_from_itself_and_the_frame_before() {
        let with = |frame_ms, causes: &[Cause]| Frame {
            causes: causes.into(),
            ..steady(frame_ms)
        };
        let frames = vec![
            with(16.0, &[Cause::Swapchain]),
            with(16.0, &[Cause::Edit, Cause::Compile(1)]),
            with(50.0, &[Cause::Compile(2), Cause::Allocation(9)]),
        ];
        assert_eq!(labels(16.0, frames), ["edit, compile, allocation"]);
    }

    #[test]
    fn a_hitch_without_a_cause_names_the_late_lane() {
        let label =
            |host, step, draw| labels(16.0, vec![frame(50.0, host, [0.0, step], [0.0, draw])]);
        assert_eq!(label(45.0, 1.0, 1.0), ["CPU late"]);
        assert_eq!(label(1.0, 45.0, 20.0), ["compute late"]);
        assert_eq!(label(1.0, 1.0, 45.0), ["graphics late"]);
        assert_eq!(label(1.0, 1.0, 1.0), ["waiting"]);
    }

    #[test]
    fn a_hitch_is_both_unusual_and_over_the_budget() {
        assert!(labels(0.5, vec![steady(5.0)]).is_empty());
        assert_eq!(labels(BUDGET_MS, vec![steady(32.0)]).len(), 1);
        assert!(labels(100.0, vec![steady(150.0)]).is_empty());
        assert_eq!(labels(0.5, vec![steady(20.0), steady(0.5)]).len(), 1);
    }
}
