//! `motefield simulate`.

use std::path::{Path, PathBuf};
use std::thread::ScopedJoinHandle;

use anyhow::Result;

use super::limit_watch::LimitWatch;
use super::options::{RunArgs, at_least_one, parse_amount};
use crate::console;
use crate::engine::save_state;
use crate::error::refuse;
use crate::files::{self, Clarity, Draft, Series};
use crate::formats::ExportFormat;
use crate::interrupt;
use crate::task::or_resume_panic;

/// The GPU time between checks for Ctrl-C.
const BATCH_MS: f64 = 100.0;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("length").required(true))]
pub struct Args {
    /// How many steps to take. With 0 it converts a file
    #[arg(long, value_name = "N", group = "length")]
    steps: Option<u64>,
    /// How long to simulate, to the nearest step
    #[arg(long, value_name = "T", group = "length", value_parser = parse_amount)]
    seconds: Option<f64>,
    /// A .csv, .ply or .vtk for the particles, or a .mote for a snapshot
    #[arg(long, value_name = "FILE", required_unless_present = "bodies")]
    out: Option<PathBuf>,
    /// A .csv for the rigid bodies, with a row for each
    #[arg(long, value_name = "FILE")]
    bodies: Option<PathBuf>,
    /// Write every K steps, from step 0, with the step's number for the %05d in the name
    #[arg(long, value_name = "K", value_parser = at_least_one())]
    every: Option<u64>,
    #[command(flatten)]
    run: RunArgs,
}

/// A file to write, whose name may take the step's number.
struct Output {
    name: PathBuf,
    series: Option<Series>,
}

impl Output {
    fn new(name: &Path, every: Option<u64>) -> Self {
        let least_clarity = match every {
            Some(_) => Clarity::Possible,
            None => Clarity::Certain,
        };
        Self {
            name: name.into(),
            series: Series::named_by(name, least_clarity),
        }
    }

    fn path(&self, step: u64) -> PathBuf {
        match &self.series {
            Some(series) => series.path(step),
            None => self.name.clone(),
        }
    }
}

fn check_formats(args: &Args) -> Result<()> {
    if let Some(out) = &args.out
        && files::extension(out) != "mote"
    {
        ExportFormat::of(out)?;
    }
    if let Some(name) = &args.bodies {
        if files::extension(name) != "csv" {
            refuse!(
                "--bodies writes CSV, so {} must end in .csv",
                name.display()
            );
        }
        if args.out.as_ref() == Some(name) {
            refuse!("--out and --bodies name the same file; give one of them another");
        }
    }
    Ok(())
}

pub fn run(args: Args) -> Result<()> {
    let output = |name| Output::new(name, args.every);
    let particles = args.out.as_deref().map(output);
    let bodies = args.bodies.as_deref().map(output);
    let first = particles.as_ref().or(bodies.as_ref());
    let first = first.expect("clap asks for one of the two");
    if args.every.is_some() && first.series.is_none() {
        refuse!("--every needs %05d in the name, such as out/%05d.csv, for the step's number");
    }
    check_formats(&args)?;
    let loaded = args.run.scene.open()?;
    if bodies.is_some() && loaded.scene.bodies().next().is_none() {
        console::message!("note: the scene has no rigid body; give a collider a `density`");
    }
    // Refuses a path that cannot be written now, and not after the run.
    for output in particles.iter().chain(&bodies) {
        Draft::new(&output.path(0))?;
    }
    let mut engine = args.run.engine(&args.run.device.open()?, &loaded)?;
    if loaded.take.is_none() {
        engine.world.fit_step_to(args.seconds.unwrap_or(0.0));
    }
    let total = match args.steps {
        Some(steps) => steps,
        None => steps_in(args.seconds.unwrap_or(0.0), engine.world.clock().dt),
    };
    note_last_file(first, args.every, total);
    let mut limits = LimitWatch::default();
    let progress = super::progress(total, "steps");

    std::thread::scope(|scope| {
        // One state is written while the next is computed.
        let mut writing = None;
        let mut step = 0;
        loop {
            let is_due = match args.every {
                Some(every) => step % every == 0,
                None => step == total,
            };
            // Without a number in its name, the bodies' file has the last step.
            if let Some(bodies) = &bodies
                && bodies.series.as_ref().map_or(step == total, |_| is_due)
            {
                let state = engine.world.freeze_bodies()?;
                Draft::new(&bodies.path(step))?.write(|out| state.write_csv(out))?;
            }
            if is_due && particles.is_some() {
                finish_writing(writing.take())?;
                let state = engine.world.freeze(step < total)?;
                let path = first.path(step);
                let scene = &loaded.scene;
                writing = Some(scope.spawn(move || save_state(&path, scene, &state)));
            }
            if step == total {
                limits.finish(&mut engine)?;
                return finish_writing(writing);
            }
            interrupt::check()?;
            let until_next = args.every.map_or(u64::MAX, |every| every - step % every);
            let steps = until_next
                .min(total - step)
                .min(engine.world.steps_within(BATCH_MS).into());
            engine.begin_frame()?;
            engine.advance_steps(steps)?;
            engine.log.finished.clear();
            limits.poll(&mut engine.world)?;
            step += steps;
            progress.set_position(step);
        }
    })
}

/// Says which file will be the last, where the user may expect another.
fn note_last_file(output: &Output, every: Option<u64>, total: u64) {
    match every {
        Some(every) if !total.is_multiple_of(every) => console::message!(
            "note: step {total} is not written, since it is no multiple of --every {every}; the last file is {}",
            output.path(total - total % every).display()
        ),
        None if output.series.is_some() => console::message!(
            "note: the step's number goes into the name, so the file is {}",
            output.path(total).display()
        ),
        _ => {}
    }
}

/// The nearest whole number of steps, with a note if that is not near.
fn steps_in(seconds: f64, dt: f64) -> u64 {
    const NOTICEABLE: f64 = 0.02;
    let steps = (seconds / dt).round();
    if (steps * dt - seconds).abs() > NOTICEABLE * seconds {
        console::message!(
            "note: a run takes whole steps, so it ends after {:.6} s; set time.dt to a whole part of {seconds}",
            steps * dt
        );
    }
    steps as u64
}

fn finish_writing(writer: Option<ScopedJoinHandle<Result<()>>>) -> Result<()> {
    match writer {
        Some(thread) => or_resume_panic(thread.join()),
        None => Ok(()),
    }
}
