//! `motefield compare`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::parse_amount;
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
    comparison
        .warnings
        .iter()
        .for_each(|warning| eprintln!("warning: {warning}"));
    super::print(&comparison.table())?;
    let (frame, threshold) = (comparison.frame, args.threshold);
    if comparison.is_slowdown(threshold / 100.0) {
        bail!(
            "B's frames are slower by {frame}, which is beyond the noise and the threshold of {threshold}%"
        );
    }
    super::print(&match frame.is_beyond_noise() {
        false => "\nNo change beyond the noise.\n".into(),
        true if frame.part() < 0.0 => "\nB is faster.\n".into(),
        true => format!("\nB is slower, but within the threshold of {threshold}%.\n"),
    })
}
