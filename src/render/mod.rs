//! From particles to a picture. Every pass is a compute kernel, and the picture is a buffer of sRGB pixels.
//!
//! A frame is one chain: colouring, stage, then glow or solids, resolve, bloom and the tone map.

mod camera;
mod coloring;
mod glow;
pub mod palette;
mod post;
mod solids;
mod view;

use std::sync::Arc;

use anyhow::Result;
pub use camera::Camera;
use coloring::Coloring;
use glow::Glow;
pub use post::Post;
use solids::Solids;
use view::View;
pub use view::{Framing, Shot, Style};

use crate::gpu::{Bind, Bindings, Buffer, Gpu, Kernel, Module, Op, Purpose, shader_struct};
use crate::scene::Section;

shader_struct! {
    /// For the kernels that run over particles. Each says what it makes of the last four.
    #[derive(Default)]
    struct DrawConstants { base: u32, count: u32, first: u32, second: u32, amount: f32, interval: f32 }
}

/// A render module, with the sizes that shaders share with the host.
fn module(gpu: &Arc<Gpu>, group: u32, source: &str) -> Result<Module> {
    let sizes = [
        ("TRAIL_POINTS", glow::TRAIL_POINTS),
        ("CROWDING_CELLS", coloring::CROWDING_CELLS),
        ("SHADOW_SIZE", solids::SHADOW_SIZE),
    ];
    let sizes = sizes
        .map(|(name, size)| format!("const {name} = {size}u;\n"))
        .concat();
    let module = Module::new(gpu, group, &(sizes + source))?;
    module.check::<View>("View")?;
    Ok(module)
}

/// The ops of one frame as they are gathered, and what all its passes may bind.
struct Frame<'a> {
    shot: &'a Shot<'a>,
    view: View,
    common: &'a Bindings<'a>,
    /// The part of the way that adapting values move in this frame. 1 when they start afresh.
    adaptation: f32,
    ops: Vec<Op>,
}

impl Frame<'_> {
    fn bindings<'a>(&'a self, chunk: usize, own: &Bindings<'a>) -> Vec<(&'a str, &'a dyn Bind)> {
        [
            own,
            &self
                .shot
                .shown
                .slot
                .bindings(chunk, ["positions", "velocities", "ids"]),
            self.common,
        ]
        .concat()
    }

    /// Runs `1 << lanes` threads for each particle.
    fn each_particle(
        &mut self,
        name: &'static str,
        kernel: &Kernel<DrawConstants>,
        constants: DrawConstants,
        lanes: u32,
        own: &Bindings,
    ) {
        for (index, chunk) in self.shot.shown.slot.chunks.iter().enumerate() {
            let constants = DrawConstants {
                base: chunk.base,
                count: chunk.len(),
                ..constants
            };
            let op = kernel.over(chunk.len() << lanes, &constants, &self.bindings(index, own));
            self.ops.push(
                op.named(name)
                    .moving(self.shot.shown.slot.storage.bytes() * u64::from(chunk.len()))
                    .independent(index > 0),
            );
        }
    }

    fn each_pixel<C: crate::gpu::ShaderStruct>(
        &mut self,
        kernel: &Kernel<C>,
        constants: &C,
        own: &Bindings,
    ) {
        self.ops
            .push(kernel.over_pixels(self.view.size, constants, &self.bindings(0, own)));
    }
}

/// The values that adapt over time belong to one run of one look.
#[derive(PartialEq)]
struct Run {
    generation: u64,
    color_by: u32,
    automatic: [bool; 2],
}

pub struct Renderer {
    view: Buffer<View>,
    coloring: Coloring,
    glow: Glow,
    solids: Solids,
    pub post: Post,
    last: Option<(Run, f64)>,
}

impl Renderer {
    /// In simulated seconds.
    const ADAPTATION_TIME: f64 = 0.6;

    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let view = Buffer::new(gpu, "view", Purpose::Other, 1)?;
        Ok(Self {
            view,
            coloring: Coloring::new(gpu)?,
            glow: Glow::new(gpu)?,
            solids: Solids::new(gpu)?,
            post: Post::new(gpu)?,
            last: None,
        })
    }

    /// Builds now the kernels that would otherwise wait for the first scene to need them.
    pub fn warm_up(&mut self) -> Result<()> {
        self.solids.kernels().map(drop)
    }

    /// The ops that draw a shot into `picture`, for the graphics queue. Without a picture they only keep
    /// trails and the colour range up to date, which is all that a frame nobody sees must do.
    pub fn draw(&mut self, shot: &Shot, picture: Option<&Buffer<u32>>) -> Result<Vec<Op>> {
        let (view, film_unit) = shot.view();
        let look = &shot.scene[Section::Look];
        let run = Run {
            generation: shot.shown.generation,
            color_by: view.color_by,
            automatic: [look.flag("auto_range"), look.flag("auto_exposure")],
        };
        let adaptation = match &self.last {
            Some((last, time)) if *last == run => {
                1.0 - (-(shot.time() - time).max(0.0) / Self::ADAPTATION_TIME).exp()
            }
            _ => 1.0,
        };
        // Everything that can fail comes first, so that a failed frame leaves no half-recorded history.
        self.post.resize(view.size)?;
        self.glow.prepare(shot)?;
        self.solids.prepare(shot)?;
        self.last = Some((run, shot.time()));

        let common: &Bindings = &[
            ("view", &self.view),
            ("color_range", &self.coloring.range),
            ("crowding", &self.coloring.crowding),
        ];
        let mut frame = Frame {
            shot,
            view,
            common,
            adaptation: adaptation as f32,
            ops: vec![Op::write("view", &self.view, &[view])],
        };
        self.coloring.update(&mut frame);
        self.glow.record_trails(&mut frame);
        let Some(picture) = picture else {
            return Ok(frame.ops);
        };

        self.post.clear_new_film(&mut frame.ops);
        let style = Style::of(shot.scene);
        self.solids.draw_stage(&mut frame);
        if matches!(style, Style::Glow | Style::Liquid) {
            self.glow
                .splat(&mut frame, self.post.film(), self.solids.depths());
            self.post.resolve_coarse_levels(&mut frame, film_unit);
        }
        let backdrop = self
            .solids
            .draw_particles(&mut frame, self.post.half_size_light());
        self.post.finish(&mut frame, film_unit, backdrop, picture);
        Ok(frame.ops)
    }

    /// The ends of the palette: speeds, or the logarithms of densities.
    pub fn color_range(&self) -> &Buffer<glam::Vec4> {
        &self.coloring.range
    }
}
