//! What the panel asks the window to do.

use std::path::PathBuf;

use glam::UVec2;

use super::timeline::TimeAction;
use crate::scene::Address;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Step,
    Time(TimeAction),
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

impl Action {
    /// For those that can make a frame late, as the profiler names them.
    pub fn name_as_cause(&self) -> Option<&'static str> {
        match self {
            Self::File(FileOperation::Save | FileOperation::SaveWithAssets, _) => Some("save"),
            Self::File(FileOperation::Export, _) => Some("export"),
            Self::File(FileOperation::Screenshot(_), _) => Some("screenshot"),
            Self::File(FileOperation::Record, _) => Some("start of a recording"),
            Self::File(FileOperation::Trace, _) => Some("trace"),
            Self::QuickSave => Some("quick save"),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileOperation {
    Open,
    /// The file of the scene's collider of this index.
    ChooseMesh {
        collider: usize,
    },
    /// The path in one of a block's entries.
    ChooseFile {
        address: Address,
        entry: usize,
    },
    /// A picture of the sky.
    ChooseEnvironment,
    /// A song for the scene to react to.
    ChooseTrack,
    Save,
    /// The scene, with copies of its files beside it.
    SaveWithAssets,
    /// Particles or a snapshot.
    Export,
    Screenshot(ScreenshotOptions),
    Record,
    /// What was played, for `render` to repeat.
    SaveTake,
    /// The export dialog's destination.
    ChooseVideo,
    Trace,
}

impl FileOperation {
    pub fn writes(self) -> bool {
        !matches!(
            self,
            Self::Open
                | Self::ChooseMesh { .. }
                | Self::ChooseFile { .. }
                | Self::ChooseEnvironment
                | Self::ChooseTrack
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenshotOptions {
    /// Without one, the window's.
    pub size: Option<UVec2>,
    pub with_panel: bool,
}
