//! What the panel asks the window to do.

use std::path::PathBuf;

use glam::UVec2;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Step,
    RequestStatistics,
    File(FileOperation, PathBuf),
    /// Opens the system's file dialog.
    Browse(FileOperation),
    QuickSave,
    QuickLoad,
    StopRecording,
    ToggleFullscreen,
    FullscreenOnMonitor(usize),
    LeaveFullscreen,
    ToggleTour,
    MeasureCopyRate,
    CompareQueues,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileOperation {
    Open,
    Save,
    /// The scene, with copies of its files beside it.
    SaveWithAssets,
    /// Particles or a snapshot.
    Export,
    Screenshot(ScreenshotOptions),
    Record,
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenshotOptions {
    /// Without one, the window's.
    pub size: Option<UVec2>,
    pub with_panel: bool,
}
