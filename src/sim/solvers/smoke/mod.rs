//! Smoke: incompressible air on a dense MAC grid, and particles that trace it.

mod grid;
mod step;

use anyhow::Result;

use self::grid::{AirGrid, Shape};
use self::step::{Kernels, Passes};
use crate::gpu::{Buffer, Purpose, Volume, bindings};
use crate::particle::Uint4;
use crate::scene::{SystemView, params};
use crate::shader_params;
use crate::sim::carrier::CarrierField;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::parts::pressure::{Channels, PressureSolver};
use crate::sim::parts::tiles::TileTable;
use crate::sim::properties::{Attribute, GridLayout, HEAT, Properties, StableStep, WorkgroupSize};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

const AIR: Attribute = Attribute {
    name: "air",
    wgsl_type: "vec4f",
    words: 4,
};
/// Four volumes, a solid, a claim, and the pressure solver's cells with their coarser levels.
const CELL_SCRATCH_BYTES: u64 = 4 * 8 + 16 + 4 + Channels::One.cell_bytes() * 4 / 3;
/// For one step on a modest GPU.
const CELL_MS: f64 = 2e-5;
const PARTICLE_MS: f64 = 2e-6;

bindings! {
    /// A volume has one name where it is sampled, and another where it is written.
    struct Scratch {
        faces: Volume,
        written_faces: Volume,
        centres: Volume,
        scratch: Volume,
        written_scratch: Volume,
        pushes: Volume,
        written_pushes: Volume,
        solids: Buffer<Uint4>,
        claims: Buffer<u32>,
    }
}

pub struct Smoke {
    shape: Shape,
    kernels: Kernels,
    scratch: Scratch,
    field: CarrierField,
    tiles: TileTable,
    pressure: PressureSolver,
    /// Whether a batch that gives the tiles their slots has been submitted.
    are_tiles_linked: bool,
}

impl Solver for Smoke {
    fn properties(system: SystemView, _: bool) -> Properties {
        let grid = GridLayout {
            size: Shape::of(system).nodes(),
            attributes: &[AIR],
        };
        let cells_a_particle = grid.cell_count() as f64 / f64::from(system.count());
        Properties {
            attributes: &[HEAT],
            grid: Some(grid),
            needs_box_bounds: Some("the `smoke` model"),
            carrier: Some(grid::carrier(system)),
            workgroup_size: WorkgroupSize::Fixed(128),
            cell_scratch_bytes: CELL_SCRATCH_BYTES,
            estimated_ms: PARTICLE_MS + CELL_MS * cells_a_particle,
            ..Default::default()
        }
    }

    fn stable_step(_: SystemView, _: &Load) -> StableStep {
        StableStep::Preferred(1.0 / 60.0)
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        let mut warnings = Vec::from_iter(conditions.about_ignored_masses());
        warnings.extend(grid::about_blocked_wind(conditions.system));
        warnings
    }

    fn new(context: &SolverContext) -> Result<Self> {
        let gpu = context.gpu;
        context.module.check::<AirGrid>("AirGrid")?;
        let layout = context.grid.expect("its properties have a grid");
        let shape = Shape::with_nodes(layout.size);
        let volume = |name, size| Volume::new(gpu, name, Purpose::Solver, size);
        let faces = volume("the air's faces", shape.nodes())?;
        let scratch = volume("the advected air", shape.nodes())?;
        let pushes = volume("the air's pushes", shape.cells)?;
        let field = CarrierField::dense(gpu, shape.cells, shape.is_flat)?;
        let nodes = layout.cell_count() as usize;
        let tiles = shape.tile_layout();
        let (kernels, pressure) = crate::wgsl::compile_both(
            || Kernels::new(context.module),
            || PressureSolver::new(gpu, shape.is_flat, Channels::One, tiles.capacity),
        )?;
        Ok(Self {
            shape,
            kernels,
            scratch: Scratch {
                written_faces: faces.clone(),
                faces,
                centres: field.atlas.clone(),
                written_scratch: scratch.clone(),
                scratch,
                written_pushes: pushes.clone(),
                pushes,
                solids: Buffer::new(gpu, "solids", Purpose::Solver, nodes)?,
                claims: Buffer::new(gpu, "claims", Purpose::Solver, nodes)?,
            },
            field,
            tiles: TileTable::new(gpu, shape.is_flat, tiles.table_length, tiles.capacity)?,
            pressure,
            are_tiles_linked: false,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let tiles = self.shape.tile_layout();
        encoder.add_model(|model, time| shader_params::Smoke::new(&params::Smoke::at(model, time)));
        encoder.add_uniform("grid", &AirGrid::of(encoder.system, &tiles));
        let passes = Passes::new(self, encoder);
        if !encoder.resumes {
            if !self.are_tiles_linked {
                for op in self.tiles.link_all(&tiles) {
                    encoder.push(op);
                }
            }
            passes.publish(encoder);
        }
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            passes.step(encoder, row);
        }
    }

    /// Every step ends by publishing it, for the smoke's own particles.
    fn carrier_field(&self) -> Option<&CarrierField> {
        Some(&self.field)
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.are_tiles_linked = true;
        Ok(None)
    }
}
