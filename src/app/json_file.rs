//! Small JSON files in the user's data folder. A home that cannot be written only loses these.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files;

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = std::fs::read(path).ok()?;
    serde_json::from_slice(&bytes).ok()
}

/// Returns whether the file was written.
pub fn write(path: &Path, value: &impl Serialize) -> bool {
    let Ok(json) = serde_json::to_vec_pretty(value) else {
        return false;
    };
    files::write_whole(path, &json).is_ok()
}
