//! Motefield: a real-time particle simulator on Vulkan. `docs/architecture.md` is the map.

mod app;
mod cli;
mod console;
mod engine;
mod error;
mod files;
mod formats;
mod gpu;
mod inputs;
mod interrupt;
mod math;
mod particle;
mod profile;
mod render;
mod scene;
mod shader_params;
mod sim;
mod task;
#[cfg(test)]
mod testing;
mod wgsl;

use std::process::ExitCode;

const REFUSED_STATUS: u8 = 2;

fn run() -> anyhow::Result<()> {
    cli::run()?;
    // Counted after the run, so that what is leaked at the end counts too.
    let count = gpu::validation_messages();
    anyhow::ensure!(count == 0, "the validation layer printed {count} messages");
    Ok(())
}

fn main() -> ExitCode {
    std::sync::LazyLock::force(&profile::LAUNCHED);
    interrupt::listen();
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    // A signal to all our processes also ends ffmpeg, whose failure may be noticed first.
    if let Some(signal) = interrupt::received() {
        console::message!("error: {signal}");
        return ExitCode::from(signal.exit_status());
    }
    if let Some(error::Refusal(reason)) = error.downcast_ref() {
        console::message!("error: {reason}");
        return ExitCode::from(REFUSED_STATUS);
    }
    console::message!("error: {}", error::describe(&error));
    ExitCode::FAILURE
}
