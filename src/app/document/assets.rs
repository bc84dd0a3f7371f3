//! "Save with assets": a scene with copies of its files beside it, so that its folder can travel.

#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::error::{cannot_read, refuse};
use crate::files::{DraftSet, paths};
use crate::formats;
use crate::interrupt;
use crate::scene::Scene;
use crate::sim::Frozen;

/// Particles that were loaded from a file, which only a snapshot can hold.
pub struct LoadedParticles {
    /// The running scene, which matches the state.
    pub scene: Scene,
    pub state: Frozen,
}

/// What [`save_with_assets`] has written.
pub struct Bundle {
    pub scene_file: PathBuf,
    /// As it is in that file.
    pub scene: Scene,
    /// The snapshot beside it, if there were loaded particles.
    pub snapshot: Option<PathBuf>,
    places: Places,
}

impl Bundle {
    /// A later version of the saved scene, as it must be to name the same copies.
    pub fn adopt(&self, scene: &Scene) -> Scene {
        self.places.apply(scene, &self.scene_file)
    }

    pub fn asset_count(&self) -> usize {
        self.places.0.len()
    }
}

/// Where a file that the scene names is, within the scene's new folder.
struct Place {
    original: PathBuf,
    gathered: PathBuf,
}

struct Places(Vec<Place>);

impl Places {
    fn apply(&self, scene: &Scene, scene_file: &Path) -> Scene {
        scene.moved_with_copies(scene_file, |file| {
            let place = self.0.iter().find(|place| place.original == file)?;
            Some(place.gathered.clone())
        })
    }
}

/// Writes all of the files or none. It replaces no file but `scene_file`.
pub fn save_with_assets(
    scene_file: &Path,
    scene: &Scene,
    particles: Option<LoadedParticles>,
) -> Result<Bundle> {
    let mut plan = Plan::new(scene_file);
    let mut places = Places(Vec::new());
    for original in scene.files() {
        let gathered = plan
            .gather(&original)
            .with_context(|| format!("{} was not saved", scene_file.display()))?;
        places.0.push(Place { original, gathered });
    }

    let mut drafts = DraftSet::default();
    for copy in &plan.copies {
        drafts.add(&copy.destination, |out| copy_file(&copy.source, out))?;
    }
    let mut snapshot = None;
    if let Some(particles) = particles {
        let path = free_name(&scene_file.with_extension("mote"));
        let running = places.apply(&particles.scene, &path);
        drafts.add(&path, |out| particles.state.write_snapshot(out, &running))?;
        snapshot = Some(path);
    }
    let scene = places.apply(scene, scene_file);
    drafts.finish_with(scene_file, scene.to_toml().as_bytes())?;
    Ok(Bundle {
        scene_file: scene_file.to_owned(),
        scene,
        snapshot,
        places,
    })
}

struct FileCopy {
    source: PathBuf,
    destination: PathBuf,
}

/// The copies to make.
struct Plan {
    scene_folder: PathBuf,
    assets_folder: PathBuf,
    copies: Vec<FileCopy>,
    /// The names of those copies, and of the ones that were there already.
    claimed: Vec<PathBuf>,
}

impl Plan {
    fn new(scene_file: &Path) -> Self {
        let scene_folder = paths::real(&paths::folder_of(scene_file));
        let mut name = scene_file.file_stem().unwrap_or_default().to_owned();
        name.push("-assets");
        Self {
            assets_folder: scene_folder.join(name),
            scene_folder,
            copies: Vec::new(),
            claimed: Vec::new(),
        }
    }

    /// Plans for a file and those that it names in turn. Returns where the file will be.
    fn gather(&mut self, file: &Path) -> Result<PathBuf> {
        let group = with_referenced_files(file)?;
        let is_in_folder = |member: &PathBuf| {
            member.starts_with(&self.scene_folder)
                && paths::real(member).starts_with(&self.scene_folder)
        };
        if group.iter().all(is_in_folder) {
            return Ok(file.to_owned());
        }
        let mut attempt = 1;
        loop {
            let copies = self.lay_out(&group, attempt);
            let names: Vec<_> = copies.iter().map(|copy| copy.destination.clone()).collect();
            if let Some(needed) = self.needed_unless_clashing(copies)? {
                self.copies.extend(needed);
                self.claimed.extend_from_slice(&names);
                return Ok(names[0].clone());
            }
            attempt += 1;
        }
    }

    /// A lone file takes a numbered name. Files that name each other must keep their names and
    /// their layout, so they get a numbered folder.
    fn lay_out(&self, group: &[PathBuf], attempt: u32) -> Vec<FileCopy> {
        let file = &group[0];
        if group.len() == 1 {
            let name = file.file_name().unwrap_or_default();
            return vec![FileCopy {
                source: file.clone(),
                destination: numbered(&self.assets_folder.join(name), attempt),
            }];
        }
        let name = file.file_stem().unwrap_or_default();
        let folder = numbered(&self.assets_folder.join(name), attempt);
        let holds_all = |folder: &&Path| group.iter().all(|member| member.starts_with(folder));
        let shared_depth = match file.ancestors().find(holds_all) {
            Some(shared) => shared.iter().count(),
            None => 0,
        };
        let copy = |member: &PathBuf| FileCopy {
            source: member.clone(),
            destination: folder.join(member.iter().skip(shared_depth).collect::<PathBuf>()),
        };
        group.iter().map(copy).collect()
    }

    /// Leaves out the copies that are there already. `None` if one would replace something else.
    fn needed_unless_clashing(&self, copies: Vec<FileCopy>) -> Result<Option<Vec<FileCopy>>> {
        let mut needed = Vec::new();
        for copy in copies {
            match self.occupant(&copy.destination) {
                Occupant::Nothing => needed.push(copy),
                Occupant::File(other) if have_same_contents(&copy.source, &other)? => {}
                Occupant::File(_) | Occupant::Obstacle => return Ok(None),
            }
        }
        Ok(Some(needed))
    }

    fn occupant(&self, destination: &Path) -> Occupant {
        if let Some(planned) = self
            .copies
            .iter()
            .find(|copy| copy.destination == destination)
        {
            return Occupant::File(planned.source.clone());
        }
        // The folder may travel to a system that does not tell capitals from small letters.
        let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let wanted = folded(destination);
        for claimed in self.claimed.iter().filter(|name| *name != destination) {
            let claimed = folded(claimed);
            if claimed.starts_with(&wanted) || wanted.starts_with(&claimed) {
                return Occupant::Obstacle;
            }
        }
        let mut folders = destination.ancestors().skip(1);
        let is_below_a_file =
            folders.any(|folder| folder.parent() == Some(&self.assets_folder) && folder.is_file());
        match destination.symlink_metadata() {
            Ok(found) if found.is_file() => Occupant::File(destination.to_owned()),
            Err(_) if !is_below_a_file => Occupant::Nothing,
            _ => Occupant::Obstacle,
        }
    }
}

/// What has a name, on disk or in the plan.
enum Occupant {
    Nothing,
    /// A file with the contents of this one.
    File(PathBuf),
    Obstacle,
}

/// The file, and then those that it names.
fn with_referenced_files(file: &Path) -> Result<Vec<PathBuf>> {
    check_is_file(file)?;
    let mut group = vec![file.to_owned()];
    for linked in formats::linked_files(file)? {
        if linked.is_absolute() {
            refuse!(
                "{} names {} by an absolute path, which would not travel; export it with relative paths, or save a .mote",
                file.display(),
                linked.display()
            );
        }
        group.push(paths::with_real_folder(
            &paths::folder_of(file).join(linked),
        ));
    }
    Ok(group)
}

fn check_is_file(path: &Path) -> Result<()> {
    if !path.exists() {
        refuse!(
            "there is no file {}; correct its path, or save a .mote, which holds the shapes that are running",
            path.display()
        );
    }
    crate::files::refuse_unless_regular(path)
}

/// `shape.csv`, then `shape-2.csv`, and so on.
fn numbered(path: &Path, number: u32) -> PathBuf {
    if number == 1 {
        return path.to_owned();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

fn free_name(wanted: &Path) -> PathBuf {
    let mut names = (1..).map(|number| numbered(wanted, number));
    names
        .find(|name| name.symlink_metadata().is_err())
        .expect("the numbers do not end")
}

fn open(path: &Path) -> Result<BufReader<File>> {
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    Ok(BufReader::new(file))
}

fn copy_file(source: &Path, out: &mut dyn Write) -> Result<()> {
    let mut reader = open(source)?;
    loop {
        interrupt::check()?;
        let bytes = reader
            .fill_buf()
            .map_err(|error| cannot_read(source, &error))?;
        let length = bytes.len();
        if length == 0 {
            return Ok(());
        }
        out.write_all(bytes)?;
        reader.consume(length);
    }
}

fn have_same_contents(first: &Path, second: &Path) -> Result<bool> {
    let mut first = open(first)?;
    let mut second = open(second)?;
    loop {
        let first_bytes = first.fill_buf()?;
        let second_bytes = second.fill_buf()?;
        let length = first_bytes.len().min(second_bytes.len());
        if length == 0 || first_bytes[..length] != second_bytes[..length] {
            return Ok(first_bytes == second_bytes);
        }
        first.consume(length);
        second.consume(length);
    }
}
