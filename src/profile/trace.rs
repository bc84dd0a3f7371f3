//! Frames for other tools: a trace for Perfetto, and PresentMon's CSV for CapFrameX.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::{Activity, Frame, Lane, around};

/// Chrome's trace event format. Slices on one thread must nest, so each lane is a thread.
pub fn write_trace(out: &mut dyn Write, frames: &[Frame]) -> Result<()> {
    let note = if frames.iter().all(|frame| frame.aligned) {
        ""
    } else {
        " (durations only: no calibrated timestamps)"
    };
    write!(
        out,
        "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}",
        json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Motefield"}})
    )?;
    for (lane, thread) in Lane::ALL.into_iter().zip(1..) {
        let name = format!(
            "{}{}",
            lane.name(),
            if lane == Lane::Cpu { "" } else { note }
        );
        write!(
            out,
            ",\n{}",
            json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": thread, "args": {"name": name}})
        )?;
        // Whole nanoseconds, and never before the last slice's end, so that rounding cannot break the nesting.
        let mut free_from = 0;
        for frame in frames {
            for span in frame.spans.iter().filter(|span| span.lane == lane) {
                let start = ((span.start * 1e6) as i64).max(free_from);
                let duration = if frame.aligned {
                    ((span.end * 1e6) as i64 - start).max(0)
                } else {
                    (span.duration() * 1e6) as i64
                };
                free_from = start + duration + 1;
                let category = format!("{:?}", span.activity).to_lowercase();
                let (ts, dur, args) = (
                    start as f64 / 1e3,
                    duration as f64 / 1e3,
                    json!({"frame": frame.number, "bytes": span.bytes}),
                );
                write!(
                    out,
                    ",\n{}",
                    json!({"ph": "X", "name": span.name, "cat": category, "pid": 1, "tid": thread, "ts": ts, "dur": dur, "args": args})
                )?;
            }
        }
    }
    Ok(writeln!(out, "\n]}}")?)
}

/// PresentMon's first layout. We cannot see the display, so a frame counts as shown when it is finished.
pub fn write_presentmon(out: &mut dyn Write, frames: &[Frame]) -> Result<()> {
    writeln!(
        out,
        "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,PresentMode,Dropped,TimeInSeconds,\
         MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI,MsUntilRenderComplete,MsUntilDisplayed,MsGPUBusy"
    )?;
    let mut elapsed = 0.0;
    for (index, frame) in frames.iter().enumerate() {
        elapsed += frame.frame_ms;
        let (stepping, drawing) = (
            frame.total(Activity::Stepping),
            frame.total(Activity::Drawing),
        );
        // The time in which any queue works: a union, not a sum.
        let busy = frame
            .overlap(around(frames, index))
            .map_or((stepping + drawing).min(frame.frame_ms), |overlap| {
                stepping + drawing - overlap
            });
        let presenting = frame
            .spans
            .iter()
            .filter(|span| span.name == "present")
            .fold(0.0, |sum, span| sum + span.duration());
        let submitted = frame
            .spans
            .iter()
            .filter(|span| span.lane == Lane::Cpu)
            .fold(frame.start, |last, span| last.max(span.end));
        let latency = frame
            .spans
            .iter()
            .fold(submitted, |last, span| last.max(span.end))
            - submitted;
        let (process, between) = (std::process::id(), frame.frame_ms);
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
    fn gpu_busy_is_the_union_of_the_queues() {
        let mut csv = Vec::new();
        write_presentmon(
            &mut csv,
            &[crate::profile::tests::frame(
                6.0,
                1.0,
                [1.0, 4.0],
                [3.0, 6.0],
            )],
        )
        .unwrap();
        let lines: Vec<Vec<_>> = std::str::from_utf8(&csv)
            .unwrap()
            .lines()
            .map(|line| line.split(',').collect())
            .collect();
        let column = |name| {
            lines[1][lines[0]
                .iter()
                .position(|heading| *heading == name)
                .unwrap()]
        };
        assert_eq!(
            (lines[0][0], lines[0].len()),
            ("Application", lines[1].len())
        );
        assert_eq!(
            [
                column("MsGPUBusy"),
                column("MsBetweenPresents"),
                column("TimeInSeconds")
            ],
            ["5.0000", "6.0000", "0.006000"]
        );
    }
}
