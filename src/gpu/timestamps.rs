//! GPU timestamps as milliseconds, and their place on the host's clock.

use std::collections::VecDeque;
use std::time::Instant;

use ash::{ext, vk};

use super::adapter::Limits;
use super::device::Gpu;
use super::instance::Instance;
use super::queue::Ticket;
use super::recorder::Pass;

/// Timings that nobody collects are dropped beyond this many.
const KEPT_TIMINGS: usize = 4096;

/// Times are milliseconds on the device's clock.
#[derive(Clone, Copy, Debug)]
pub struct PassTime {
    pub name: &'static str,
    /// What `Op::in_scope` and `Op::in_iteration` were given.
    pub scope: Option<u8>,
    pub iteration: Option<u64>,
    pub start: f64,
    pub end: f64,
    pub bytes: u64,
}

/// The passes of one finished submit, back to back. Never empty.
#[derive(Clone, Debug)]
pub struct Timing {
    pub ticket: Ticket,
    /// When the host handed it to the driver.
    pub submitted_at: Instant,
    /// The submits on other queues that this one waited for.
    pub waited_for: Vec<Ticket>,
    pub passes: Vec<PassTime>,
}

/// Extends a counter of few bits into a time that never wraps.
struct Counter {
    bits: u32,
    period_ns: f64,
    /// The last reading: as the device gave it, as ticks since the first, and when it was seen.
    last: Option<(u64, i64, Instant)>,
}

impl Counter {
    fn milliseconds(&mut self, reading: u64, now: Instant) -> f64 {
        let (last_reading, last_ticks, seen) = self.last.unwrap_or((reading, 0, now));
        // The host's clock says how many wraps went by while nobody looked.
        let expected = (now.duration_since(seen).as_nanos() as f64 / self.period_ns) as i64;
        let unused = 64 - self.bits;
        let surprise = (reading
            .wrapping_sub(last_reading)
            .wrapping_sub(expected as u64)
            << unused) as i64
            >> unused;
        let ticks = last_ticks.wrapping_add(expected).wrapping_add(surprise);
        self.last = Some((reading, ticks, now));
        ticks as f64 * self.period_ns * 1e-6
    }
}

pub(super) struct Timeline {
    pub detailed: bool,
    counter: Counter,
    calibration: Option<ext::calibrated_timestamps::Device>,
    finished: VecDeque<Timing>,
}

impl Timeline {
    pub fn new(instance: &Instance, device: &ash::Device, limits: &Limits) -> Self {
        let calibrated = limits.calibrated_timestamps && limits.timestamp_bits > 0;
        Self {
            detailed: true,
            counter: Counter {
                bits: limits.timestamp_bits,
                period_ns: limits.timestamp_period_ns.into(),
                last: None,
            },
            calibration: calibrated
                .then(|| ext::calibrated_timestamps::Device::new(&instance.raw, device)),
            finished: VecDeque::new(),
        }
    }

    pub fn record(
        &mut self,
        ticket: Ticket,
        submitted_at: Instant,
        waited_for: Vec<Ticket>,
        passes: &[Pass],
        ticks: &[u64],
    ) {
        let now = Instant::now();
        let times: Vec<f64> = ticks
            .iter()
            .map(|tick| self.counter.milliseconds(*tick, now))
            .collect();
        let time = |(pass, times): (&Pass, &[f64])| PassTime {
            name: pass.name,
            scope: pass.scope,
            iteration: pass.iteration,
            start: times[0],
            end: times[1].max(times[0]),
            bytes: pass.bytes,
        };
        if self.finished.len() == KEPT_TIMINGS {
            self.finished.pop_front();
        }
        self.finished.push_back(Timing {
            ticket,
            submitted_at,
            waited_for,
            passes: passes.iter().zip(times.windows(2)).map(time).collect(),
        });
    }
}

impl Gpu {
    /// The timings of the submits seen to finish since the last call.
    pub fn take_timings(&self) -> Vec<Timing> {
        self.timeline.lock().unwrap().finished.drain(..).collect()
    }

    /// Chooses between a timestamp after every pass and one at each end of a submit.
    pub fn time_each_pass(&self, detailed: bool) {
        self.timeline.lock().unwrap().detailed = detailed;
    }

    /// One moment on both clocks. Only when this is `Some` do different queues' times compare.
    pub fn calibrate(&self) -> Option<(f64, Instant)> {
        let mut timeline = self.timeline.lock().unwrap();
        let calibration = timeline.calibration.as_ref()?;
        let domain =
            [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        // `Instant` hides its clock, so read the device's between two of ours,
        // and keep the tightest try.
        let read = |_| {
            let before = Instant::now();
            // SAFETY: the extension is enabled, and every driver that has it offers the device's
            // domain.
            let (readings, _) = unsafe { calibration.get_calibrated_timestamps(&domain) }.ok()?;
            Some((before.elapsed(), before, readings[0]))
        };
        let (took, before, reading) = (0..3).filter_map(read).min()?;
        Some((
            timeline.counter.milliseconds(reading, Instant::now()),
            before + took / 2,
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_36_bit_counter_reads_right_across_wraps() {
        let mut counter = Counter {
            bits: 36,
            period_ns: 52.08,
            last: None,
        };
        let now = Instant::now();
        let wrap = 1u64 << 36;
        let start = counter.milliseconds(wrap - 100, now);
        assert!((counter.milliseconds(900, now) - start - 0.05208).abs() < 1e-12);
        assert!(
            (counter.milliseconds(wrap - 200, now) - start + 0.005208).abs() < 1e-12,
            "an earlier reading"
        );
        // Hidden for three whole wraps.
        let later = now + Duration::from_secs_f64(3.0 * wrap as f64 * 52.08e-9);
        assert!(
            (counter.milliseconds(wrap - 100, later) - start - 3.0 * wrap as f64 * 52.08e-6).abs()
                < 1e-6
        );
    }
}
