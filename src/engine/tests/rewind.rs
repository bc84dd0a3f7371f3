//! Going back, and takes.
