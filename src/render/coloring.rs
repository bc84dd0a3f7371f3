//! The density grid and the automatic range behind colouring by speed or density.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::view::CROWDING_SAMPLE;
use super::{DrawConstants, Frame};
use crate::gpu::{Buffer, Gpu, Kernel, Op, Purpose};

pub const CROWDING_CELLS: u32 = 1 << 19;

pub struct Coloring {
    pub range: Buffer<Vec4>,
    pub crowding: Buffer<u32>,
    count_crowding: Kernel<DrawConstants>,
    fit_range: Kernel<DrawConstants>,
}

impl Coloring {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let module = super::module(gpu, 512, "#include render/coloring")?;
        Ok(Self {
            range: Buffer::new(gpu, "colour range", Purpose::Other, 1)?,
            crowding: Buffer::new(gpu, "density grid", Purpose::Other, CROWDING_CELLS as usize)?,
            count_crowding: module.kernel("count_crowding")?,
            fit_range: module.kernel("fit_color_range")?,
        })
    }

    pub(super) fn update(&self, frame: &mut Frame) {
        let look = frame.shot.look();
        let mut ends = Vec4::new(look.float("low"), look.float("high"), 0.0, 0.0);
        match look.choice("color") {
            "speed" => {}
            "density" => {
                frame.ops.push(Op::fill("density grid", &self.crowding, 0));
                let constants = DrawConstants {
                    second: CROWDING_SAMPLE,
                    ..Default::default()
                };
                frame.each_particle(
                    "density grid",
                    &self.count_crowding,
                    constants,
                    0,
                    &[("crowding_counts", &self.crowding)],
                );
                ends = ends.map(|density| density.max(1e-3).log2());
            }
            _ => return,
        }
        let op = if look.flag("auto_range") {
            let constants = DrawConstants {
                count: frame.shot.shown.slot.chunks[0].len(),
                amount: frame.adaptation,
                ..Default::default()
            };
            self.fit_range.over(1, &constants, &frame.bindings(0, &[]))
        } else {
            Op::write("", &self.range, &[ends])
        };
        frame.ops.push(op.named("colour range"));
    }
}
