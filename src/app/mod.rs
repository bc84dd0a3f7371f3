//! The window, and everything that only a person at it needs. Imports point one way: `window → ui → document`.

mod document;
mod json_file;
mod ui;
mod window;

pub use window::{Launch, Tour, run};
