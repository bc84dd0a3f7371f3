//! Files that another file names, such as a glTF's buffers. Only local, regular files are read.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::Problem;
use super::text::{quote, quote_end};

/// The path that a name stands for. Refuses a URL and a network share.
pub(super) fn local_path(name: &str) -> Result<PathBuf, Problem> {
    // Exporters on Windows write backslashes.
    let path = name.replace('\\', "/");
    // One letter before the colon is a drive.
    let has_scheme = path
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'));
    if has_scheme || path.starts_with("//") {
        return Err(format!(
            "{} is not a local file, and only local files are read",
            quote(name)
        ));
    }
    Ok(path.into())
}

/// The same for a URI reference, which is percent-encoded.
pub(super) fn local_path_of_uri(uri: &str) -> Result<PathBuf, Problem> {
    local_path(&percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
}

/// A regular file that is open.
pub(super) struct LinkedFile {
    file: File,
    name: String,
    length: u64,
}

impl LinkedFile {
    pub fn open(folder: &Path, relative: &Path) -> Result<Self, Problem> {
        let name = quote_end(&relative.to_string_lossy());
        let describe = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound => format!("{name} is missing"),
            kind => format!("{name} cannot be read: {kind}"),
        };
        let path = folder.join(relative);
        // Before opening it, since opening a pipe waits for a writer.
        let metadata = std::fs::metadata(&path).map_err(describe)?;
        if !metadata.is_file() {
            return Err(format!("{name} is not a regular file"));
        }
        Ok(Self {
            file: File::open(&path).map_err(describe)?,
            length: metadata.len(),
            name,
        })
    }

    pub fn into_reader(self) -> impl Read {
        self.file
    }

    /// Its first `length` bytes.
    pub fn read_start(self, length: u64) -> Result<Vec<u8>, Problem> {
        if length > self.length {
            return Err(format!(
                "{} should have {length} bytes, but has {}; it is cut off or damaged",
                self.name, self.length
            ));
        }
        let mut bytes = Vec::new();
        match self.file.take(length).read_to_end(&mut bytes) {
            Ok(_) => Ok(bytes),
            Err(error) => Err(format!("{} cannot be read: {}", self.name, error.kind())),
        }
    }
}

/// A limit on the total size of the files of one kind that a file names. It may name one many times.
#[derive(Default)]
pub(super) struct Allowance<const MEBIBYTES: u64> {
    used_bytes: u64,
}

impl<const MEBIBYTES: u64> Allowance<MEBIBYTES> {
    pub fn read(&mut self, folder: &Path, relative: &Path) -> Result<Vec<u8>, Problem> {
        let file = LinkedFile::open(folder, relative)?;
        let length = file.length;
        if length > (MEBIBYTES << 20) - self.used_bytes {
            return Err(format!(
                "{} takes such files past their limit of {MEBIBYTES} MiB in all",
                file.name
            ));
        }
        self.used_bytes += length;
        file.read_start(length)
    }
}
