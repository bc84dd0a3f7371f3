//! `.mote` files: a scene with its whole state. `docs/files.md` has the layout.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, UVec3, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use xxhash_rust::xxh3::Xxh3;

use super::{Input, Points, Problem, Summary};
use crate::error::refusal;
use crate::particle::Uint4;

const MAGIC: &[u8; 8] = b"MOTE\r\n\x1a\n";
const FORMAT: u32 = 3;
/// A state that needs nothing newer is written in this one, so that older versions can read it.
const PARTICLES_FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Header {
    scene: String,
    clock: Json,
    origin: DVec3,
    systems: Vec<SystemHeader>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    meshes: Vec<MeshHeader>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bodies: Option<BodiesHeader>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MeshHeader {
    /// The first of the scene's colliders that has this mesh.
    pub collider: usize,
    /// The nodes along each axis.
    pub size: UVec3,
    /// The voxels along the mesh's longest side.
    pub resolution: u32,
    pub shading_normals: u32,
}

/// The normal that is drawn at one node beside a mesh's surface.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ShadingNormal {
    pub node: u32,
    pub normal: Vec3,
}

/// A mesh collider's distance field.
pub struct SavedMesh {
    pub header: MeshHeader,
    /// In voxels, with x running fastest.
    pub distances: Arc<Vec<f32>>,
    pub shading: Arc<Vec<ShadingNormal>>,
}

impl SavedMesh {
    fn read(file: &mut Checksummed<impl BufRead>, header: MeshHeader) -> Result<Self, Problem> {
        const SIDES: std::ops::RangeInclusive<u32> = 2..=256;
        let mut sides = header
            .size
            .to_array()
            .into_iter()
            .chain([header.resolution]);
        if !sides.all(|side| SIDES.contains(&side)) {
            return Err("a mesh's field has an impossible size; the file is damaged".into());
        }
        let count = header.size.element_product().into();
        let distances = Arc::new(file.take(count, "distances of a mesh")?);
        let shading: Vec<ShadingNormal> =
            file.take(header.shading_normals.into(), "normals of a mesh")?;
        if shading.iter().any(|normal| u64::from(normal.node) >= count) {
            return Err("a mesh's normal lies outside its field; the file is damaged".into());
        }
        Ok(Self {
            header,
            distances,
            shading: shading.into(),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct BodiesHeader {
    count: u32,
    contacts: u32,
    easings: Json,
}

/// The rigid bodies, as the GPU had them. They lie between the meshes and the first system.
pub struct SavedBodies {
    pub states: Vec<[Uint4; 10]>,
    pub contacts: Vec<Uint4>,
    pub easings: Json,
}

impl SavedBodies {
    fn read(file: &mut Checksummed<impl BufRead>, header: BodiesHeader) -> Result<Self, Problem> {
        Ok(Self {
            states: file.take(header.count.into(), "rigid bodies")?,
            contacts: file.take(header.contacts.into(), "contacts")?,
            easings: header.easings,
        })
    }

    fn header(&self) -> BodiesHeader {
        BodiesHeader {
            count: self.states.len() as u32,
            contacts: self.contacts.len() as u32,
            easings: self.easings.clone(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct SystemHeader {
    clock: Json,
    count: u32,
    attributes: Vec<AttributeHeader>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grid: Option<GridHeader>,
    /// How many points each emitter's shape has, and then each morph's.
    #[serde(default)]
    shapes: Vec<u32>,
    /// Present when the particles came from a file.
    imported: Option<ImportHeader>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AttributeHeader {
    pub name: String,
    /// The 32-bit words for each particle, or for each cell of a grid.
    pub words: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GridHeader {
    pub size: [u32; 3],
    pub attributes: Vec<AttributeHeader>,
}

#[derive(Serialize, Deserialize)]
struct ImportHeader {
    origin: DVec3,
    has_masses: bool,
    /// Of the particles as they were imported. Format 1 has none.
    summary: Option<Summary>,
}

/// Format 1 had one system, whose clock was also the world's. Its arrays lie as format 2's do.
#[derive(Deserialize)]
struct Format1Header {
    scene: String,
    clock: Json,
    count: u32,
    imported: Option<ImportHeader>,
}

impl From<Format1Header> for Header {
    fn from(old: Format1Header) -> Self {
        let origin = (old.imported.as_ref()).map_or(DVec3::ZERO, |import| import.origin);
        let system = SystemHeader {
            clock: old.clock.clone(),
            count: old.count,
            attributes: Vec::new(),
            grid: None,
            shapes: Vec::new(),
            imported: old.imported,
        };
        Self {
            scene: old.scene,
            clock: old.clock,
            origin,
            systems: vec![system],
            meshes: Vec::new(),
            bodies: None,
        }
    }
}

pub struct Snapshot {
    pub scene: String,
    pub clock: Json,
    /// The particles' positions are relative to this.
    pub origin: DVec3,
    pub systems: Vec<Arc<SavedSystem>>,
    pub meshes: Vec<Arc<SavedMesh>>,
    pub bodies: Option<SavedBodies>,
}

struct SavedAttribute {
    header: AttributeHeader,
    column: Vec<u32>,
}

impl SavedAttribute {
    /// Reads a column of `len` particles or cells for each header.
    fn read_all(
        file: &mut Checksummed<impl BufRead>,
        headers: Vec<AttributeHeader>,
        len: u64,
    ) -> Result<Vec<Self>, Problem> {
        let read = |header: AttributeHeader| {
            let words = len.saturating_mul(header.words.into());
            let column = file.take(words, "words of an attribute")?;
            Ok(Self { header, column })
        };
        headers.into_iter().map(read).collect()
    }

    fn find<'a>(all: &'a [Self], name: &str, words: u32) -> Option<&'a [u32]> {
        let is_wanted = |saved: &&Self| saved.header.name == name && saved.header.words == words;
        Some(&all.iter().find(is_wanted)?.column)
    }
}

/// One system's particles, in id order.
pub struct SavedSystem {
    pub clock: Json,
    pub positions: Vec<Uint4>,
    pub velocities: Vec<Uint4>,
    attributes: Vec<SavedAttribute>,
    /// The cells along each axis of its grid, if it has one.
    pub grid_size: Option<[u32; 3]>,
    grid_attributes: Vec<SavedAttribute>,
    /// The points of each emitter's shape and then of each morph's, as the GPU had them. Format 1
    /// has none.
    pub shapes: Vec<Arc<Vec<Uint4>>>,
    /// The homes and masses of imported particles.
    pub imported: Option<Arc<Points>>,
}

impl SavedSystem {
    /// The column of this name, if it has so many words for each particle.
    pub fn attribute(&self, name: &str, words: u32) -> Option<&[u32]> {
        SavedAttribute::find(&self.attributes, name, words)
    }

    /// The same for a column of its grid, if that has this size.
    pub fn grid_attribute(&self, size: [u32; 3], name: &str, words: u32) -> Option<&[u32]> {
        SavedAttribute::find(&self.grid_attributes, name, words)
            .filter(|_| self.grid_size == Some(size))
    }

    fn read(file: &mut Checksummed<impl BufRead>, header: SystemHeader) -> Result<Self, Problem> {
        let count = u64::from(header.count);
        let positions = file.take(count, "particles")?;
        let velocities = file.take(count, "particles")?;
        let attributes = SavedAttribute::read_all(file, header.attributes, count)?;
        let grid_size = header.grid.as_ref().map(|grid| grid.size);
        let mut grid_attributes = Vec::new();
        if let Some(grid) = header.grid {
            let cells = grid
                .size
                .map(u64::from)
                .into_iter()
                .fold(1, u64::saturating_mul);
            grid_attributes = SavedAttribute::read_all(file, grid.attributes, cells)?;
        }
        let mut shapes = Vec::new();
        for points in header.shapes {
            shapes.push(Arc::new(file.take(points.into(), "points of a shape")?));
        }
        let mut imported = None;
        if let Some(import) = header.imported {
            let homes = file.take(count, "homes")?;
            let masses = file.take(if import.has_masses { count } else { 0 }, "masses")?;
            let summary = import
                .summary
                .unwrap_or_else(|| Summary::of(import.origin, &positions, &velocities, &masses));
            imported = Some(Arc::new(Points {
                origin: import.origin,
                positions: homes,
                masses,
                summary: summary.into(),
                ..Default::default()
            }));
        }
        Ok(Self {
            clock: header.clock,
            positions,
            velocities,
            attributes,
            grid_size,
            grid_attributes,
            shapes,
            imported,
        })
    }
}

impl Snapshot {
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(Input::open(path)?).map_err(|problem| refusal!("{}: {problem}", path.display()))
    }

    pub(super) fn read(input: Input<impl BufRead>) -> Result<Self, Problem> {
        let mut file = Checksummed {
            input,
            checksum: Xxh3::new(),
        };
        if file.input.left() < 16 || file.take::<u8>(8, "bytes")? != MAGIC {
            return Err("this is not a Motefield snapshot".into());
        }
        let [format, header_bytes] = file.take::<[u32; 2]>(1, "words")?[0];
        if !(1..=FORMAT).contains(&format) {
            return Err(format!(
                "it is a snapshot of format {format}, and this version reads formats up to {FORMAT}; update Motefield"
            ));
        }
        let json = file.take(header_bytes.into(), "bytes of header")?;
        let header = match format {
            1 => serde_json::from_slice::<Format1Header>(&json).map(Header::from),
            _ => serde_json::from_slice(&json),
        };
        let header = header.map_err(|error| format!("byte 16: the header is damaged ({error})"))?;
        let mut meshes = Vec::new();
        for mesh in header.meshes {
            meshes.push(Arc::new(SavedMesh::read(&mut file, mesh)?));
        }
        let bodies = header
            .bodies
            .map(|bodies| SavedBodies::read(&mut file, bodies));
        let bodies = bodies.transpose()?;
        let mut systems = Vec::new();
        for system in header.systems {
            systems.push(Arc::new(SavedSystem::read(&mut file, system)?));
        }
        let expected = file.checksum.digest();
        if file.take::<u64>(1, "checksum")? != [expected] || file.input.left() > 0 {
            let offset = file.input.offset - 8;
            return Err(format!(
                "the checksum at byte {offset} does not match; the file is damaged"
            ));
        }
        Ok(Self {
            scene: header.scene,
            clock: header.clock,
            origin: header.origin,
            bodies,
            systems,
            meshes,
        })
    }
}

struct Checksummed<R> {
    input: Input<R>,
    checksum: Xxh3,
}

impl<R: BufRead> Checksummed<R> {
    fn take<T: bytemuck::Pod>(&mut self, count: u64, what: &str) -> Result<Vec<T>, Problem> {
        self.input.check_claim(count, size_of::<T>() as u64, what)?;
        let mut items = vec![T::zeroed(); count as usize];
        self.input
            .read_bytes(bytemuck::cast_slice_mut(&mut items))?;
        self.checksum.update(bytemuck::cast_slice(&items));
        Ok(items)
    }
}

/// What a snapshot holds of a system besides its columns.
pub struct SystemToSave<'a> {
    pub clock: Json,
    pub count: u32,
    pub attributes: Vec<AttributeHeader>,
    pub grid: Option<GridHeader>,
    /// How many points each emitter's shape has, and then each morph's.
    pub shapes: Vec<u32>,
    pub imported: Option<&'a Points>,
}

/// Streams a snapshot out. For each system, [`Self::write`] its positions, its velocities, each
/// of its attributes, its grid's and its shapes' points, and then call [`Self::end_system`].
pub struct SnapshotWriter<'a> {
    out: &'a mut dyn Write,
    checksum: Xxh3,
}

impl<'a> SnapshotWriter<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        scene: String,
        clock: Json,
        origin: DVec3,
        systems: &[SystemToSave],
        meshes: &[SavedMesh],
        bodies: Option<&SavedBodies>,
    ) -> Result<Self> {
        let describe = |system: &SystemToSave| SystemHeader {
            clock: system.clock.clone(),
            count: system.count,
            attributes: system.attributes.clone(),
            grid: system.grid.clone(),
            shapes: system.shapes.clone(),
            imported: system.imported.map(|points| ImportHeader {
                origin: points.origin,
                has_masses: !points.masses.is_empty(),
                summary: Some(points.summary().clone()),
            }),
        };
        let has_grid = systems.iter().any(|system| system.grid.is_some());
        let format = if has_grid || !meshes.is_empty() || bodies.is_some() {
            FORMAT
        } else {
            PARTICLES_FORMAT
        };
        let systems = systems.iter().map(describe).collect();
        let header = serde_json::to_vec(&Header {
            scene,
            clock,
            origin,
            systems,
            meshes: meshes.iter().map(|mesh| mesh.header.clone()).collect(),
            bodies: bodies.map(SavedBodies::header),
        })?;
        let mut writer = Self {
            out,
            checksum: Xxh3::new(),
        };
        writer.write(MAGIC)?;
        writer.write(&format.to_le_bytes())?;
        writer.write(&(header.len() as u32).to_le_bytes())?;
        writer.write(&header)?;
        for mesh in meshes {
            writer.write(bytemuck::cast_slice(&mesh.distances))?;
            writer.write(bytemuck::cast_slice(&mesh.shading))?;
        }
        if let Some(bodies) = bodies {
            writer.write(bytemuck::cast_slice(&bodies.states))?;
            writer.write(bytemuck::cast_slice(&bodies.contacts))?;
        }
        Ok(writer)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        Ok(self.out.write_all(bytes)?)
    }

    pub fn end_system(&mut self, system: &SystemToSave) -> Result<()> {
        if let Some(points) = system.imported {
            self.write(bytemuck::cast_slice(&points.positions))?;
            self.write(bytemuck::cast_slice(&points.masses))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(&self.checksum.digest().to_le_bytes())?)
    }
}
