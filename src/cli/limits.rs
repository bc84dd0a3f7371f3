//! `motefield bench --limits`.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::console;
use crate::engine::limits::{self, Limits};
use crate::gpu::Gpu;

pub fn run(gpu: &Arc<Gpu>, as_json: bool) -> Result<()> {
    let limits = limits::measure(gpu)?;
    let adapter = &gpu.adapter;
    if as_json {
        let mut report = serde_json::to_value(&limits)?;
        report["format"] = 1.into();
        report["device"] = json!({"name": adapter.name, "driver": adapter.driver});
        return console::print(&format!("{report:#}\n"));
    }
    let table = table(&limits);
    console::print(&format!("{} ({})\n\n{table}", adapter.name, adapter.driver))
}

fn table(limits: &Limits) -> String {
    let rows = [
        rate_row("copy, read plus written", limits.copy_gb_per_s, "GB/s"),
        rate_row("read", limits.read_gb_per_s, "GB/s"),
        rate_row("arithmetic, f32", limits.arithmetic_gflops, "GFLOP/s"),
        time_row("Gaussian blur pyramid, 1920x1080", Some(limits.blur_ms)),
        rate_row("upload", limits.upload_gb_per_s, "GB/s"),
        rate_row("read-back", limits.read_back_gb_per_s, "GB/s"),
        rate_row(
            "default scene read back, 1920x1080",
            limits.frames_read_back_per_s,
            "frames/s",
        ),
        time_row("bench-free step of 200k, GPU", limits.gpu_step_ms),
        time_row(
            "bench-free step of 200k, one CPU core",
            Some(limits.cpu_step_ms),
        ),
    ];
    rows.concat()
}

fn rate_row(name: &str, rate: f64, unit: &str) -> String {
    format!("{name:<40}{rate:>12.1} {unit}\n")
}

fn time_row(name: &str, milliseconds: Option<f64>) -> String {
    match milliseconds {
        Some(time) => format!("{name:<40}{time:>12.4} ms\n"),
        None => format!("{name:<40}unknown: the device has no timestamps\n"),
    }
}
