//! GPU timestamps as milliseconds, and their place on the host's clock.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ash::{ext, vk};

use super::adapter::Limits;
use super::device::Device;
use super::instance::Instance;
use super::ticket::Ticket;
use super::timed_pass::TimedPass;
use super::timestamp_repair::TimestampRepair;

/// Timings that nobody collects are dropped beyond this many.
const KEPT_TIMINGS: usize = 4096;
/// How long a finished submit's timestamps are waited for, and how often they are asked for.
const LATE_TIMESTAMP_LIMIT: Duration = Duration::from_millis(100);
const LATE_TIMESTAMP_RETRY: Duration = Duration::from_micros(50);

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
    /// Whether the driver failed to give some of the times, so that they are guesses.
    pub is_estimated: bool,
}

/// Through MoltenVK, a sample that Metal did not take reads as 0, or as its error value of all ones.
fn is_sampled(reading: u64) -> bool {
    reading != 0 && reading != u64::MAX
}

/// Extends a counter of few bits into a time that never wraps.
struct Counter {
    bits: u32,
    period_ns: f64,
    /// Time 0, as nearly as the first reading can tell.
    epoch: Instant,
    /// The last reading: as the device gave it, as ticks since the epoch, and when it was seen.
    last: Option<(u64, i64, Instant)>,
}

impl Counter {
    fn milliseconds(&mut self, reading: u64, now: Instant) -> f64 {
        let (last_reading, last_ticks, seen) = self
            .last
            .unwrap_or_else(|| (reading, self.ticks_between(self.epoch, now), now));
        // The host's clock says how many wraps went by while nobody looked.
        let expected = self.ticks_between(seen, now);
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

    /// The time without a reading: the last one, plus what the host's clock has run since.
    fn extrapolate(&self, now: Instant) -> f64 {
        let (_, last_ticks, seen) = self.last.unwrap_or((0, 0, self.epoch));
        last_ticks.wrapping_add(self.ticks_between(seen, now)) as f64 * self.period_ns * 1e-6
    }

    fn ticks_between(&self, earlier: Instant, later: Instant) -> i64 {
        (later.duration_since(earlier).as_nanos() as f64 / self.period_ns) as i64
    }
}

struct Readings {
    counter: Counter,
    repair: TimestampRepair,
    finished: VecDeque<Timing>,
}

/// Reads the timestamps of all a device's queues, and keeps them until they are taken.
pub(super) struct Timestamps {
    times_each_pass: AtomicBool,
    calibration: Option<ext::calibrated_timestamps::Device>,
    readings: Mutex<Readings>,
}

impl Timestamps {
    pub fn new(instance: &Instance, device: &ash::Device, limits: &Limits) -> Self {
        let calibrated = limits.calibrated_timestamps && limits.timestamp_bits > 0;
        let readings = Readings {
            counter: Counter {
                bits: limits.timestamp_bits,
                period_ns: limits.timestamp_period_ns.into(),
                epoch: Instant::now(),
                last: None,
            },
            repair: TimestampRepair::default(),
            finished: VecDeque::new(),
        };
        Self {
            times_each_pass: AtomicBool::new(true),
            calibration: calibrated
                .then(|| ext::calibrated_timestamps::Device::new(&instance.raw, device)),
            readings: Mutex::new(readings),
        }
    }

    pub fn record(
        &self,
        ticket: Ticket,
        submitted_at: Instant,
        waited_for: Vec<Ticket>,
        passes: &[TimedPass],
        ticks: &[u64],
    ) {
        let mut readings = self.readings.lock().unwrap();
        let now = Instant::now();
        // When Metal refuses it a counter buffer, MoltenVK gives all of a submit's timestamps one
        // value, from another clock.
        let clock_ran = ticks.iter().any(|tick| *tick != ticks[0]);
        let measure = |tick: &u64| {
            (clock_ran && is_sampled(*tick)).then(|| readings.counter.milliseconds(*tick, now))
        };
        let measured: Vec<Option<f64>> = ticks.iter().map(measure).collect();
        let device_now = readings.counter.extrapolate(now);
        let times = readings
            .repair
            .complete(ticket.queue(), passes, &measured, device_now);
        let time = |(pass, times): (&TimedPass, &[f64])| PassTime {
            name: pass.name,
            scope: pass.scope,
            iteration: pass.iteration,
            start: times[0],
            end: times[1].max(times[0]),
            bytes: pass.bytes,
        };
        if readings.finished.len() == KEPT_TIMINGS {
            readings.finished.pop_front();
        }
        readings.finished.push_back(Timing {
            ticket,
            submitted_at,
            waited_for,
            passes: passes.iter().zip(times.windows(2)).map(time).collect(),
            is_estimated: measured.contains(&None),
        });
    }

    /// The timestamps of a finished submit, with 0 for any that never comes.
    ///
    /// MoltenVK makes them available from a completion handler, which can run after the submit's
    /// timeline value is signalled. The `WAIT` flag would cover that, but it has no time limit.
    ///
    /// # Safety
    /// The submit must be done, and must have written the first `count` queries.
    pub unsafe fn read(
        device: &Device,
        ticket: Ticket,
        queries: vk::QueryPool,
        count: usize,
    ) -> Result<Vec<u64>, vk::Result> {
        let deadline = Instant::now() + LATE_TIMESTAMP_LIMIT;
        let mut ticks = vec![0; count];
        let flags = vk::QueryResultFlags::TYPE_64;
        for attempt in 0.. {
            let read = device
                .faults
                .check_timestamps_ready(attempt)
                .and_then(|()| {
                    // SAFETY: the caller's promise.
                    unsafe { device.get_query_pool_results(queries, 0, &mut ticks, flags) }
                });
            match read {
                Err(vk::Result::NOT_READY) if Instant::now() < deadline => {
                    std::thread::sleep(LATE_TIMESTAMP_RETRY);
                }
                // Vulkan leaves the places of the unavailable ones as they were.
                Ok(()) | Err(vk::Result::NOT_READY) => break,
                Err(error) => return Err(error),
            }
        }
        device.faults.zero_timestamps(ticket.value(), &mut ticks);
        Ok(ticks)
    }

    pub fn take(&self) -> Vec<Timing> {
        self.readings.lock().unwrap().finished.drain(..).collect()
    }

    pub fn times_each_pass(&self) -> bool {
        self.times_each_pass.load(Ordering::Relaxed)
    }

    pub fn time_each_pass(&self, detailed: bool) {
        self.times_each_pass.store(detailed, Ordering::Relaxed);
    }

    pub fn calibrate(&self, device: &Device) -> Option<(f64, Instant)> {
        let counter = &mut self.readings.lock().unwrap().counter;
        let calibration = self.calibration.as_ref()?;
        let domain =
            [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        // `Instant` hides its clock, so read the device's between two of ours,
        // and keep the tightest try.
        let read = |attempt| {
            let before = Instant::now();
            // SAFETY: the extension is enabled, and every driver that has it offers the device's
            // domain.
            let (mut readings, _) =
                unsafe { calibration.get_calibrated_timestamps(&domain) }.ok()?;
            let took = before.elapsed();
            device.faults.zero_timestamps(attempt, &mut readings);
            is_sampled(readings[0]).then_some((took, before, readings[0]))
        };
        let (took, before, reading) = (0..3).filter_map(read).min()?;
        Some((
            counter.milliseconds(reading, Instant::now()),
            before + took / 2,
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Buffer, Op, Purpose, QueueId};
    use crate::testing;

    /// Times some submits of two passes, and checks that they lie within the time that they took.
    fn timings_under(faults: &str) -> Vec<Timing> {
        const SUBMITS: usize = 4;
        let started = Instant::now();
        let gpu = testing::gpu_with(false, faults);
        let buffer = Buffer::<u32>::new(&gpu, "filled", Purpose::Other, 1 << 16).unwrap();
        let ops = ["first", "second"].map(|name| Op::fill(name, &buffer, 1));
        for _ in 0..SUBMITS {
            gpu.wait(gpu.submit(QueueId::Compute, &ops, &[]).unwrap())
                .unwrap();
        }
        let elapsed_ms = started.elapsed().as_secs_f64() * 1e3;
        let timings = gpu.take_timings();
        assert_eq!(timings.len(), SUBMITS);
        let origin = timings[0].passes[0].start;
        for pass in timings.iter().flat_map(|timing| &timing.passes) {
            for time in [pass.start, pass.end] {
                assert!((time - origin).abs() <= elapsed_ms, "{faults}: {timings:?}");
            }
        }
        timings
    }

    #[test]
    fn late_timestamps_are_waited_for() {
        let timings = timings_under("late-timestamps=1");
        assert!(timings.iter().all(|timing| !timing.is_estimated));
    }

    #[test]
    fn timestamps_that_read_zero_or_never_come_are_estimated() {
        for faults in [
            "zero-timestamps=3",
            "zero-timestamps=1",
            "late-timestamps=1000000000",
        ] {
            let timings = timings_under(faults);
            assert!(timings.iter().all(|timing| timing.is_estimated), "{faults}");
        }
    }

    #[test]
    fn a_submit_whose_timestamps_are_all_equal_does_not_move_the_clock() {
        const HOUR_NS: u64 = 3_600_000_000_000;
        let gpu = testing::gpu();
        let pass = [TimedPass {
            name: "pass",
            scope: None,
            iteration: None,
            bytes: 0,
        }];
        for ticks in [[HOUR_NS, HOUR_NS + 1000], [5, 5]] {
            gpu.timestamps
                .record(Ticket::default(), Instant::now(), Vec::new(), &pass, &ticks);
        }
        let timings = gpu.take_timings();
        assert!(timings[1].is_estimated);
        assert!(timings[1].passes[0].start >= timings[0].passes[0].end);
    }

    #[test]
    fn a_zero_reading_calibrates_nothing() {
        assert!(testing::gpu().calibrate().is_some());
        assert!(
            testing::gpu_with(false, "zero-timestamps=1")
                .calibrate()
                .is_none()
        );
    }

    #[test]
    fn a_36_bit_counter_reads_right_across_wraps() {
        let now = Instant::now();
        let mut counter = Counter {
            bits: 36,
            period_ns: 52.08,
            epoch: now,
            last: None,
        };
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
