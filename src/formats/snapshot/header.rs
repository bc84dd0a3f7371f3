//! The start of a `.mote` file: its magic number, its format, and the JSON that describes its arrays.

use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::formats::Summary;

pub const MAGIC: &[u8; 8] = b"MOTE\r\n\x1a\n";
pub const FORMAT: u32 = 3;
/// A state that needs nothing newer is written in this one, so that older versions can read it.
pub const PARTICLES_FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub scene: String,
    pub clock: Json,
    pub origin: DVec3,
    pub systems: Vec<SystemHeader>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub meshes: Vec<MeshHeader>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bodies: Option<BodiesHeader>,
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

#[derive(Serialize, Deserialize)]
pub struct BodiesHeader {
    pub count: u32,
    pub contacts: u32,
    pub easings: Json,
}

#[derive(Serialize, Deserialize)]
pub struct SystemHeader {
    pub clock: Json,
    pub count: u32,
    pub attributes: Vec<AttributeHeader>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grid: Option<GridHeader>,
    /// How many points each emitter's shape has, and then each morph's.
    #[serde(default)]
    pub shapes: Vec<u32>,
    /// Present when the particles came from a file.
    pub imported: Option<ImportHeader>,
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
pub struct ImportHeader {
    pub origin: DVec3,
    pub has_masses: bool,
    /// Of the particles as they were imported. Format 1 has none.
    pub summary: Option<Summary>,
}

/// Format 1 had one system, whose clock was also the world's. Its arrays lie as format 2's do.
#[derive(Deserialize)]
pub struct Format1Header {
    scene: String,
    clock: Json,
    count: u32,
    imported: Option<ImportHeader>,
}

impl From<Format1Header> for Header {
    fn from(old: Format1Header) -> Self {
        let import = old.imported.as_ref();
        let origin = import.map_or(DVec3::ZERO, |import| import.origin);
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
