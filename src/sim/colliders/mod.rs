//! Colliders that need more than a formula: meshes, and rigid bodies.

pub mod bodies;
pub mod body;
pub mod body_program;
pub mod body_report;
pub mod body_state;
mod body_steps;
pub mod body_warnings;
pub mod mesh;
mod mesh_features;
pub mod shape;
pub mod shown_bodies;
