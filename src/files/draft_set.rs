//! Several new files that are written together or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Draft;

/// Dropped unfinished, it leaves no file and no folder behind.
#[derive(Default)]
pub struct DraftSet {
    drafts: Vec<Draft>,
    /// The files that have taken their names.
    placed: Vec<PathBuf>,
    /// Outer ones first.
    new_folders: Vec<PathBuf>,
}

impl DraftSet {
    /// Writes a file under a name that is still free.
    pub fn add(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let draft = self.new_draft(path)?;
        draft.fill(fill)?;
        self.drafts.push(draft);
        Ok(())
    }

    /// Ends with the file that names the others. Only that one may replace an older file.
    pub fn finish_with(mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let last = self.new_draft(path)?;
        last.fill(|out| Ok(out.write_all(bytes)?))?;
        for draft in std::mem::take(&mut self.drafts) {
            let target = draft.target().to_owned();
            draft.finish_unless_taken()?;
            self.placed.push(target);
        }
        last.finish()?;
        self.placed.clear();
        self.new_folders.clear();
        Ok(())
    }

    fn new_draft(&mut self, path: &Path) -> Result<Draft> {
        let folders = path.ancestors().skip(1);
        let missing: Vec<_> = folders.take_while(|folder| !folder.exists()).collect();
        self.new_folders
            .extend(missing.into_iter().rev().map(Path::to_owned));
        Draft::new(path)
    }
}

impl Drop for DraftSet {
    fn drop(&mut self) {
        self.drafts.clear();
        for file in &self.placed {
            let _ = std::fs::remove_file(file);
        }
        // This fails for a folder that anything else has been put in.
        for folder in self.new_folders.iter().rev() {
            let _ = std::fs::remove_dir(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_taken_meanwhile_undoes_the_whole_set() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path("scene"), "old").unwrap();
        let mut set = DraftSet::default();
        for name in ["new/deep/first", "second"] {
            set.add(&path(name), |out| Ok(out.write_all(b"ours")?))
                .unwrap();
        }
        std::fs::write(path("second"), "theirs").unwrap();
        assert!(set.finish_with(&path("scene"), b"new").is_err());
        assert_eq!(std::fs::read(path("scene")).unwrap(), b"old");
        assert_eq!(std::fs::read(path("second")).unwrap(), b"theirs");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
