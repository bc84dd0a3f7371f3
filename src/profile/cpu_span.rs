//! The names of the parts of a frame's CPU time that the verdict and the advice tell apart.

pub const WAIT_FOR_IMAGE: &str = "wait for an image";
pub const WAIT_FOR_COMPOSITOR: &str = "wait for the compositor";
pub const PRESENT: &str = "present";
pub const RUN_PANEL: &str = "ui";
pub const SUBMIT_PANEL: &str = "submit panel";
pub const LIVE_INPUTS: &str = "live inputs";
pub const RECORD_STEPS: &str = "record steps";
pub const SUBMIT_STEPS: &str = "submit steps";

/// They end when the window system says so.
pub const WINDOW_SYSTEM_WAITS: [&str; 3] = [WAIT_FOR_IMAGE, WAIT_FOR_COMPOSITOR, PRESENT];
pub const PANEL_WORK: [&str; 2] = [RUN_PANEL, SUBMIT_PANEL];
pub const STEP_WORK: [&str; 2] = [RECORD_STEPS, SUBMIT_STEPS];
