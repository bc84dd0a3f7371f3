//! Rigid bodies in the liquid's pressure solve. `shaders/sim/solvers/flip/bodies.wgsl` has the method.

use anyhow::Result;
use glam::DVec3;

use crate::gpu::{Bindings, Buffer, Kernel, Op, Purpose, shader_struct};
use crate::scene::params::{Collider, Liquid};
use crate::scene::{Section, SystemView};
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Region;
use crate::sim::parts::pressure::{Directions, PRESSURE_PASS, PressureSolver};
use crate::sim::parts::tiles::{TileBuffers, TileLayout};
use crate::sim::rounded::short_below;
use crate::sim::solver::SolverContext;

/// The preconditioner knows nothing of the bodies, so the solve takes more iterations among them.
const ITERATIONS: u32 = 8;

/// In spacings. The grid sees a thinner body as thicker than it is.
const MIN_THICKNESS: f64 = 3.0;

/// The low and the high words of a force and a torque.
type LoadSums = [u32; 12];

shader_struct! {
    struct CouplingConstants {
        iteration: u32,
    }
}

pub struct BodyPasses {
    find_hulls: Kernel<()>,
    sum_loads: Kernel<CouplingConstants>,
    add_response: Kernel<CouplingConstants>,
    push_bodies: Kernel<()>,
    load_sums: Buffer<LoadSums>,
}

impl BodyPasses {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        let sums = ITERATIONS as usize * *Section::Collider.count().end();
        Ok(Self {
            find_hulls: module.kernel("find_hulls")?,
            sum_loads: module.kernel("sum_body_loads")?,
            add_response: module.kernel("add_body_response")?,
            push_bodies: module.kernel("push_bodies")?,
            load_sums: Buffer::new(gpu, "loads on bodies", Purpose::Solver, sums)?,
        })
    }

    /// The ops that solve for the pressure, and give the bodies its impulse. `own` are all the
    /// liquid's buffers.
    pub fn solve_and_push(
        &self,
        encoder: &StepEncoder,
        own: &[&dyn Bindings],
        layout: &TileLayout,
        tiles: &TileBuffers,
        pressure: &PressureSolver,
    ) -> Vec<Op> {
        let groups = layout.groups(0);
        let load_sums = ("load_sums", &self.load_sums);
        let in_iteration = |iteration, directions: &Directions| {
            let sets = [own, &[&load_sums, directions]].concat();
            let dispatch = |kernel| {
                let kernel = encoder.bind(kernel, &sets);
                kernel.over_persistent_groups(groups, &CouplingConstants { iteration })
            };
            vec![dispatch(&self.sum_loads), dispatch(&self.add_response)]
        };
        let once = |kernel| {
            let kernel = encoder.bind(kernel, own);
            kernel
                .over_persistent_groups(groups, &())
                .named(PRESSURE_PASS)
        };
        let mut ops = vec![
            once(&self.find_hulls),
            Op::fill(PRESSURE_PASS, &self.load_sums, 0).independent(true),
        ];
        ops.extend(pressure.solve(tiles, layout, ITERATIONS, Some(&in_iteration)));
        ops.push(once(&self.push_bodies));
        ops
    }
}

pub fn about_thin_bodies(system: SystemView) -> Vec<String> {
    let spacing = system.model.get(Liquid::SPACING);
    let mut warnings = Vec::new();
    for body in system
        .colliders()
        .filter(|collider| collider.get(Collider::DENSITY) > 0.0)
    {
        let region = Region::of_collider(body, None);
        let mut size = region.size;
        if system.is_flat() {
            size[region.alignment(DVec3::Y).max_position()] = f64::INFINITY;
        }
        if size.min_element() < 0.999 * MIN_THICKNESS * spacing {
            warnings.push(format!(
                "the body \"{}\" is too thin for the liquid's grid, so it floats too high; \
                 set model.spacing = {} or less",
                body.title(),
                short_below(size.min_element() / MIN_THICKNESS)
            ));
        }
    }
    warnings
}
