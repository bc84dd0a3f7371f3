//! What plays a scene from outside: sound, MIDI and OSC. Nothing here uses Vulkan.
//!
//! Devices run on threads of their own, and leave their news in bounded inboxes. Once a frame the
//! [`Performer`] turns that news into a [`Drive`], which the engine lays over its copy of the scene.

mod drive;
mod holds;
mod inbox;
pub mod midi;
pub mod osc;
mod performer;
pub mod sound;
#[cfg(test)]
pub mod tests;

pub use drive::{Drive, HeldValue, LiveSignals};
pub use inbox::Waker;
pub use performer::{Command, CueChoice, Performer};
