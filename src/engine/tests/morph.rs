//! The morph force.
