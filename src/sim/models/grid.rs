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

/// `CROWD` in the shader.
const CROWD: u32 = 128;
const CELLS_A_PARTICLE: u32 = 2;
pub const SCRATCH_BYTES: u64 = 8 + 8 + 3 * 16 + 4 + 12 * CELLS_A_PARTICLE as u64;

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
        let (corner, extent) =
            scene.bounds().map_or((DVec3::ZERO, DVec3::splat(1e6 * reach)), |(min, max)| (min, max - min));
        // A margin of one cell keeps a box's particles off the seam, where the search is longer.
        let mut wanted = if wraps { (extent / reach).floor() } else { (extent / reach).ceil() + 2.0 }
            .clamp(DVec3::ONE, DVec3::splat(1e6));
        if scene.is_flat() {
            wanted.y = 1.0;
        }
        while wanted.element_product() > f64::from(most_cells(scene.count())) {
            let longest = wanted.max_position();
            wanted[longest] = (0.9 * wanted[longest]).floor();
        }
        let size = wanted.map(|cells| if cells < 3.0 { 1.0 } else { cells });
        let (corner, cell) = if wraps { (corner, extent / size) } else { (corner - reach, DVec3::splat(reach)) };
        Self { size: size.as_uvec3(), corner, cell, reach }
    }

    pub fn table(&self, origin: DVec3) -> Table<'static> {
        // Any corner serves open space, and one near the particles keeps their digits.
        let period = self.cell * self.size.as_dvec3();
        let record = vec![
            ("corner", ((self.corner - origin) % period).into()),
            ("reach", self.reach.into()),
            ("per_metre", self.cell.recip().into()),
            ("cells", self.size.element_product().into()),
            ("width", self.size.x.into()),
            ("height", self.size.y.into()),
            ("depth", self.size.z.into()),
        ];
        Table { name: "grid", records: vec![record] }
    }
}

pub struct Grid {
    scan: Scan,
    places: Buffer<[u32; 2]>,
    arrivals: Buffer<[u32; 2]>,
    near_positions: Buffer<Vec4>,
    near_velocities: Buffer<Vec4>,
    carried: Buffer<Word>,
    pressures: Buffer<f32>,
    attractions: Buffer<f32>,
}

impl Grid {
    pub fn new(gpu: &Arc<Gpu>, scene: &Scene) -> Result<Self> {
        let count = scene.count() as usize;
        Ok(Self {
            scan: Scan::new(gpu, most_cells(scene.count()) + 1)?,
            places: Buffer::new(gpu, "places", Purpose::Solver, count)?,
            arrivals: Buffer::new(gpu, "arrivals", Purpose::Solver, count)?,
            near_positions: Buffer::new(gpu, "near positions", Purpose::Solver, count)?,
            near_velocities: Buffer::new(gpu, "near velocities", Purpose::Solver, count)?,
            carried: Buffer::new(gpu, "carried", Purpose::Solver, count)?,
            pressures: Buffer::new(gpu, "pressures", Purpose::Solver, count)?,
            attractions: Buffer::new(gpu, "attractions", Purpose::Solver, life::MOST_SPECIES.pow(2))?,
        })
    }

    pub fn plan(&self, planner: &mut Planner, scene: &Scene, steps: u32) {
        let model = Model::of(scene);
        let buffers: &Bindings = &[
            ("cell_counts", &self.scan.counts),
            ("cell_admitted", &self.scan.admitted),
            ("cell_starts", &self.scan.starts),
            ("places", &self.places),
            ("arrivals", &self.arrivals),
            ("near_positions", &self.near_positions),
            ("near_velocities", &self.near_velocities),
            ("carried", &self.carried),
            ("pressures", &self.pressures),
            ("attractions", &self.attractions),
        ];
        // Each scan clears these, but a batch may have been dropped half way.
        planner.light(Op::fill("settings", &self.scan.counts, 0).independent(true));
        planner.light(Op::fill("settings", &self.scan.admitted, 0).independent(true));
        if model == Model::Life {
            let mut padded = [[0.0; life::MOST_SPECIES]; life::MOST_SPECIES];
            for (row, entries) in padded.iter_mut().zip(life::matrix(&scene[Section::Model])) {
                row.iter_mut().zip(entries).for_each(|(padded, entry)| *padded = entry as f32);
            }
            planner.light(Op::write("settings", &self.attractions, padded.as_flattened()).independent(true));
        }
        let cells = Cells::new(scene).size.element_product();
        let solving: &[&str] = if model == Model::Liquid { &["density", "solve"] } else { &["solve"] };
        for row in 0..steps {
            planner.each_particle("bin", 0, row, 0.0, 72, buffers);
            planner.each_particle("thin", 0, row, 0.0, 0, buffers);
            self.scan.ops(cells + 1, CROWD).into_iter().for_each(|op| planner.light(op));
            planner.each_particle("scatter", 0, row, 0.0, 20, buffers);
            planner.each_particle("gather", 0, row, 0.0, 96, buffers);
            solving
                .iter()
                .for_each(|entry| planner.each_particle(entry, 0, row, 1.0 / solving.len() as f64, 0, buffers));
        }
    }
}
