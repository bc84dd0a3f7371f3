//! The grains' kernels and buffers, and the order of their passes.
//!
//! A step is two dispatches, `link_cells` and `solve`. The sort and the Verlet lists only make it
//! faster, so when they are made changes no result. Nothing here outlasts a run of steps.

use anyhow::Result;
use glam::Vec4;

use super::hash_grid::{Grids, HashGrid, Sizes};
use crate::gpu::{BoundKernel, Buffer, Kernel, Op, Purpose, ShaderStruct, bindings, shader_struct};
use crate::particle::Uint4;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::parts::admission::{self, PlaceConstants};
use crate::sim::parts::neighbour_grid::SolveConstants;
use crate::sim::parts::scan::PrefixSum;
use crate::sim::solver::SolverContext;
use crate::sim::state::Slot;
use crate::wgsl;

/// The most steps that one set of Verlet lists serves.
const MAX_LIST_AGE: u32 = 32;
/// About how long they take to build, against a step.
const BUILD_WORK: f64 = 2.0;
/// A list is this many vectors of four slots. `verlet_lists.wgsl` has the same number.
const LIST_VECTORS: usize = 4;
const LIST_BYTES: u64 = (LIST_VECTORS * size_of::<Uint4>()) as u64;
/// `verlet_lists.wgsl` has the same number.
const DEAD_ENTRIES: u32 = 1024;
/// The spare state, the anchor, the link and the list of a grain, and up to two entries of the fine
/// table with seven words each, and one of the coarse table with two.
pub const SCRATCH_BYTES: u64 = 36 + 16 + 4 + LIST_BYTES + 2 * 28 + 8;

// The bytes that each streaming pass reads and writes for one grain.
const BEGIN_BYTES: u64 = 72;
const LINK_BYTES: u64 = 76;
const REORDER_BYTES: u64 = 80;

shader_struct! {
    struct BuildConstants {
        first: u32,
        end: u32,
    }
}

shader_struct! {
    struct LinkConstants {
        row: u32,
        round: u32,
    }
}

bindings! {
    struct SearchBuffers {
        cell_totals: Buffer<u32>,
        waiting_totals: Buffer<u32>,
        chain_heads: Buffer<u32>,
        finished_heads: Buffer<u32>,
        cell_marks: Buffer<u32>,
        links: Buffer<u32>,
        sort_counts: Buffer<u32>,
        sort_starts: Buffer<u32>,
        sort_ranks: Buffer<u32>,
        verlet_lists: Buffer<Uint4>,
        anchors: Buffer<Vec4>,
    }
}

bindings! {
    /// As `shaders/sim/solvers/grains/state.wgsl` declares them.
    struct StateBindings<'a> {
        current_positions: &'a Buffer<Uint4>,
        current_velocities: &'a Buffer<Uint4>,
        current_ids: &'a Buffer<u32>,
        next_positions: &'a Buffer<Uint4>,
        next_velocities: &'a Buffer<Uint4>,
        next_ids: &'a Buffer<u32>,
    }
}

/// One copy of all the grains.
#[derive(Clone)]
struct State {
    positions: Buffer<Uint4>,
    velocities: Buffer<Uint4>,
    ids: Buffer<u32>,
}

impl State {
    fn of(slot: &Slot) -> Self {
        let chunk = &slot.chunks[0];
        Self {
            positions: chunk.positions.clone(),
            velocities: chunk.velocities.clone(),
            ids: chunk.ids.clone().expect("particles that interact have ids"),
        }
    }
}

/// Dispatches move the positions and velocities between the back slot and a spare copy. These index
/// an array of the two.
const BACK: usize = 0;
const SPARE: usize = 1;

pub struct Passes {
    pub sizes: Sizes,
    count_for_sort: Kernel<()>,
    prefix_sum: PrefixSum,
    reorder: Kernel<()>,
    build_lists: Kernel<BuildConstants>,
    link_cells: Kernel<LinkConstants>,
    solve: Kernel<SolveConstants>,
    /// `None` when a newborn needs no room.
    place: Option<Kernel<PlaceConstants>>,
    buffers: SearchBuffers,
    spare: State,
    has_bodies: bool,
}

impl Passes {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        module.check::<HashGrid>("HashGrid")?;
        module.check::<Grids>("Grids")?;
        let count = context.count as usize;
        let max_listed = gpu.adapter.limits.binding_range / LIST_BYTES;
        let sizes = Sizes::new(context.count, max_listed.try_into().unwrap_or(u32::MAX));
        let entries = sizes.fine_entries as usize;
        let words = |name, len| Buffer::<u32>::new(gpu, name, Purpose::Solver, len);
        let vectors = |name, len| Buffer::<Uint4>::new(gpu, name, Purpose::Solver, len);

        let prefix_sum = PrefixSum::new(gpu, sizes.coarse_entries + DEAD_ENTRIES)?;
        let chain_heads = words("chain heads", 2 * entries)?;
        let links = words("links", count)?;
        let waiting_entries = if context.admits_births { entries } else { 1 };
        let buffers = SearchBuffers {
            cell_totals: words("cell totals", 2 * entries)?,
            waiting_totals: words("waiting totals", 2 * waiting_entries)?,
            finished_heads: chain_heads.clone(),
            chain_heads,
            cell_marks: words("cell marks", entries)?,
            sort_counts: prefix_sum.buffers.counts.clone(),
            sort_starts: prefix_sum.buffers.starts.clone(),
            // A sort comes between one search and the linking for the next.
            sort_ranks: links.clone(),
            links,
            verlet_lists: vectors("Verlet lists", LIST_VECTORS * sizes.listed_count as usize)?,
            anchors: Buffer::new(gpu, "anchors", Purpose::Solver, count)?,
        };
        let spare = State {
            positions: vectors("spare positions", count)?,
            velocities: vectors("spare velocities", count)?,
            ids: words("spare ids", count)?,
        };
        let build_place = || context.admits_births.then(|| module.kernel("place"));
        let (solve, place) =
            wgsl::compile_both(|| module.kernel("solve"), || build_place().transpose())?;
        Ok(Self {
            sizes,
            count_for_sort: module.kernel("count_for_sort")?,
            prefix_sum,
            reorder: module.kernel("reorder")?,
            build_lists: module.kernel("build_lists")?,
            link_cells: module.kernel("link_cells")?,
            solve,
            place,
            buffers,
            spare,
            has_bodies: context.has_bodies,
        })
    }

    pub fn record_steps(&self, encoder: &mut StepEncoder) {
        let states = self.states(encoder);
        let initial = State::of(match encoder.resumes {
            true => encoder.back,
            false => encoder.front,
        });
        self.clear_cells(encoder);
        let begin = self.bind(encoder, &self.solve, &initial, &states[SPARE]);
        let pass = ParticlePass {
            bytes: BEGIN_BYTES,
            ..ParticlePass::named("count cells")
        };
        dispatch_solve(encoder, &begin, pass, 0);

        let link_cells = self.bind_both_ways(encoder, &self.link_cells, &states);
        let solve = self.bind_both_ways(encoder, &self.solve, &states);
        let rows = encoder.row_count();
        let sort_count = rows.div_ceil(MAX_LIST_AGE);
        let list_age = rows.div_ceil(sort_count);
        let solve_work = f64::from(rows) / (f64::from(rows) + BUILD_WORK * f64::from(sort_count));
        let mut current = SPARE;
        for row in 0..rows {
            encoder.begin_row(row);
            let sorts = row.is_multiple_of(list_age);
            if sorts {
                let mut unsorted = states[current].clone();
                if row == 0 {
                    unsorted.ids = initial.ids.clone();
                }
                current = 1 - current;
                self.sort(
                    encoder,
                    &unsorted,
                    &states[current],
                    BUILD_WORK * solve_work,
                );
            }
            // The bodies' step comes between any two rows, after a barrier. Linking needs nothing
            // from it, so the two can run at once.
            let follows_bodies = self.has_bodies && !sorts;
            let link = self.link_op(
                encoder,
                &link_cells[current],
                LinkConstants { row, round: 0 },
            );
            encoder.push(link.independent(follows_bodies));
            let pass = ParticlePass {
                work: solve_work,
                ..ParticlePass::named("solve")
            };
            dispatch_solve(encoder, &solve[current], pass, row + 1);
            current = 1 - current;
        }
        leave_in_back(encoder, &states, current);
    }

    /// Takes some rounds of admission, in which no time passes.
    pub fn record_placement(&self, encoder: &mut StepEncoder, rounds: u32) {
        let Some(place) = &self.place else { return };
        let states = self.states(encoder);
        let link_cells = self.bind_both_ways(encoder, &self.link_cells, &states);
        let place = self.bind_both_ways(encoder, place, &states);
        self.clear_cells(encoder);
        let mut current = BACK;
        for round in 0..=rounds {
            admission::dispatch_round(encoder, &place[current], round, rounds);
            current = 1 - current;
            if round < rounds {
                let constants = LinkConstants { row: 0, round };
                encoder.push(self.link_op(encoder, &link_cells[current], constants));
            }
        }
        leave_in_back(encoder, &states, current);
    }

    /// Only a sort moves the ids, so both copies share the back slot's.
    fn states(&self, encoder: &StepEncoder) -> [State; 2] {
        let back = State::of(encoder.back);
        let spare = State {
            ids: back.ids.clone(),
            ..self.spare.clone()
        };
        [back, spare]
    }

    fn bind<C: ShaderStruct>(
        &self,
        encoder: &StepEncoder,
        kernel: &Kernel<C>,
        current: &State,
        next: &State,
    ) -> BoundKernel<C> {
        let state = StateBindings {
            current_positions: &current.positions,
            current_velocities: &current.velocities,
            current_ids: &current.ids,
            next_positions: &next.positions,
            next_velocities: &next.velocities,
            next_ids: &next.ids,
        };
        encoder.bind(kernel, &[&state, &self.buffers])
    }

    /// For each copy, the kernel that reads it and writes the other.
    fn bind_both_ways<C: ShaderStruct>(
        &self,
        encoder: &StepEncoder,
        kernel: &Kernel<C>,
        states: &[State; 2],
    ) -> [BoundKernel<C>; 2] {
        [BACK, SPARE].map(|read| self.bind(encoder, kernel, &states[read], &states[1 - read]))
    }

    /// Clears what a run's first search and first sort count into. Each clears for the next.
    fn clear_cells(&self, encoder: &mut StepEncoder) {
        const NAME: &str = "clear cells";
        let buffers = &self.buffers;
        encoder.push(Op::fill(NAME, &buffers.sort_counts, 0));
        for halves in [
            &buffers.cell_totals,
            &buffers.waiting_totals,
            &buffers.chain_heads,
        ] {
            let first_half = halves.len() as u32 / 2;
            encoder.push(Op::fill_start(NAME, halves, first_half, 0).independent(true));
        }
    }

    /// Puts the grains in cell order, and builds their lists. `work` is that of the lists.
    fn sort(&self, encoder: &mut StepEncoder, unsorted: &State, sorted: &State, work: f64) {
        let count = encoder.back.count();
        let reordered = State {
            ids: self.spare.ids.clone(),
            ..sorted.clone()
        };
        let op = |kernel, current, next| self.bind(encoder, kernel, current, next).over(count, &());
        let count_for_sort = op(&self.count_for_sort, unsorted, &reordered);
        let [reduce, scan] = self
            .prefix_sum
            .ops(self.sizes.coarse_entries + DEAD_ENTRIES);
        let reorder = op(&self.reorder, unsorted, &reordered);
        for op in [
            count_for_sort.named("count for sort"),
            reduce,
            scan,
            reorder.moving(REORDER_BYTES * u64::from(count)),
        ] {
            encoder.push(op);
        }
        let build_lists = self.bind(encoder, &self.build_lists, &reordered, sorted);
        let pass = ParticlePass {
            work,
            ..ParticlePass::named("build lists")
        };
        encoder.dispatch(&build_lists, pass, |slots| BuildConstants {
            first: slots.start,
            end: slots.end,
        });
    }

    fn link_op(
        &self,
        encoder: &StepEncoder,
        kernel: &BoundKernel<LinkConstants>,
        constants: LinkConstants,
    ) -> Op {
        kernel
            .over(self.sizes.fine_entries, &constants)
            .named("link cells")
            .moving(LINK_BYTES * u64::from(encoder.back.count()))
    }
}

/// Ends the step before `row`, and begins that row's.
fn dispatch_solve(
    encoder: &mut StepEncoder,
    solve: &BoundKernel<SolveConstants>,
    pass: ParticlePass,
    row: u32,
) {
    let forces = encoder.forces;
    encoder.dispatch(solve, pass, |slots| SolveConstants {
        first: slots.start,
        end: slots.end,
        row,
        _padding: 0,
        forces,
    });
}

fn leave_in_back(encoder: &mut StepEncoder, states: &[State; 2], current: usize) {
    const NAME: &str = "copy back";
    let [back, spare] = states;
    if current == SPARE {
        encoder.push(Op::copy(NAME, &spare.positions, &back.positions));
        encoder.push(Op::copy(NAME, &spare.velocities, &back.velocities).independent(true));
    }
}
