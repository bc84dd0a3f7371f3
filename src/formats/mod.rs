//! Files in and out: point clouds, meshes, pictures, snapshots and video.

pub mod artwork;
mod export;
mod flatten;
mod format;
mod gltf;
mod input;
mod las;
mod linked;
mod mesh;
mod obj;
mod panic_guard;
pub mod panorama;
pub mod picture;
mod ply;
mod points;
mod role;
mod scalar;
pub mod scene_png;
mod snapshot;
pub mod sound;
mod stl;
mod summary;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
pub mod video;
mod vtk;
mod xyz;

use std::io::{BufRead, Seek};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use export::{ExportFormat, Particle, ParticleSource};
use format::Format;
pub use format::{POINT_FORMATS, is_point_extension};
use input::Input;
pub use mesh::TriangleMesh;
use mesh::Wanted;
pub use points::Points;
pub use snapshot::{
    AttributeHeader, GridHeader, MeshHeader, SavedBodies, SavedMesh, SavedSystem, ShadingNormal,
    Snapshot, SnapshotWriter, SystemToSave,
};
pub use summary::Summary;

use crate::error::{refusal, refuse};
use crate::files;

/// What is wrong with a file, as a sentence without the file's name.
type Problem = String;

/// How to turn shapes that are not points into points.
#[derive(Clone, Copy, PartialEq)]
pub struct Sampling {
    /// About how many points to make of a picture or a surface.
    pub count: u32,
    /// Whether a PLY with faces gives its surface instead of its vertices.
    pub surface: bool,
    /// Whether a picture keeps a plain ground, instead of giving only the mark on it.
    pub keep_ground: bool,
}

pub fn read_points(path: &Path, sampling: Sampling) -> Result<Points> {
    let input = Input::open(path)?;
    if matches!(files::extension(path).as_str(), "mote" | "toml") {
        refuse!(
            "{} is a scene, not points; give it as the SCENE argument",
            path.display()
        );
    }
    match read_any_format(input, path, sampling) {
        Ok(points) if points.positions.is_empty() => refuse!("{} holds no points", path.display()),
        Ok(points) => Ok(points),
        Err(problem) => refuse!("{}: {problem}", path.display()),
    }
}

/// The faces of an OBJ, STL, PLY or glTF file.
pub fn read_mesh(path: &Path) -> Result<TriangleMesh> {
    const MAX_GIBIBYTES: u64 = 2;
    let mut input = Input::open_regular(path)?;
    if input.length > MAX_GIBIBYTES << 30 {
        refuse!(
            "{} is larger than the {MAX_GIBIBYTES} GiB that a collider's file may be; decimate it",
            path.display()
        );
    }
    let folder = folder_of(path);
    let model = match detect_format(&mut input, path) {
        Ok(Format::Ply) => input.into_text().and_then(ply::read_surface),
        Ok(Format::Obj) => input
            .into_text()
            .and_then(|text| obj::read(text, folder, Wanted::Geometry)),
        Ok(Format::Stl) => stl::read(input),
        Ok(Format::Gltf) => gltf::read(input, folder, Wanted::Geometry),
        _ => Err(
            "it is not a mesh that Motefield reads; save it as OBJ, STL, PLY, glTF or GLB".into(),
        ),
    };
    let model = model.map_err(|problem| refusal!("{}: {problem}", path.display()))?;
    Ok(model.mesh)
}

/// Whether a file is in a mesh's format, and is not a PLY of points alone. It reads only the start.
pub fn is_mesh(path: &Path) -> bool {
    let Some(Ok(mut input)) = path.is_file().then(|| Input::open(path)) else {
        return false;
    };
    match detect_format(&mut input, path) {
        Ok(Format::Ply) => input.into_text().is_ok_and(ply::has_faces),
        format => matches!(format, Ok(Format::Obj | Format::Stl | Format::Gltf)),
    }
}

/// The local files that reading a shape file also reads: a glTF's buffers and textures, an OBJ's
/// materials and their textures, and an SVG's pictures. Each is relative to the shape file's folder,
/// unless the file names it by an absolute path. Those that do not exist are not listed.
pub fn linked_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut input = Input::open(path)?;
    let folder = folder_of(path);
    let named = match detect_format(&mut input, path) {
        Ok(Format::Gltf) => gltf::linked_files(input),
        Ok(Format::Svg) => artwork::svg::linked_files(input.reader),
        Ok(Format::Obj) => input
            .into_text()
            .and_then(|text| obj::linked_files(text, folder)),
        _ => Ok(Vec::new()),
    };
    let mut named = named.map_err(|problem| refusal!("{}: {problem}", path.display()))?;
    named.sort();
    named.dedup();
    named.retain(|file| folder.join(file).is_file());
    Ok(named)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn detect_format(input: &mut Input<impl BufRead>, path: &Path) -> Result<Format, Problem> {
    Format::detect(&files::extension(path), input.start()?)
}

fn read_any_format(
    mut input: Input<impl BufRead + Seek + Send + Sync>,
    path: &Path,
    sampling: Sampling,
) -> Result<Points, Problem> {
    let folder = folder_of(path);
    match detect_format(&mut input, path)? {
        Format::Table(dialect) => table::read(input.into_text()?, dialect),
        Format::Molecule => xyz::read(input.into_text()?),
        Format::Ply => ply::read(input.into_text()?, sampling),
        Format::Vtk => vtk::read(input.into_text()?),
        Format::Las => las::read(input),
        Format::Obj => obj::read(input.into_text()?, folder, Wanted::GeometryAndMaterials)?
            .into_points(sampling.count),
        Format::Stl => stl::read(input)?.into_points(sampling.count),
        Format::Gltf => {
            gltf::read(input, folder, Wanted::GeometryAndMaterials)?.into_points(sampling.count)
        }
        Format::Picture => picture::read_points(input.reader, sampling),
        Format::Svg => artwork::svg::read_points(input.reader, folder, sampling),
    }
}
