//! The window, and everything that only a person at it needs. Imports point one way: `window → ui → document`.

mod document;
mod json_file;
mod ui;
mod window;

pub use document::followers::{listen, set_track};
pub use window::{Launch, OutputChoice, Tour, run};
