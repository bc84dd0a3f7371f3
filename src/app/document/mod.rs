//! What the user wrote: the scene, its undo history, and a copy that survives a crash. Only the user changes it.

mod assets;
pub mod followers;
mod new_system;
mod new_whitewater;
pub mod parts;
mod recovery;
mod state;
mod surprise;
pub mod systems;
#[cfg(test)]
mod tests;
mod undo;

pub use assets::{Bundle, LoadedParticles, save_with_assets};
pub use new_system::{choose_liquid_method, give_needed_bounds, gravity};
pub use recovery::{Autosave, RecoveredScene, print_recovery_hint};
pub use state::Document;
pub use surprise::Surprises;
pub use undo::Version;
