//! The event loop and the frame. Start at `main_window.rs`, which owns the other parts and runs them in order.

mod actions;
mod detail;
mod device;
mod event_loop;
mod exporter;
mod gui;
mod idle_inhibitor;
mod jobs;
mod launch;
mod live_devices;
mod live_session;
mod loading_window;
mod main_window;
mod output_window;
mod pacing;
mod queue_comparison;
mod recorder;
mod report;
mod requests;
mod screenshot;
mod tour;
mod tour_player;
mod warning_monitor;

pub use event_loop::run;
pub use launch::{Launch, OutputChoice};
pub use tour::Tour;
