//! The files that a scene names. Their paths are relative to the file that holds the scene.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::block::{Block, Origin};
use super::declaration::Type;
use super::entry::Entry;
use super::params::{Audio, AudioSource};
use super::tree::Scene;
use crate::files::paths;

/// Starts a path that names a shape of our own, and so no file.
pub const BUILTIN_PREFIX: &str = "builtin:";

fn names_a_file(entry: &Entry) -> bool {
    let is_file = |path: &str| !path.is_empty() && !path.starts_with(BUILTIN_PREFIX);
    entry.param.ty == Type::File && is_file(entry.value.text())
}

impl Block {
    /// Takes another block's paths, for the keys that both have.
    pub fn copy_paths_from(&mut self, other: &Self) {
        for entry in &mut self.entries {
            if entry.param.ty == Type::File
                && let Some(theirs) = other.entry(&entry.param.name)
            {
                entry.value = theirs.value.clone();
            }
        }
    }
}

impl Scene {
    /// What its paths are relative to.
    pub fn folder(&self) -> PathBuf {
        paths::absolute(&self.folder.0)
    }

    pub fn set_folder(&mut self, folder: PathBuf) {
        self.folder = Origin(Arc::new(folder));
    }

    /// The file that one of its paths names, spelt alike whichever folder the scene is in.
    pub fn resolve(&self, written: &str) -> PathBuf {
        paths::with_real_folder(&self.join(written))
    }

    /// Its track. Resolving the path asks the file system, so this is not for every frame.
    pub fn track_file(&self) -> Option<PathBuf> {
        let audio = Audio::of(&self.audio);
        let has_track = audio.source == AudioSource::Track && !audio.path.is_empty();
        has_track.then(|| self.resolve(&audio.path))
    }

    fn join(&self, written: &str) -> PathBuf {
        let path = self.folder().join(written);
        // A scene that was written on Windows.
        if written.contains('\\') && !path.exists() {
            return self.folder().join(written.replace('\\', "/"));
        }
        path
    }

    /// Every file that it names, resolved, and each once.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.blocks().flat_map(|(_, block)| &block.entries);
        let mut files = Vec::new();
        for entry in entries.filter(|entry| names_a_file(entry)) {
            let file = self.resolve(entry.value.text());
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files
    }

    /// The scene as it must be written in `file`, to name the same files from there.
    pub fn moved_to(&self, file: &Path) -> Self {
        self.moved_with_copies(file, |_| None)
    }

    /// As [`Self::moved_to`], but naming a copy in place of each of [`Self::files`] that has one.
    pub fn moved_with_copies(
        &self,
        file: &Path,
        copy_of: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Self {
        let folder = paths::folder_of(file);
        let mut moved = self.with_paths(|written| match copy_of(&self.resolve(written)) {
            Some(copy) => paths::relative_to(&folder, &copy),
            None => self.path_from(&folder, written),
        });
        moved.set_folder(folder);
        moved
    }

    /// For text that is in no file, such as the clipboard's.
    pub fn with_absolute_paths(&self) -> Self {
        self.with_paths(|written| self.resolve(written))
    }

    /// Keeps the user's own way to the file, which may be through a link, where that still holds.
    fn path_from(&self, folder: &Path, written: &str) -> PathBuf {
        let goes_up = |path: &Path| path.components().any(|part| part == Component::ParentDir);
        let path = self.join(written);
        match path.strip_prefix(folder) {
            Ok(within) if folder == self.folder() || !goes_up(within) => within.to_owned(),
            _ => paths::relative_to(folder, &path),
        }
    }

    fn with_paths(&self, rewrite: impl Fn(&str) -> PathBuf) -> Self {
        let mut rewritten = self.clone();
        for (address, _) in self.blocks() {
            let block = rewritten.block_mut(address).expect("it is a copy");
            for entry in block.entries.iter_mut().filter(|entry| names_a_file(entry)) {
                let path = rewrite(entry.value.text());
                entry.value = paths::with_forward_slashes(&path).as_str().into();
            }
        }
        rewritten
    }
}
