//! Rigid bodies in the liquid's pressure solve. `bodies.wgsl` and `impacts.wgsl` in
//! `shaders/sim/solvers/flip/` have the method.

use anyhow::Result;
use glam::DVec3;

use crate::gpu::{Bindings, Buffer, Kernel, Op, Purpose, shader_struct};
use crate::scene::params::{Collider, Liquid};
use crate::scene::{Section, SystemView};
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Region;
use crate::sim::parts::pressure::{Directions, PRESSURE_PASS, PressureSolver};
use crate::sim::parts::tiles::{TILE_CELLS, TileBuffers, TileLayout};
use crate::sim::rounded::short_below;
use crate::sim::solver::SolverContext;

/// The preconditioner knows nothing of the bodies, so the solve takes more iterations among them.
const ITERATIONS: u32 = 8;

/// In spacings. The grid sees a thinner body as thicker than it is.
const MIN_THICKNESS: f64 = 3.0;

/// The low and the high words of a force and a torque.
type LoadSums = [u32; 12];
/// A byte for each of a cell's lower faces.
type FaceMasses = u32;

/// The extra bytes for each cell when there are bodies.
pub const CELL_BYTES: u64 = size_of::<FaceMasses>() as u64;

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
    weigh_faces: Kernel<()>,
    settle_impacts: Kernel<()>,
    load_sums: Buffer<LoadSums>,
    face_masses: Buffer<FaceMasses>,
}

impl BodyPasses {
    /// `capacity` is that of the pool of tiles.
    pub fn new(context: &SolverContext, capacity: u32) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        let sums = ITERATIONS as usize * *Section::Collider.count().end();
        let cells = capacity as usize * TILE_CELLS as usize;
        Ok(Self {
            find_hulls: module.kernel("find_hulls")?,
            sum_loads: module.kernel("sum_body_loads")?,
            add_response: module.kernel("add_body_response")?,
            push_bodies: module.kernel("push_bodies")?,
            weigh_faces: module.kernel("weigh_faces")?,
            settle_impacts: module.kernel("settle_impacts")?,
            load_sums: Buffer::new(gpu, "loads on bodies", Purpose::Solver, sums)?,
            face_masses: Buffer::new(gpu, "face masses", Purpose::Solver, cells)?,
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
            self.over_tiles(kernel, encoder, own, layout)
                .named(PRESSURE_PASS)
        };
        let mut ops = vec![
            once(&self.weigh_faces),
            once(&self.find_hulls),
            Op::fill(PRESSURE_PASS, &self.load_sums, 0).independent(true),
        ];
        ops.extend(pressure.solve(tiles, layout, ITERATIONS, Some(&in_iteration)));
        ops.push(once(&self.push_bodies));
        ops
    }

    /// The op that follows the extrapolation, when every face has its new velocity.
    pub fn settle_impacts(
        &self,
        encoder: &StepEncoder,
        own: &[&dyn Bindings],
        layout: &TileLayout,
    ) -> Op {
        self.over_tiles(&self.settle_impacts, encoder, own, layout)
    }

    fn over_tiles(
        &self,
        kernel: &Kernel<()>,
        encoder: &StepEncoder,
        own: &[&dyn Bindings],
        layout: &TileLayout,
    ) -> Op {
        let face_masses = ("face_masses", &self.face_masses);
        let kernel = encoder.bind(kernel, &[own, &[&face_masses]].concat());
        kernel.over_persistent_groups(layout.groups(0), &())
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
