//! Motefield: a real-time particle simulator on Vulkan. `docs/architecture.md` is the map.

mod app;
mod cli;
mod engine;
mod error;
mod files;
mod formats;
mod gpu;
mod interrupt;
mod profile;
mod render;
mod scene;
mod sim;
mod table;
mod task;
#[cfg(test)]
mod testing;
mod wgsl;

use std::process::ExitCode;

fn main() -> ExitCode {
    std::sync::LazyLock::force(&profile::LAUNCHED);
    interrupt::listen();
    // Counted after the run, so that what is leaked at the end counts too.
    let result = cli::run().and_then(|()| match gpu::validation_messages() {
        0 => Ok(()),
        count => Err(anyhow::anyhow!(
            "the validation layer printed {count} messages"
        )),
    });
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    if let Some(error::Refusal(reason)) = error.downcast_ref() {
        eprintln!("error: {reason}");
        return ExitCode::from(2);
    }
    eprintln!("error: {}", error::describe(&error));
    if error.is::<interrupt::Interrupted>() {
        ExitCode::from(interrupt::STATUS)
    } else {
        ExitCode::FAILURE
    }
}
