//! The command line. Each subcommand has a file; `options` has the flags that they share.

mod bench;
mod compare;
mod devices;
mod limit_watch;
mod limits;
mod options;
mod render;
mod rewind;
mod scenes;
mod simulate;
mod tune;
mod window;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::console;

const EXAMPLES: &str = "\
Examples:
  motefield                                     open the default scene
  motefield galaxy --particles 2M --fullscreen  open a preset, larger
  motefield --tour                              run through the presets
  motefield presets tornado > mine.toml         start a scene of your own
  motefield render mine.toml --frames 600 --out mine.mp4
  motefield simulate dam-break --seconds 2 --out water.ply
  motefield bench bench-free --sweep particles=1M,4M,16M

Exit status: 0 done, 1 failed while running, 2 refused.";

/// A real-time particle simulator on Vulkan. Without a command it opens a window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Draw frames to a PNG, numbered PNGs or a video
    Render(render::Args),
    /// Step a scene, and write its particles or a snapshot
    Simulate(simulate::Args),
    /// Time frames offscreen, or measure the device's limits
    Bench(bench::Args),
    /// Compare two reports; exits with 1 if B is slower than A
    Compare(compare::Args),
    /// Read a scene, and say what is wrong with it, if anything
    Check(scenes::CheckArgs),
    /// List the presets, or print one as TOML
    Presets(scenes::PresetsArgs),
    /// List the Vulkan devices, with their queues, memory and limits
    Devices(devices::Args),
    /// Find and keep this device's fastest workgroup sizes
    Tune(tune::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> Result<()> {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help_or_version) => return console::finish_stdout(help_or_version.print()),
    };
    match cli.command {
        None => window::run(cli.window),
        Some(Command::Render(args)) => render::run(args),
        Some(Command::Simulate(args)) => simulate::run(args),
        Some(Command::Bench(args)) => bench::run(args),
        Some(Command::Compare(args)) => compare::run(args),
        Some(Command::Check(args)) => scenes::check(args),
        Some(Command::Presets(args)) => scenes::presets(args),
        Some(Command::Devices(args)) => devices::run(args),
        Some(Command::Tune(args)) => tune::run(args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "motefield", &mut script);
            console::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Shows on a terminal, until it is dropped, that work of unknown length goes on.
fn spinner(what: &str) -> indicatif::ProgressBar {
    let template = format!("{{spinner}} {what}, {{elapsed}} so far");
    let style = indicatif::ProgressStyle::with_template(&template).expect("the template is valid");
    let spinner = indicatif::ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(std::time::Duration::from_millis(200));
    spinner
}

/// A progress bar on stderr, drawn only on a terminal.
fn progress(total: u64, unit: &str) -> indicatif::ProgressBar {
    let template = format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{eta}} left");
    let style = indicatif::ProgressStyle::with_template(&template).expect("the template is valid");
    indicatif::ProgressBar::new(total)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
