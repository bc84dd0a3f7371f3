//! Gathers what is wrong with the running scene, for the panel and for stderr.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::console;
use crate::scene::Scene;
use crate::sim::{self, LimitReading, LimitTally, LimitWarning, World};

/// Counts are judged over this long, which is about as long as a splash takes.
const READING_INTERVAL: Duration = Duration::from_secs(1);
/// How long a limit that is no longer met stays in the panel.
const LINGER: Duration = Duration::from_secs(8);

/// A message without its numbers, which change while a slider is dragged.
fn topic(text: &str) -> String {
    let words = text.split_whitespace();
    let is_word = |word: &&str| !word.starts_with(|first: char| first.is_ascii_digit());
    words.filter(is_word).collect()
}

struct Met {
    warning: LimitWarning,
    when: Instant,
}

#[derive(Default)]
pub struct WarningMonitor {
    /// The scene that the warnings are about, and the world's step when they were last looked at.
    scene: Option<Scene>,
    step: u64,
    of_scene: Vec<String>,
    met: Vec<Met>,
    /// Since the scene last changed.
    total: LimitTally,
    reading: Option<LimitReading>,
    last_reading: Option<Instant>,
    printed: HashSet<String>,
}

impl WarningMonitor {
    /// It never waits for the GPU.
    pub fn poll(&mut self, world: &mut World, is_software: bool) -> Result<Vec<String>> {
        let has_restarted = world.clock().step < self.step;
        if has_restarted || self.scene.as_ref() != Some(world.scene()) {
            let (scene, start) = (world.scene(), world.start());
            self.of_scene = sim::warnings(scene, start, Some(world.origin()), is_software);
            self.of_scene
                .extend(sim::viewing_warnings(scene, start, true));
            self.scene = Some(scene.clone());
            self.met.clear();
            self.total = LimitTally::default();
            self.reading = None;
        }
        self.step = world.clock().step;
        self.follow_limits(world)?;

        let met = self.met.iter().map(|met| &met.warning.text);
        let all: Vec<_> = self.of_scene.iter().chain(met).cloned().collect();
        for text in &all {
            if self.printed.insert(topic(text)) {
                console::message!("warning: {text}");
            }
        }
        Ok(all)
    }

    fn follow_limits(&mut self, world: &mut World) -> Result<()> {
        if let Some(reading) = &self.reading
            && reading.is_ready()?
        {
            self.total.add(reading)?;
            let mut warnings = world.limit_warnings(&self.total);
            warnings.retain(|warning| warning.is_lasting);
            let latest = world.limit_warnings(&LimitTally::of(reading)?);
            warnings.extend(latest.into_iter().filter(|warning| !warning.is_lasting));
            for warning in warnings {
                self.met
                    .retain(|old| topic(&old.warning.text) != topic(&warning.text));
                let when = Instant::now();
                self.met.push(Met { warning, when });
            }
            self.reading = None;
        }
        self.met
            .retain(|met| met.warning.is_lasting || met.when.elapsed() < LINGER);
        let is_due = self
            .last_reading
            .is_none_or(|last| last.elapsed() > READING_INTERVAL);
        if self.reading.is_none() && is_due {
            self.reading = Some(world.read_limits(true)?);
            self.last_reading = Some(Instant::now());
        }
        Ok(())
    }
}
