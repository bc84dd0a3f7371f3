//! The user's settings, which outlast a run.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::app::json_file;
use crate::files;

const FILE_NAME: &str = "settings.json";
const MAX_RECENT_FILES: usize = 10;
const MIN_UI_SCALE: f32 = 0.5;
const MAX_UI_SCALE: f32 = 3.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub recent: Vec<PathBuf>,
    pub ui_scale: f32,
    pub handles: bool,
    /// Whether a picture that is opened keeps its plain ground.
    pub keep_ground: bool,
    pub profiler: ProfilerSize,
}

/// In points. A size that the user has not dragged is `None`, and follows the window's.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProfilerSize {
    pub height: Option<f32>,
    pub table_width: Option<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            ui_scale: 1.0,
            handles: true,
            keep_ground: false,
            profiler: ProfilerSize::default(),
        }
    }
}

impl Settings {
    pub fn load() -> Self {
        let stored = files::data_path(FILE_NAME).and_then(|path| json_file::read(&path));
        let mut settings: Self = stored.unwrap_or_default();
        settings.ui_scale = settings.ui_scale.clamp(MIN_UI_SCALE, MAX_UI_SCALE);
        settings
    }

    pub fn save(&self) {
        if *self != Self::load()
            && let Some(path) = files::data_path(FILE_NAME)
        {
            json_file::write(&path, self);
        }
    }

    pub fn note_recent(&mut self, path: &Path) {
        let path = std::path::absolute(path).unwrap_or(path.to_owned());
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT_FILES);
    }
}
