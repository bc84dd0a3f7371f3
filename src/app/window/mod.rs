//! The event loop and the frame.

mod actions;
mod awake;
mod device;
mod event_loop;
mod experiment;
mod frame;
mod governor;
mod requests;
mod running;
mod screenshot;
mod tour;

pub use event_loop::{Launch, run};
pub use tour::Tour;
