//! Colliders that need more than a formula.

pub mod mesh;
