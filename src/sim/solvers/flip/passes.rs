//! The order of the liquid's passes.

use super::grid::LiquidGrid;
use super::resources::{
    AdvectConstants, GridConstants, Resources, SortConstants, ViscosityConstants,
};
use super::stability;
use crate::gpu::{BoundKernel, Kernel, Op};
use crate::scene::params::Liquid;
use crate::shader_params;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::parts::admission;
use crate::sim::parts::tiles::TileLayout;

/// They leave about a ten-thousandth of the pressure's error.
const PRESSURE_ITERATIONS: u32 = 5;
/// A bin's work varies, so the transfers take more workgroups than the passes over cells do.
const MAX_TRANSFER_GROUPS: u32 = 16_384;

// The share of a step's time that each of the long passes takes.
const ADVECT_WORK: f64 = 0.15;
const TRANSFER_WORK: f64 = 0.15;
const PRESSURE_WORK: f64 = 0.55;
/// What `advect` reads and writes for one particle.
const ADVECT_BYTES: u64 = 84;

const SORT_PASS: &str = "sort into tiles";
const PROJECT_PASS: &str = "apply pressure";

/// The kernels, bound for one run of steps.
pub struct Passes<'a> {
    resources: &'a Resources,
    layout: TileLayout,
    has_colliders: bool,
    measure_bins: BoundKernel<GridConstants>,
    choose_tiles: BoundKernel<GridConstants>,
    link_tiles: Vec<Op>,
    check_tiles: BoundKernel<GridConstants>,
    sort_slots: BoundKernel<SortConstants>,
    clear_sums: BoundKernel<GridConstants>,
    sample_solids: BoundKernel<GridConstants>,
    particles_to_grid: BoundKernel<GridConstants>,
    measure_cells: BoundKernel<GridConstants>,
}

impl<'a> Passes<'a> {
    pub fn new(resources: &'a Resources, encoder: &mut StepEncoder) -> Self {
        let grid = LiquidGrid::of(encoder, resources.capacity);
        encoder.add_uniform("grid", &grid);
        let max_viscosity = stability::max_viscosity(&encoder.system.model, encoder.dt);
        encoder.add_model(|model, time| {
            let liquid = Liquid::at(model, time);
            shader_params::Liquid {
                viscosity: liquid.viscosity.min(max_viscosity) as f32,
                ..shader_params::Liquid::new(&liquid)
            }
        });
        let kernels = &resources.kernels;
        let own = resources.bindings();
        Self {
            resources,
            layout: grid.table,
            has_colliders: encoder.system.colliders().next().is_some(),
            measure_bins: encoder.bind(&kernels.measure_bins, &own),
            choose_tiles: encoder.bind(&kernels.choose_tiles, &own),
            link_tiles: resources.table.link(&grid.table),
            check_tiles: encoder.bind(&kernels.check_tiles, &own),
            sort_slots: encoder.bind(&kernels.sort_slots, &own),
            clear_sums: encoder.bind(&kernels.clear_sums, &own),
            sample_solids: encoder.bind(&kernels.sample_solids, &own),
            particles_to_grid: encoder.bind(&kernels.particles_to_grid, &own),
            measure_cells: encoder.bind(&kernels.measure_cells, &own),
        }
    }

    pub fn clear_counters(&self, encoder: &mut StepEncoder) {
        let buffers = &self.resources.buffers;
        encoder.push(Op::fill(SORT_PASS, &buffers.bin_counters, 0));
        encoder.push(Op::fill(SORT_PASS, &buffers.bin_totals, 0).independent(true));
        encoder.push(
            self.resources
                .table
                .clear()
                .named(SORT_PASS)
                .independent(true),
        );
    }

    /// `has_order` says that the last batch's order of the slots is still there.
    pub fn take_steps(&self, encoder: &mut StepEncoder, has_order: bool) {
        let Resources {
            kernels,
            table,
            pressure,
            ..
        } = self.resources;
        let own = self.resources.bindings();
        let front_affine = (
            "front_affine",
            &encoder.front.chunks[0].attributes[0].buffer,
        );
        let advect = encoder.bind(&kernels.advect, &[&own[..], &[&front_affine]].concat());
        let diffuse = self.bind_diffusion(encoder, &kernels.diffuse);
        let build_system = encoder.bind(&kernels.build_system, &own);
        let coupling = self.resources.coupling.as_ref();
        let settle_impacts =
            coupling.map(|bodies| bodies.settle_impacts(encoder, &own, &self.layout));
        let solve = match coupling {
            Some(coupling) => {
                coupling.solve_and_push(encoder, &own, &self.layout, &table.buffers, pressure)
            }
            None => pressure.solve(&table.buffers, &self.layout, PRESSURE_ITERATIONS, None),
        };
        let project = encoder.bind(&kernels.project, &own);
        let extrapolate = encoder.bind(&kernels.extrapolate, &own);
        let grid_to_particles = encoder.bind(&kernels.grid_to_particles, &own);
        let count = f64::from(encoder.system.count());

        encoder.begin_row(0);
        dispatch_advect(encoder, &advect, 0, has_order);
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            self.fill_grid(encoder, row);
            self.diffuse(encoder, &diffuse, row);
            encoder.push(self.over_tiles(&build_system, row).named("set up pressure"));
            for op in &solve {
                encoder.push_work(op.clone(), PRESSURE_WORK * count / solve.len() as f64);
            }
            encoder.push(self.over_tiles(&project, row).named(PROJECT_PASS));
            encoder.push(self.over_tiles(&extrapolate, row).named(PROJECT_PASS));
            if let Some(op) = &settle_impacts {
                encoder.push(op.clone().named(PROJECT_PASS));
            }
            let gather = self.over_bins(&grid_to_particles, 1, row);
            encoder.push_work(gather.named("grid to particles"), TRANSFER_WORK * count);
            dispatch_advect(encoder, &advect, row + 1, has_order);
        }
    }

    /// Takes some rounds of admission, in which no time passes.
    pub fn place(&self, encoder: &mut StepEncoder, rounds: u32) {
        let Some(placement) = &self.resources.placement else {
            return;
        };
        let own = self.resources.bindings();
        let place = encoder.bind(&placement.place, &own);
        let offer_places = encoder.bind(&placement.offer_places, &own);
        for round in 0..=rounds {
            if round > 0 {
                self.fill_grid(encoder, 0);
                encoder.push(self.over_bins(&offer_places, 1, 0).named("place"));
            }
            admission::dispatch_round(encoder, &place, round, rounds);
        }
    }

    /// From the counted particles to each cell's velocity and fill.
    fn fill_grid(&self, encoder: &mut StepEncoder, row: u32) {
        // There is one more bin than there are tiles, and `check_tiles` needs a whole workgroup.
        let over_table = |kernel: &BoundKernel<GridConstants>| {
            let op = kernel.over(self.layout.finest_tiles() + 1, &GridConstants { row });
            op.named(SORT_PASS)
        };
        encoder.push(over_table(&self.measure_bins));
        encoder.push(over_table(&self.choose_tiles));
        for op in &self.link_tiles {
            encoder.push(op.clone().named(SORT_PASS));
        }
        let sort = ParticlePass::named(SORT_PASS);
        encoder.dispatch(&self.sort_slots, sort, |slots| SortConstants {
            first: slots.start,
            end: slots.end,
        });
        encoder.push(over_table(&self.check_tiles).independent(true));
        let clear_sums = self.over_tiles(&self.clear_sums, row);
        encoder.push(clear_sums.named(SORT_PASS).independent(true));
        if self.has_colliders {
            let sample = self.over_tiles(&self.sample_solids, row);
            encoder.push(sample.named("sample solids").independent(true));
        }
        let scatter = self.over_bins(&self.particles_to_grid, 2, row);
        let work = TRANSFER_WORK * f64::from(encoder.system.count());
        encoder.push_work(scatter.named("particles to grid"), work);
        encoder.push(
            self.over_tiles(&self.measure_cells, row)
                .named("set up pressure"),
        );
    }

    /// From `cells` to `diffused_cells`, and back.
    fn bind_diffusion(
        &self,
        encoder: &StepEncoder,
        kernel: &Kernel<ViscosityConstants>,
    ) -> [BoundKernel<ViscosityConstants>; 2] {
        let own = self.resources.bindings();
        let buffers = &self.resources.buffers;
        let swapped = vec![
            ("cells", &buffers.diffused_cells),
            ("diffused_cells", &buffers.cells),
        ];
        [
            encoder.bind(kernel, &own),
            encoder.bind(kernel, &[&[&swapped as _], &own[..]].concat()),
        ]
    }

    fn diffuse(
        &self,
        encoder: &mut StepEncoder,
        kernels: &[BoundKernel<ViscosityConstants>; 2],
        row: u32,
    ) {
        let substeps = stability::viscous_substeps(&encoder.system.model, encoder.dt);
        let constants = ViscosityConstants {
            row,
            share: 1.0 / substeps as f32,
        };
        for kernel in kernels.iter().cycle().take(substeps as usize) {
            let op = kernel.over_persistent_groups(self.layout.groups(0), &constants);
            encoder.push(op.named("viscosity"));
        }
    }

    fn over_tiles(&self, kernel: &BoundKernel<GridConstants>, row: u32) -> Op {
        kernel.over_persistent_groups(self.layout.groups(0), &GridConstants { row })
    }

    fn over_bins(&self, kernel: &BoundKernel<GridConstants>, groups_a_bin: u32, row: u32) -> Op {
        let bins = self.layout.finest_tiles().min(self.layout.capacity);
        let groups = (groups_a_bin * bins).min(MAX_TRANSFER_GROUPS);
        kernel.over_persistent_groups(groups, &GridConstants { row })
    }
}

/// Ends the step before `row`, and begins that one.
fn dispatch_advect(
    encoder: &mut StepEncoder,
    advect: &BoundKernel<AdvectConstants>,
    row: u32,
    has_order: bool,
) {
    let pass = ParticlePass {
        work: if row > 0 { ADVECT_WORK } else { 0.0 },
        bytes: ADVECT_BYTES,
        ..ParticlePass::named("advect")
    };
    let forces = encoder.forces;
    encoder.dispatch(advect, pass, |slots| AdvectConstants {
        first: slots.start,
        end: slots.end,
        row,
        has_order: has_order.into(),
        forces,
    });
}
