//! The models: what each asks of the step, the state and the solver. Their physics is in `shaders/models/`.

mod grid;
pub mod life;
mod nbody;

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;
pub(super) use grid::PADDING;
pub use nbody::Conservation;

use super::batch::Planner;
use super::program::Surroundings;
use crate::gpu::{Gpu, Ticket};
use crate::scene::{Animation, Scene, Section};
use crate::table::{self, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    Free,
    Grains,
    Liquid,
    Flock,
    Life,
    Nbody,
}

impl Model {
    pub fn of(scene: &Scene) -> Self {
        match scene.model() {
            "free" => Self::Free,
            "grains" => Self::Grains,
            "liquid" => Self::Liquid,
            "flock" => Self::Flock,
            "life" => Self::Life,
            "nbody" => Self::Nbody,
            other => panic!("shaders/models/{other}.wgsl has no arm in `Model`"),
        }
    }

    /// Whether particles feel each other.
    pub fn interacts(self) -> bool {
        self != Self::Free
    }

    /// The solver's GPU memory for one particle.
    pub fn scratch_bytes(self) -> u64 {
        match self {
            Self::Free => 0,
            Self::Nbody => nbody::SCRATCH_BYTES,
            _ => grid::SCRATCH_BYTES,
        }
    }

    /// The name under which `motefield tune` keeps this model's workgroup size.
    pub fn tuned_as(self) -> Option<&'static str> {
        match self {
            Self::Free => Some("integrate"),
            // Its sums follow its tiles, so their size is fixed.
            Self::Nbody => None,
            _ => Some("neighbours"),
        }
    }

    pub(super) fn group(self, gpu: &Gpu) -> u32 {
        self.tuned_as()
            .map_or(nbody::GROUP, |name| gpu.tuning.group(name))
    }

    pub(super) fn entries(self, scene: &Scene, around: &Surroundings) -> &'static [&'static str] {
        match self {
            Self::Free => &["integrate"],
            Self::Nbody => nbody::entries(scene, around),
            Self::Liquid => &["link", "gather", "density", "solve"],
            _ => &["link", "gather", "solve"],
        }
    }

    /// The distance between neighbours in a `block`, if the model has one.
    pub fn spacing(self, scene: &Scene) -> Option<f64> {
        match self {
            // A little apart, so that the lattice's jitter makes no overlap.
            Self::Grains => Some(2.05 * scene[Section::Model].number("radius")),
            Self::Liquid => Some(scene[Section::Model].number("spacing")),
            _ => None,
        }
    }

    /// How much more room a lattice takes than the same particles settled, at one density as the model sums it.
    /// A liquid scales its sums by this, so that a pool has its true volume, and a block's layers start this far apart.
    pub(super) fn looseness(self, scene: &Scene) -> f64 {
        if self == Self::Liquid && !scene.is_flat() {
            1.024
        } else {
            1.0
        }
    }

    /// How near a particle's centre may come to a wall. The models' own wall forces act well before that.
    pub(super) fn margin(self, scene: &Scene) -> f64 {
        0.15 * self.spacing(scene).unwrap_or(0.0)
    }

    /// The distance within which particles feel each other, for the models on the grid.
    pub(super) fn reach(self, scene: &Scene) -> f64 {
        let model = &scene[Section::Model];
        match self {
            // A contact's damper starts half a step before the grains touch.
            Self::Grains => 2.1 * model.number("radius"),
            Self::Liquid => 2.0 * model.number("spacing"),
            _ => model.number("radius"),
        }
    }

    pub(super) fn tables(
        self,
        scene: &Scene,
        around: &Surroundings,
        time: f64,
    ) -> Vec<Table<'static>> {
        let mut tables = vec![Table {
            name: "model",
            records: vec![table::record(
                &scene[Section::Model].at(time),
                around.origin,
            )],
        }];
        match self {
            Self::Free => {}
            Self::Nbody => tables.extend(nbody::tables(scene, around, time)),
            _ => tables.push(grid::Cells::new(scene).table(around.origin)),
        }
        tables
    }

    /// The scene's own step, or else a stable one.
    pub fn dt(self, scene: &Scene) -> f64 {
        let given = scene[Section::Time].number("dt");
        if given > 0.0 {
            return given.max(1e-12);
        }
        let stable = match (self, self.spacing(scene)) {
            (Self::Free, _) => 1.0 / 120.0,
            (Self::Nbody, _) => nbody::stable_dt(scene),
            (Self::Grains, Some(spacing)) => {
                // Stiff enough that the deepest grains overlap by a few percent, and that a fall does not pass through.
                let (gravity, depth, speed) = load(scene, spacing);
                (0.035 * spacing / (gravity * depth).sqrt()).min(0.09 * spacing / speed)
            }
            (Self::Liquid, Some(spacing)) => {
                // Sound, at 0.75 spacings a step, must be fast enough to hold the mean compression near 1%.
                let (gravity, depth, speed) = load(scene, spacing);
                0.75 * spacing / (60.0 * gravity * depth).sqrt().max(3.0 * speed)
            }
            _ => 1.0 / 60.0,
        };
        stable.clamp(1e-12, 1.0 / 60.0)
    }
}

/// What a pile or a pool must bear: gravity, its own depth, and the speed of the fastest arrival.
fn load(scene: &Scene, spacing: f64) -> (f64, f64, f64) {
    let gravities = scene
        .active(Section::Force)
        .filter(|force| force.kind.name == "gravity");
    let strongest = |entry: &crate::scene::Entry| match &entry.animation {
        Some(Animation::Oscillator { amplitude, .. }) => {
            entry.value.vector().length() + amplitude.length()
        }
        Some(Animation::Keyframes { keys, .. }) => keys
            .iter()
            .map(|(_, value)| value.length())
            .fold(0.0, f64::max),
        None => entry.value.vector().length(),
    };
    let gravity: f64 = gravities
        .filter_map(|force| force.entry("acceleration"))
        .map(strongest)
        .sum();
    let gravity = if gravity > 0.0 { gravity } else { 9.81 };

    let volume = f64::from(scene.count()) * spacing.powi(3);
    let room = scene.bounds().map(|(min, max)| max - min);
    let pooled = room.map_or(volume.cbrt(), |room| {
        (volume / (room.x * room.z)).min(room.max_element())
    });
    let emitters = scene.active(Section::Emitter);
    let stacked = emitters
        .clone()
        .filter(|emitter| emitter.kind.name == "block")
        .map(|emitter| emitter.vector("size").y)
        .fold(0.0, f64::max);
    let depth = pooled.max(stacked).max(4.0 * spacing);

    let floor = scene.bounds().map_or(DVec3::ZERO, |(min, _)| min).y;
    let arrival = |emitter: &crate::scene::Block| {
        let launch = emitter.number("speed").abs() + emitter.vector("velocity").length();
        (launch * launch + 2.0 * gravity * (emitter.vector("position").y - floor).max(0.0)).sqrt()
    };
    (
        gravity,
        depth,
        emitters
            .map(arrival)
            .fold((gravity * depth).sqrt(), f64::max),
    )
}

/// A model's scratch buffers, and the passes of its step.
pub enum Solver {
    Free,
    Grid(Box<grid::Grid>),
    Nbody(Box<nbody::Nbody>),
}

impl Solver {
    pub fn new(gpu: &Arc<Gpu>, scene: &Scene, around: &Surroundings) -> Result<Self> {
        Ok(match Model::of(scene) {
            Model::Free => Self::Free,
            Model::Nbody => Self::Nbody(Box::new(nbody::Nbody::new(gpu, scene, around)?)),
            _ => Self::Grid(Box::new(grid::Grid::new(gpu, scene)?)),
        })
    }

    /// Whether it can serve a scene of the same count.
    pub fn suits(&self, scene: &Scene, around: &Surroundings) -> bool {
        match (self, Model::of(scene)) {
            (Self::Nbody(solver), Model::Nbody) => solver.suits(scene, around),
            (Self::Free, model) => model == Model::Free,
            (Self::Grid(_), model) => !matches!(model, Model::Free | Model::Nbody),
            (Self::Nbody(_), _) => false,
        }
    }

    /// A cautious first guess at one particle-step, for a modest GPU.
    pub fn guess_ms(&self, count: u32) -> f64 {
        match self {
            Self::Free => 1e-6,
            Self::Grid(_) => 2e-5,
            Self::Nbody(solver) => solver.guess_ms(count),
        }
    }

    /// Adds the passes of `steps` steps. With `measure`, a model that can measure itself does so in the last.
    pub fn plan(&mut self, planner: &mut Planner, scene: &Scene, steps: u32, measure: bool) {
        match self {
            Self::Free => (0..planner.back.chunks.len()).for_each(|chunk| {
                planner.each_particle(
                    "integrate",
                    chunk,
                    steps - 1,
                    steps.into(),
                    2 * planner.back.storage.bytes(),
                    &[],
                )
            }),
            Self::Grid(grid) => grid.plan(planner, scene, steps),
            Self::Nbody(solver) => solver.plan(planner, steps, measure),
        }
    }

    /// Called once a batch's last slice is in. Returns a measurement that has come back meanwhile.
    pub fn batch_submitted(
        &mut self,
        gpu: &Arc<Gpu>,
        ticket: Ticket,
        time: f64,
    ) -> Result<Option<Conservation>> {
        match self {
            Self::Free => {}
            Self::Grid(grid) => grid.is_clear = true,
            Self::Nbody(solver) => return solver.batch_submitted(gpu, ticket, time),
        }
        Ok(None)
    }
}

/// A warning about a scene that would run, but far too slowly to be what was meant.
pub fn warning(scene: &Scene, software: bool) -> Option<String> {
    nbody::warning(scene, software)
}

pub(super) fn tree_above(software: bool) -> u32 {
    if software { 4_000 } else { 32_000 }
}
