//! From particles to a picture.
//! Every pass is a compute kernel, and the picture is a buffer of sRGB pixels.
//!
//! `draw_list.rs` puts a frame's passes in order. Each effect has a file of its own.

mod bloom;
mod bodies;
mod camera;
mod colliders;
mod coloring;
mod draw_list;
mod film;
mod frame;
mod glow;
mod layer;
mod liquid;
pub mod palette;
mod shot;
mod solids;
mod tone_map;
mod trails;
mod view;

pub use bloom::Bloom;
pub use camera::Camera;
pub use draw_list::{DRAWING_PASSES, PER_PIXEL_PASSES, Renderer};
pub use film::LightPyramid;
pub use layer::Style;
pub use shot::{Framing, Shot};
