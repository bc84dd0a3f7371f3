//! The uniform grid that grains, liquid, flocks and life share. `shaders/sim/grid.wgsl` has the method.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, UVec3, Vec4};

use super::{Model, life};
use crate::formats::Word;
use crate::gpu::{Bindings, Buffer, Gpu, Op, Purpose};
use crate::scene::{Scene, Section};
use crate::sim::batch::Planner;
use crate::sim::scan::Scan;
use crate::table::Table;

/// Entries past the last particle, for the searches that load ahead.
pub const PADDING: usize = 3;
const CELLS_A_PARTICLE: u32 = 2;
pub const SCRATCH_BYTES: u64 = 8 + 8 + 3 * 16 + 16 * CELLS_A_PARTICLE as u64;

fn most_cells(count: u32) -> u32 {
    count.saturating_mul(CELLS_A_PARTICLE).max(4096)
}

/// The grid's shape. Each axis has one cell, or at least three.
pub struct Cells {
    size: UVec3,
    corner: DVec3,
    /// At least `reach` on each axis that has several cells.
    cell: DVec3,
    reach: f64,
}

impl Cells {
    pub fn new(scene: &Scene) -> Self {
        let reach = Model::of(scene).reach(scene);
        let wraps = scene[Section::Bounds].kind.name == "wrap";
        let (corner, extent) = scene
            .bounds()
            .map_or((DVec3::ZERO, DVec3::splat(1e6 * reach)), |(min, max)| {
                (min, max - min)
            });
        // A margin of one cell keeps a box's particles off the seam, where the search is longer.
        let mut wanted = if wraps {
            (extent / reach).floor()
        } else {
            (extent / reach).ceil() + 2.0
        }
        .clamp(DVec3::ONE, DVec3::splat(1e6));
        if scene.is_flat() {
            wanted.y = 1.0;
        }
        let most = f64::from(most_cells(scene.count()));
        while wanted.element_product() > most {
            let (longest, shrink) = (
                wanted.max_position(),
                if wanted.element_product() > 8.0 * most {
                    0.5
                } else {
                    0.9
                },
            );
            wanted[longest] = (shrink * wanted[longest]).floor();
        }
        let size = wanted.map(|cells| if cells < 3.0 { 1.0 } else { cells });
        let (corner, cell) = if wraps {
            (corner, extent / size)
        } else {
            (corner - reach, DVec3::splat(reach))
        };
        Self {
            size: size.as_uvec3(),
            corner,
            cell,
            reach,
        }
    }

    pub fn table(&self, origin: DVec3) -> Table<'static> {
        // Any corner serves open space, and one near the particles keeps their digits.
        let period = self.cell * self.size.as_dvec3();
        let record = vec![
            ("corner", ((self.corner - origin) % period).into()),
            ("reach", self.reach.into()),
            ("per_metre", self.cell.recip().into()),
            ("cells", self.size.element_product().into()),
            ("tile", Scan::tile(self.size.element_product() + 1).into()),
            ("width", self.size.x.into()),
            ("height", self.size.y.into()),
            ("depth", self.size.z.into()),
        ];
        Table {
            name: "grid",
            records: vec![record],
        }
    }
}

pub struct Grid {
    scan: Scan,
    crowds: Buffer<u32>,
    list_heads: Buffer<u32>,
    links: Buffer<[u32; 2]>,
    places: Buffer<[u32; 2]>,
    near_positions: Buffer<Vec4>,
    near_velocities: Buffer<Vec4>,
    carried: Buffer<Word>,
    attractions: Buffer<f32>,
    /// A whole batch leaves the counts at zero. New buffers, and a batch that is dropped half way, do not.
    pub is_clear: bool,
}

impl Grid {
    pub fn new(gpu: &Arc<Gpu>, scene: &Scene) -> Result<Self> {
        let (count, cells) = (scene.count() as usize, most_cells(scene.count()) + 1);
        Ok(Self {
            scan: Scan::new(gpu, cells)?,
            crowds: Buffer::new(gpu, "crowds", Purpose::Solver, cells as usize)?,
            list_heads: Buffer::new(gpu, "list heads", Purpose::Solver, cells as usize)?,
            places: Buffer::new(gpu, "places", Purpose::Solver, count)?,
            links: Buffer::new(gpu, "links", Purpose::Solver, count)?,
            near_positions: Buffer::new(gpu, "near positions", Purpose::Solver, count + PADDING)?,
            near_velocities: Buffer::new(gpu, "near velocities", Purpose::Solver, count)?,
            carried: Buffer::new(gpu, "carried", Purpose::Solver, count)?,
            attractions: Buffer::new(
                gpu,
                "attractions",
                Purpose::Solver,
                life::MOST_SPECIES.pow(2),
            )?,
            is_clear: false,
        })
    }

    pub fn plan(&mut self, planner: &mut Planner, scene: &Scene, steps: u32) {
        let model = Model::of(scene);
        let buffers: &Bindings = &[
            ("cell_counts", &self.scan.counts),
            ("tile_sums", &self.scan.tile_sums),
            ("crowds", &self.crowds),
            ("list_heads", &self.list_heads),
            ("cell_starts", &self.scan.starts),
            ("places", &self.places),
            ("links", &self.links),
            ("near_positions", &self.near_positions),
            ("near_velocities", &self.near_velocities),
            ("carried", &self.carried),
            ("attractions", &self.attractions),
        ];
        if !std::mem::take(&mut self.is_clear) {
            for counts in [&self.crowds, &self.scan.counts, &self.scan.tile_sums] {
                planner.light(Op::fill("settings", counts, 0).independent(true));
            }
        }
        if model == Model::Life {
            let mut padded = [[0.0; life::MOST_SPECIES]; life::MOST_SPECIES];
            for (row, entries) in padded.iter_mut().zip(life::matrix(&scene[Section::Model])) {
                row.iter_mut()
                    .zip(entries)
                    .for_each(|(padded, entry)| *padded = entry as f32);
            }
            planner.light(
                Op::write("settings", &self.attractions, padded.as_flattened()).independent(true),
            );
        }
        let cells = Cells::new(scene).size.element_product();
        let solving = if model == Model::Liquid { 0.5 } else { 1.0 };
        planner.each_particle("solve", 0, 0, 0.0, 76, buffers);
        planner.rename_last_pass("bin");
        for row in 0..steps {
            planner.each_particle("link", 0, row, 0.0, 36, buffers);
            planner.light(self.scan.after_tile_sums(cells + 1));
            planner.each_particle("gather", 0, row, 0.0, 100, buffers);
            if model == Model::Liquid {
                planner.each_particle("density", 0, row, solving, 0, buffers);
            }
            planner.each_particle("solve", 0, row + 1, solving, 0, buffers);
        }
    }
}
