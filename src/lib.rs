//! Empty on purpose: the program starts in `main.rs`.
//!
//! The tests turn on the `fault-injection` feature through a dev-dependency of this package on
//! itself, and Cargo warns of a dependency that has no library.
