//! `motefield compare`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::parse_amount;
use crate::console;
use crate::profile::compare::Comparison;
use crate::profile::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The report to compare against
    #[arg(value_name = "A.json")]
    a: PathBuf,
    /// The report to judge
    #[arg(value_name = "B.json")]
    b: PathBuf,
    /// The slowdown, in percent, that still passes
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = parse_amount)]
    threshold: f64,
}

pub fn run(args: Args) -> Result<()> {
    let comparison = Comparison::new(&Report::load(&args.a)?, &Report::load(&args.b)?);
    for warning in &comparison.warnings {
        console::message!("warning: {warning}");
    }
    console::print(&comparison.table())?;
    let frame = comparison.frame;
    let threshold = args.threshold;
    if comparison.is_slowdown(threshold / 100.0) {
        bail!(
            "B's frames are slower by {frame}, which is beyond the noise and the threshold of {threshold}%"
        );
    }
    let verdict = if frame.noise.is_infinite() {
        "One frame cannot show a change; run both with more --frames.".into()
    } else if !frame.is_beyond_noise() {
        "No change beyond the noise.".into()
    } else if frame.relative() < 0.0 {
        "B is faster.".into()
    } else {
        format!("B is slower, but within the threshold of {threshold}%.")
    };
    console::print(&format!("\n{verdict}\n"))
}
