//! From particles to a picture.
//! Every pass is a compute kernel, and the picture is a buffer of sRGB pixels.
//!
//! `draw_list.rs` puts a frame's passes in order. Each effect has a file of its own. Surfaces are
//! drawn by `lit/` in a scene that asks for its light, and by `basic/` in any other.

mod adaptation;
mod basic;
mod bloom;
mod camera;
mod collider_table;
mod coloring;
mod draw_list;
mod environment;
mod film;
mod frame;
mod glow;
mod layer;
mod lazy;
mod lens;
mod lit;
pub mod palette;
mod preview;
mod shot;
mod solids;
mod tone_map;
mod trails;
mod view;

pub use bloom::Bloom;
pub use camera::Camera;
pub use draw_list::{DRAWING_PASSES, PER_PIXEL_PASSES, Renderer};
pub use environment::Environment;
pub use film::LightPyramid;
pub use layer::Style;
pub use preview::Preview;
pub use shot::{Framing, Shot};
