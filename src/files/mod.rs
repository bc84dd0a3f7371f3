//! Atomic file writes, and the folders that hold settings and caches.

mod draft_set;
pub mod paths;
mod series;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use draft_set::DraftSet;
pub use series::{Clarity, Series};
use tempfile::{NamedTempFile, PersistError};

use crate::error::{refusal, refuse};
use crate::interrupt::{Cleanup, Cleanups};

const WRITE_BUFFER_BYTES: usize = 1 << 20;

/// Refuses a folder, a device or a pipe. A scene is a stranger's text, and a file that it names must
/// not make us wait. A missing file is left for its reader to report.
pub fn refuse_unless_regular(path: &Path) -> Result<()> {
    if path.exists() && !path.is_file() {
        refuse!("{} is not a regular file", path.display());
    }
    Ok(())
}

/// A file that takes its name only once it is complete. Dropped early, it leaves nothing behind.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    _cleanup: Cleanup,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        // Following a link keeps it a link.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = target.metadata().ok();
        if existing.as_ref().is_some_and(|meta| !meta.is_file()) {
            refuse!(
                "{} is not a regular file; name a file to write",
                path.display()
            );
        }
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        builder.prefix(".motefield-").suffix(".part");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let cannot_write = |error: std::io::Error| {
            refusal!(
                "cannot write {} ({}); choose a folder that you can write to",
                path.display(),
                error.kind()
            )
        };
        std::fs::create_dir_all(folder).map_err(cannot_write)?;
        let cleanups = Cleanups::lock();
        let file = builder.tempfile_in(folder).map_err(cannot_write)?;
        let unfinished = file.path().to_owned();
        let cleanup = cleanups.add(move || {
            let _ = std::fs::remove_file(unfinished);
        });
        if let Some(meta) = existing {
            file.as_file().set_permissions(meta.permissions())?;
        }
        Ok(Self {
            file,
            target,
            _cleanup: cleanup,
        })
    }

    /// The name that the file will take.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Where the unfinished file lies, for another program to fill.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn write(self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.fill(fill)?;
        self.finish()
    }

    fn fill(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, self.file.as_file());
        let filled = fill(&mut out).and_then(|()| Ok(out.flush()?));
        filled.with_context(|| format!("cannot write {}", self.target.display()))
    }

    pub fn finish(self) -> Result<()> {
        self.finish_by(|file, target| file.persist(target))
    }

    fn finish_unless_taken(self) -> Result<()> {
        self.finish_by(|file, target| file.persist_noclobber(target))
    }

    fn finish_by(
        self,
        rename: impl FnOnce(NamedTempFile, &Path) -> Result<File, PersistError>,
    ) -> Result<()> {
        let context = || format!("cannot write {}", self.target.display());
        self.file.as_file().sync_all().with_context(context)?;
        rename(self.file, &self.target)
            .map_err(|error| error.error)
            .with_context(context)?;
        Ok(())
    }
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::new(path)?.write(|out| Ok(out.write_all(bytes)?))
}

/// The file's extension in lower case, or an empty string.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Milliseconds since 1970, for file names that sort by age and do not clash.
pub fn timestamp() -> u128 {
    std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_millis()
}

/// What [`timestamp`] wrote into a name. A short number, as in `fire-2`, is none.
pub fn parse_timestamp(text: &str) -> Option<u128> {
    const MIN_DIGITS: usize = 13;
    text.parse().ok().filter(|_| text.len() >= MIN_DIGITS)
}

fn project_folders() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "motefield")
}

/// A file that may be lost at any time. `None` when the user has no home folder.
pub fn cache_path(name: &str) -> Option<PathBuf> {
    Some(project_folders()?.cache_dir().join(name))
}

/// A file that belongs to the user, such as settings or unsaved work.
pub fn data_path(name: &str) -> Option<PathBuf> {
    Some(project_folders()?.data_local_dir().join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_good_file_and_leaves_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        write_whole(&path, b"good").unwrap();
        let failed = Draft::new(&path).unwrap().write(|out| {
            out.write_all(&vec![0; 3 << 20])?;
            Err(std::io::Error::from(std::io::ErrorKind::StorageFull).into())
        });
        assert!(format!("{:#}", failed.unwrap_err()).contains("scene.toml"));
        assert_eq!(std::fs::read(&path).unwrap(), b"good");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
