//! What an export is to make.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use glam::UVec2;

use crate::files;

/// Pictures are numbered like this, in a folder of their own.
const PICTURE_NAMES: &str = "%05d.png";
const FIRST_PICTURE_NAME: &str = "00000.png";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Mp4,
    Webm,
    Gif,
    Pictures,
    TransparentPictures,
}

impl Format {
    pub const ALL: [Self; 5] = [
        Self::Mp4,
        Self::Webm,
        Self::Gif,
        Self::Pictures,
        Self::TransparentPictures,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mp4 => "MP4 video",
            Self::Webm => "WebM video",
            Self::Gif => "GIF",
            Self::Pictures => "PNG pictures",
            Self::TransparentPictures => "Transparent PNG pictures",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Mp4 => "mp4",
            Self::Webm => "webm",
            Self::Gif => "gif",
            Self::Pictures | Self::TransparentPictures => "png",
        }
    }

    pub fn is_video(self) -> bool {
        !matches!(self, Self::Pictures | Self::TransparentPictures)
    }

    pub fn named_by(path: &Path) -> Option<Self> {
        let extension = files::extension(path);
        Self::ALL
            .into_iter()
            .find(|format| format.extension() == extension)
    }

    /// A path as the dialog shows it for this format: a video's file, or the pictures' folder.
    pub fn shown(self, path: &Path) -> PathBuf {
        let mut path = path.to_owned();
        // Any other dot is part of the name.
        if Self::named_by(&path).is_some() {
            path.set_extension("");
        }
        if self.is_video() {
            path.add_extension(self.extension());
        }
        path
    }

    /// The same, as a frame writer takes it.
    pub fn destination(self, path: &Path) -> PathBuf {
        if self.is_video() {
            self.shown(path)
        } else {
            self.shown(path).join(PICTURE_NAMES)
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub path: PathBuf,
    pub size: UVec2,
    pub is_transparent: bool,
    pub fps: f64,
    /// Simulated seconds in one of the film's.
    pub speed: f64,
    /// The simulated time at which the run's warm-up ends.
    pub start_time: f64,
    pub times: Range<f64>,
    /// Whether it repeats what was played, or runs the scene as it is now.
    pub is_of_take: bool,
}

impl Request {
    /// Numbered from the start of the run, at the rate that the file allows.
    pub fn frames(&self, fps: f64) -> RangeInclusive<u64> {
        let number = |time: f64| ((time - self.start_time) * fps / self.speed).round() as u64;
        let first = number(self.times.start) + 1;
        first..=number(self.times.end).max(first)
    }

    /// The folder, if it makes pictures.
    pub fn folder(&self) -> Option<&Path> {
        self.path
            .parent()
            .filter(|_| self.path.ends_with(PICTURE_NAMES))
    }

    pub fn first_file(&self) -> PathBuf {
        match self.folder() {
            Some(folder) => folder.join(FIRST_PICTURE_NAME),
            None => self.path.clone(),
        }
    }
}
