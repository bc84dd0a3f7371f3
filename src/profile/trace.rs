//! Frames for other tools: a trace for Perfetto, and PresentMon's CSV for CapFrameX.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Activity, Frame, Lane, Span, around, cpu_span};

const NANOSECONDS_PER_MS: f64 = 1e6;
const NANOSECONDS_PER_US: f64 = 1e3;

/// Chrome's trace event format. Slices on one thread must nest, so each lane is a thread.
pub fn write_trace(out: &mut dyn Write, frames: &[Frame]) -> Result<()> {
    let note = if frames.iter().all(|frame| frame.aligned) {
        ""
    } else {
        " (durations only: no calibrated timestamps)"
    };
    let process =
        json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Motefield"}});
    write!(
        out,
        "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{process}"
    )?;
    for lane in Lane::ALL {
        let thread = thread_of(lane);
        let mut name = lane.name().to_owned();
        if lane != Lane::Cpu {
            name += note;
        }
        let metadata = json!({
            "ph": "M",
            "name": "thread_name",
            "pid": 1,
            "tid": thread,
            "args": {"name": name},
        });
        write!(out, ",\n{metadata}")?;
        // Whole nanoseconds, and never before the last slice's end,
        // so that rounding cannot break the nesting.
        let mut free_from = 0;
        for frame in frames {
            for span in frame.spans.iter().filter(|span| span.lane == lane) {
                let start = ((span.start * NANOSECONDS_PER_MS) as i64).max(free_from);
                let duration = if frame.aligned {
                    ((span.end * NANOSECONDS_PER_MS) as i64 - start).max(0)
                } else {
                    (span.duration() * NANOSECONDS_PER_MS) as i64
                };
                free_from = start + duration + 1;
                let category = format!("{:?}", span.activity).to_lowercase();
                let slice = json!({
                    "ph": "X",
                    "name": span.name,
                    "cat": category,
                    "pid": 1,
                    "tid": thread,
                    "ts": start as f64 / NANOSECONDS_PER_US,
                    "dur": duration as f64 / NANOSECONDS_PER_US,
                    "args": slice_args(frame, span),
                });
                write!(out, ",\n{slice}")?;
            }
        }
    }
    write_flows(out, frames)?;
    Ok(writeln!(out, "\n]}}")?)
}

fn thread_of(lane: Lane) -> usize {
    lane as usize + 1
}

fn slice_args(frame: &Frame, span: &Span) -> Value {
    let mut args = json!({"frame": frame.number, "bytes": span.bytes});
    if let Some(system) = span.system {
        args["system"] = system.into();
    }
    let drawn_step = (span.activity == Activity::Drawing).then_some(frame.drawn_step);
    if let Some(step) = span.step.or(drawn_step) {
        args["step"] = step.into();
    }
    args
}

/// A flow, which a viewer draws as an arrow, for each semaphore wait.
fn write_flows(out: &mut dyn Write, frames: &[Frame]) -> Result<()> {
    /// Each end of a flow binds to the slice that encloses it, so it lies this far inside.
    const INSET_MS: f64 = 1e-4;
    let waits = frames.iter().flat_map(|frame| &frame.waits);
    for (id, wait) in waits.enumerate() {
        let ends = [
            ("s", wait.signaller, wait.signalled - INSET_MS),
            ("f", wait.waiter, wait.resumed + INSET_MS),
        ];
        for (phase, lane, ms) in ends {
            let event = json!({
                "ph": phase,
                "bp": "e",
                "id": id,
                "name": "semaphore",
                "cat": "semaphore",
                "pid": 1,
                "tid": thread_of(lane),
                "ts": ms * NANOSECONDS_PER_MS / NANOSECONDS_PER_US,
                "args": {"value": wait.value, "blocked_ms": wait.blocked_ms},
            });
            write!(out, ",\n{event}")?;
        }
    }
    Ok(())
}

/// PresentMon's first layout.
/// We cannot see the display, so a frame counts as shown when it is finished.
pub fn write_presentmon(out: &mut dyn Write, frames: &[Frame]) -> Result<()> {
    writeln!(
        out,
        "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,PresentMode,Dropped,TimeInSeconds,\
         MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed,MsGPUBusy"
    )?;
    let mut elapsed = 0.0;
    for (index, frame) in frames.iter().enumerate() {
        elapsed += frame.frame_ms;
        let work = frame.total(Activity::Stepping) + frame.total(Activity::Drawing);
        // The time in which any queue works: a union, not a sum.
        let busy = match frame.overlap(around(frames, index)) {
            Some(overlap) => work - overlap,
            None => work.min(frame.frame_ms),
        };
        let mut presenting = 0.0;
        let mut submitted = frame.start;
        let mut finished = frame.start;
        for span in &frame.spans {
            if span.name == cpu_span::PRESENT {
                presenting += span.duration();
            }
            if span.lane == Lane::Cpu {
                submitted = submitted.max(span.end);
            }
            finished = finished.max(span.end);
        }
        let latency = finished - submitted;
        let process = std::process::id();
        let between = frame.frame_ms;
        writeln!(
            out,
            "motefield,{process},0x0,Other,0,0,0,Other,0,{:.6},{between:.4},{between:.4},{presenting:.4},{latency:.4},{latency:.4},{busy:.4}",
            elapsed / 1e3
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_names_systems_and_steps_and_joins_a_signal_to_its_waiter() {
        let mut frame = crate::profile::tests::frame(6.0, 1.0, [1.0, 4.0], [4.5, 6.0]);
        frame.drawn_step = 411;
        frame.spans[1].system = Some(2);
        frame.spans[1].step = Some(412);
        frame.waits.push(crate::profile::SemaphoreWait {
            signaller: Lane::Compute,
            value: 7,
            signalled: 4.0,
            waiter: Lane::Graphics,
            resumed: 4.5,
            blocked_ms: 1.0,
        });
        let mut text = Vec::new();
        write_trace(&mut text, &[frame]).unwrap();
        let trace: Value = serde_json::from_slice(&text).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let find =
            |key: &str, value: &str| events.iter().find(|event| event[key] == value).unwrap();
        let step = find("name", "integrate");
        let draw = find("name", "splat");
        assert_eq!(step["args"]["system"], 2);
        assert_eq!(step["args"]["step"], 412);
        assert_eq!(draw["args"]["step"], 411);
        assert!(draw["args"].get("system").is_none());
        for (end, slice) in [(find("ph", "s"), step), (find("ph", "f"), draw)] {
            let inside = end["ts"].as_f64().unwrap() - slice["ts"].as_f64().unwrap();
            assert_eq!(end["tid"], slice["tid"]);
            assert!(inside > 0.0 && inside < slice["dur"].as_f64().unwrap());
        }
    }

    #[test]
    fn gpu_busy_is_the_union_of_the_queues() {
        let mut csv = Vec::new();
        let frame = crate::profile::tests::frame(6.0, 1.0, [1.0, 4.0], [3.0, 6.0]);
        write_presentmon(&mut csv, &[frame]).unwrap();
        let lines: Vec<Vec<_>> = std::str::from_utf8(&csv)
            .unwrap()
            .lines()
            .map(|line| line.split(',').collect())
            .collect();
        let headings = &lines[0];
        let row = &lines[1];
        let column = |name| {
            let index = headings.iter().position(|heading| *heading == name);
            row[index.unwrap()]
        };
        assert_eq!(headings[0], "Application");
        assert_eq!(headings.len(), row.len());
        assert_eq!(column("MsGPUBusy"), "5.0000");
        assert_eq!(column("MsBetweenPresents"), "6.0000");
        assert_eq!(column("TimeInSeconds"), "0.006000");
    }
}
