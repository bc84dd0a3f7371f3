//! What the user wrote. Only the user changes it.

mod state;
pub mod surprise;

pub use state::Document;
