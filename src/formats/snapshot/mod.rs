//! `.mote` files: a scene with its whole state. `docs/files.md` has the layout.

mod header;
mod write;

use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec3};
use serde_json::Value as Json;
use xxhash_rust::xxh3::Xxh3;

pub use self::header::{AttributeHeader, GridHeader, MeshHeader};
use self::header::{BodiesHeader, FORMAT, Format1Header, Header, MAGIC, SystemHeader};
pub use self::write::{SnapshotWriter, SystemToSave};
use super::{Input, Points, Problem, Summary};
use crate::error::refusal;
use crate::particle::Uint4;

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
