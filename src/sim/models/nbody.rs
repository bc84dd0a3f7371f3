//! Self-gravity, by all pairs or by a tree. `shaders/sim/direct.wgsl` and `tree.wgsl` have the methods.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec4};

use crate::gpu::{Bind, Buffer, Download, Gpu, Purpose, Ticket};
use crate::scene::{Scene, Section};
use crate::sim::batch::Planner;
use crate::sim::emitters;
use crate::sim::program::{StepConstants, Surroundings};
use crate::sim::scan::Sort;
use crate::table::Table;

pub const GROUP: u32 = 128;
/// The direct sum's; the tree takes less.
pub const SCRATCH_BYTES: u64 = 16 + 16 * PARTS as u64;

const BODIES_A_THREAD: u32 = 4;
const PARTS: u32 = 8;
/// The most sources that a workgroup takes in one dispatch.
const LONGEST_SPAN: u32 = 1 << 15;
const LEAF: u32 = 8;
const FAN: u32 = 4;
const MOST_LEVELS: usize = 16;
const TALLIES: u32 = 128;
const AUDITED_BODIES: u32 = 256;

/// Measured in the middle of one step.
#[derive(Clone, Copy, Debug)]
pub struct Conservation {
    pub time: f64,
    pub energy: f64,
    pub angular_momentum: DVec3,
    /// The median and the 99th percentile of the relative force error, if the tree ran.
    pub force_error: Option<[f64; 2]>,
}

fn uses_tree(scene: &Scene, around: &Surroundings) -> bool {
    match scene[Section::Model].choice("method") {
        "auto" => scene.count() > around.tree_above,
        method => method == "tree",
    }
}

pub fn entries(scene: &Scene, around: &Surroundings) -> &'static [&'static str] {
    if uses_tree(scene, around) {
        &[
            "begin",
            "finish",
            "tally",
            "audit",
            "find_frame",
            "make_keys",
            "order_bodies",
            "build_level",
            "walk",
            "walk_with_potential",
        ]
    } else {
        &[
            "begin",
            "finish",
            "tally",
            "direct",
            "direct_with_potential",
        ]
    }
}

/// A fiftieth of the shortest time in which an emitter's bodies would fall together.
pub fn stable_dt(scene: &Scene) -> f64 {
    let emitters = scene
        .list(Section::Emitter)
        .iter()
        .zip(emitters::deal(scene))
        .zip(emitters::particle_masses(scene));
    let fall_time = |((emitter, share), mass): ((&crate::scene::Block, emitters::Share), f32)| {
        (emitter.number("radius").powi(3)
            / (scene[Section::Model].number("g") * f64::from(mass) * f64::from(share.slots)))
        .sqrt()
    };
    0.02 * emitters
        .map(fall_time)
        .filter(|time| *time > 0.0)
        .fold(f64::INFINITY, f64::min)
}

pub fn warning(scene: &Scene, software: bool) -> Option<String> {
    let pairs_a_second = if software { 5e8 } else { 5e11 };
    let seconds = f64::from(scene.count()).powi(2) / pairs_a_second;
    let direct = scene.model() == "nbody" && scene[Section::Model].choice("method") == "direct";
    (direct && seconds > 60.0).then(|| {
        format!(
            "one `direct` step of {} bodies may take {:.0} minutes; set model.method = \"tree\"",
            scene.count(),
            (seconds / 60.0).ceil()
        )
    })
}

/// The first node and the node count of each level, from the leaves up to a single family.
fn levels(count: u32) -> Vec<(u32, u32)> {
    let above = |&(start, count): &(u32, u32)| {
        (count > FAN).then(|| (start + count.next_multiple_of(FAN), count.div_ceil(FAN)))
    };
    std::iter::successors(Some((0, count.div_ceil(LEAF))), above).collect()
}

/// The sources that one workgroup of the direct sum takes in one round.
fn span(count: u32) -> u32 {
    let rounds = count.div_ceil(PARTS * LONGEST_SPAN);
    count.div_ceil(PARTS * rounds).next_multiple_of(GROUP)
}

pub fn tables(scene: &Scene, around: &Surroundings, time: f64) -> [Table<'static>; 2] {
    let model = scene[Section::Model].at(time);
    let heaviest = emitters::particle_masses(scene)
        .into_iter()
        .chain([around.heaviest])
        .fold(1.0, f32::max);
    // The least softening at which mass over distance cubed stays finite, for a node of all the bodies.
    let floor = (model.number("g") * f64::from(heaviest) * f64::from(scene.count()) / 1e37)
        .powf(2.0 / 3.0)
        .max(1e-24);
    let mut levels = levels(scene.count());
    let pairs = vec![
        (
            "softening2",
            model.number("softening").powi(2).max(floor).into(),
        ),
        (
            "parts",
            if uses_tree(scene, around) { 1 } else { PARTS }.into(),
        ),
        ("span", span(scene.count()).into()),
        ("levels", (levels.len() as u32).into()),
    ];
    levels.resize(MOST_LEVELS, (0, 0));
    let level = |(start, count): (u32, u32)| vec![("start", start.into()), ("count", count.into())];
    [
        Table {
            name: "pairs",
            records: vec![pairs],
        },
        Table {
            name: "tree_level",
            records: levels.into_iter().map(level).collect(),
        },
    ]
}

struct Tree {
    sort: Sort,
    frame: Buffer<Vec4>,
    ordered: Buffer<Vec4>,
    centres: Buffer<Vec4>,
    moments: Buffer<Vec4>,
    boxes: Buffer<Vec4>,
}

impl Tree {
    fn new(gpu: &Arc<Gpu>, count: u32) -> Result<Self> {
        let nodes = levels(count).last().map_or(0, |(start, _)| start + FAN);
        let buffer = |name, len: u32| Buffer::new(gpu, name, Purpose::Solver, len as usize);
        Ok(Self {
            sort: Sort::new(gpu, count)?,
            frame: buffer("tree frame", 1)?,
            ordered: buffer("ordered bodies", count.next_multiple_of(LEAF))?,
            centres: buffer("node centres", nodes)?,
            moments: buffer("node moments", 2 * nodes)?,
            boxes: buffer("node boxes", 2 * nodes)?,
        })
    }
}

enum Measuring {
    Idle,
    Planned,
    Returning(f64, Download<Vec4>),
}

pub struct Nbody {
    bodies: Buffer<Vec4>,
    fields: Buffer<Vec4>,
    findings: Buffer<Vec4>,
    tree: Option<Tree>,
    measuring: Measuring,
}

impl Nbody {
    pub fn new(gpu: &Arc<Gpu>, scene: &Scene, around: &Surroundings) -> Result<Self> {
        let count = scene.count();
        let tree = uses_tree(scene, around)
            .then(|| Tree::new(gpu, count))
            .transpose()?;
        let parts = if tree.is_some() { 1 } else { PARTS as usize };
        Ok(Self {
            bodies: Buffer::new(gpu, "bodies", Purpose::Solver, count as usize)?,
            fields: Buffer::new(gpu, "fields", Purpose::Solver, parts * count as usize)?,
            findings: Buffer::new(
                gpu,
                "findings",
                Purpose::Solver,
                (2 * TALLIES + AUDITED_BODIES) as usize,
            )?,
            tree,
            measuring: Measuring::Idle,
        })
    }

    pub fn suits(&self, scene: &Scene, around: &Surroundings) -> bool {
        self.tree.is_some() == uses_tree(scene, around)
    }

    pub fn guess_ms(&self, count: u32) -> f64 {
        if self.tree.is_some() {
            1e-4
        } else {
            1e-8 * f64::from(count)
        }
    }

    pub fn plan(&mut self, planner: &mut Planner, steps: u32, measure: bool) {
        if !matches!(self.measuring, Measuring::Returning(..)) {
            self.measuring = if measure {
                Measuring::Planned
            } else {
                Measuring::Idle
            };
        }
        let mut buffers: Vec<(&str, &dyn Bind)> = vec![
            ("bodies", &self.bodies),
            ("fields", &self.fields),
            ("findings", &self.findings),
        ];
        if let Some(tree) = &self.tree {
            buffers.extend::<[(&str, &dyn Bind); 6]>([
                ("frame", &tree.frame),
                ("keys", &tree.sort.items),
                ("ordered", &tree.ordered),
                ("centres", &tree.centres),
                ("moments", &tree.moments),
                ("boxes", &tree.boxes),
            ]);
        }
        let count = self.bodies.len() as u32;
        for row in 0..steps {
            let measured = row + 1 == steps && matches!(self.measuring, Measuring::Planned);
            let constants = StepConstants {
                row,
                ..planner.constants
            };
            planner.each_particle("begin", 0, row, 0.0, 80, &buffers);
            if let Some(tree) = &self.tree {
                planner.light(planner.op("find_frame", 0, GROUP, &constants, &buffers));
                planner.each_particle("make_keys", 0, row, 0.0, 32, &buffers);
                tree.sort.ops().for_each(|op| planner.light(op));
                planner.light(planner.op(
                    "order_bodies",
                    0,
                    tree.ordered.len() as u32,
                    &constants,
                    &buffers,
                ));
                for ((_, nodes), base) in levels(count).into_iter().zip(0..) {
                    let end = nodes.next_multiple_of(FAN);
                    planner.light(planner.op(
                        "build_level",
                        0,
                        end,
                        &StepConstants {
                            base,
                            end,
                            ..constants
                        },
                        &buffers,
                    ));
                }
                planner.each_particle(
                    if measured {
                        "walk_with_potential"
                    } else {
                        "walk"
                    },
                    0,
                    row,
                    1.0,
                    0,
                    &buffers,
                );
            } else {
                plan_direct(
                    planner,
                    if measured {
                        "direct_with_potential"
                    } else {
                        "direct"
                    },
                    count,
                    constants,
                    &buffers,
                );
            }
            if measured {
                planner.light(planner.op("tally", 0, TALLIES * GROUP, &constants, &buffers));
                if self.tree.is_some() {
                    planner.light(planner.op(
                        "audit",
                        0,
                        AUDITED_BODIES * GROUP,
                        &constants,
                        &buffers,
                    ));
                }
            }
            planner.each_particle("finish", 0, row, 0.0, 80, &buffers);
        }
    }

    pub fn batch_submitted(
        &mut self,
        gpu: &Arc<Gpu>,
        ticket: Ticket,
        time: f64,
    ) -> Result<Option<Conservation>> {
        match &self.measuring {
            Measuring::Planned => {
                self.measuring = Measuring::Returning(
                    time,
                    gpu.download(
                        ticket.queue(),
                        &self.findings,
                        0..self.findings.len(),
                        ticket,
                    )?,
                )
            }
            Measuring::Returning(time, download) if download.is_ready()? => {
                let (tallies, errors) = download.wait()?.split_at(2 * TALLIES as usize);
                let sum = |offset| {
                    tallies
                        .iter()
                        .skip(offset)
                        .step_by(2)
                        .map(|tally| tally.truncate().as_dvec3())
                        .sum::<DVec3>()
                };
                let mut errors: Vec<f64> = errors.iter().map(|error| error.x.into()).collect();
                errors.sort_by(f64::total_cmp);
                let force_error = self
                    .tree
                    .is_some()
                    .then(|| [errors[errors.len() / 2], errors[errors.len() * 99 / 100]]);
                let found = Conservation {
                    time: *time,
                    energy: sum(0).element_sum(),
                    angular_momentum: sum(1),
                    force_error,
                };
                self.measuring = Measuring::Idle;
                return Ok(Some(found));
            }
            _ => {}
        }
        Ok(None)
    }
}

fn plan_direct(
    planner: &mut Planner,
    entry: &str,
    count: u32,
    constants: StepConstants,
    buffers: &[(&str, &dyn Bind)],
) {
    let jobs = count.div_ceil(GROUP * BODIES_A_THREAD) * PARTS;
    let rounds = count.div_ceil(PARTS * span(count));
    let work_a_job = f64::from(count) / f64::from(jobs * rounds);
    let piece = (planner.piece / work_a_job).clamp(2.0, jobs.into()) as u32;
    for base in 0..rounds {
        for first in (0..jobs).step_by(piece as usize) {
            let end = jobs.min(first + piece);
            let op = planner.op(
                entry,
                0,
                (end - first) * GROUP,
                &StepConstants {
                    first,
                    end,
                    base,
                    ..constants
                },
                buffers,
            );
            planner.ops.push_back((
                op.independent(first > 0),
                work_a_job * f64::from(end - first),
            ));
        }
    }
}
