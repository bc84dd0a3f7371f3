//! The timeline and the export dialog.
