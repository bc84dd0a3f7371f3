//! Absolute and relative paths. The files and their folders need not exist.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// An empty path is the current folder.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

/// The folder that a file is in, as an absolute path.
pub fn folder_of(file: &Path) -> PathBuf {
    let mut path = absolute(file);
    path.pop();
    path
}

/// The absolute path with no `..`, and with links followed as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    let mut exists = true;
    for component in absolute(path).components() {
        match component {
            Component::ParentDir => {
                real.pop();
            }
            Component::Normal(name) if exists => {
                real.push(name);
                match dunce::canonicalize(&real) {
                    Ok(followed) => real = followed,
                    Err(_) => exists = false,
                }
            }
            other => real.push(other),
        }
    }
    real
}

/// As [`real`], but a file that is itself a link keeps its name.
pub fn with_real_folder(file: &Path) -> PathBuf {
    match file.file_name() {
        Some(name) => real(&folder_of(file)).join(name),
        None => real(file),
    }
}

/// The way from a folder to a file. It is absolute only if they are on different drives.
pub fn relative_to(folder: &Path, file: &Path) -> PathBuf {
    // `..` leads out of where a folder really is, and not out of a link to it.
    let folder = real(folder);
    let file = with_real_folder(file);
    let mut way_up = PathBuf::new();
    for ancestor in folder.ancestors() {
        if let Ok(way_down) = file.strip_prefix(ancestor) {
            return way_up.join(way_down);
        }
        way_up.push(Component::ParentDir);
    }
    file
}

/// As every system can read it.
pub fn with_forward_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A path as a user types or pastes it: perhaps in quotes, or from `~`.
pub fn typed(text: &str) -> PathBuf {
    let text = text.trim().trim_matches('"');
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}
