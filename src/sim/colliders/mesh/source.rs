//! Where a collider's mesh comes from.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::bake::PlacedMesh;
use super::builtin::Builtin;
use super::field::DistanceField;
use crate::error::{refusal, refuse};
use crate::formats::{self, SavedMesh};
use crate::scene::params::{Collider, ColliderKind, ColliderMode};
use crate::scene::{BUILTIN_PREFIX, Block, Scene};
use crate::sim::{Remark, Start};

/// The voxels along the longest side of a file's mesh.
const RESOLUTION: u32 = 128;

/// All that a collider says about its field. Its size and its pose are no part of that.
#[derive(Clone, PartialEq)]
pub struct MeshKey {
    /// As the scene has it.
    path: String,
    /// A container needs an inside, so even a cup's mouth is closed.
    is_container: bool,
}

impl MeshKey {
    pub fn of(collider: &Block) -> Option<Self> {
        let is_mesh = ColliderKind::of(collider) == ColliderKind::Mesh;
        (is_mesh && !collider.muted).then(|| Self {
            path: collider.get(Collider::PATH),
            is_container: collider.get(Collider::MODE) == ColliderMode::Container,
        })
    }

    fn origin(&self, scene: &Scene) -> Result<Origin> {
        let names = || Builtin::ALL.map(Builtin::path).join(", ");
        if self.path.is_empty() {
            refuse!(
                "a mesh collider has an empty `path`; name a file, or one of {}",
                names()
            );
        }
        let Some(name) = self.path.strip_prefix(BUILTIN_PREFIX) else {
            return Ok(Origin::File(scene.resolve(&self.path)));
        };
        match Builtin::ALL.into_iter().find(|mesh| mesh.name() == name) {
            Some(mesh) => Ok(Origin::Builtin(mesh)),
            None => refuse!(
                "there is no mesh `{}`; the built-in ones are {}",
                self.path,
                names()
            ),
        }
    }
}

#[derive(Clone)]
enum Origin {
    File(PathBuf),
    Builtin(Builtin),
    Saved(Arc<SavedMesh>),
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => a == b,
            (Self::Builtin(a), Self::Builtin(b)) => a == b,
            (Self::Saved(a), Self::Saved(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// Equal sources give the same field, however their scenes spell the path.
#[derive(Clone, PartialEq)]
pub struct Source {
    origin: Origin,
    is_container: bool,
}

pub enum Geometry {
    Field(Arc<DistanceField>),
    Triangles(PlacedMesh),
}

impl Geometry {
    /// Slow.
    pub fn baked(self) -> Arc<DistanceField> {
        match self {
            Self::Field(field) => field,
            Self::Triangles(mesh) => mesh.bake().into(),
        }
    }
}

pub struct Loaded {
    pub geometry: Geometry,
    pub remark: Option<Remark>,
}

impl Source {
    /// A field that a snapshot holds is taken from it, so that no file can change a resumed run.
    pub fn of(key: &MeshKey, scene: &Scene, start: &Start) -> Result<Self> {
        let mut origin = key.origin(scene)?;
        if let Start::Snapshot { state, scene } = start {
            let is_same = |saved: &&Arc<SavedMesh>| {
                let collider = scene.colliders.get(saved.header.collider);
                collider.and_then(MeshKey::of).is_some_and(|saved| {
                    saved.is_container == key.is_container
                        && saved.origin(scene).is_ok_and(|saved| saved == origin)
                })
            };
            if let Some(saved) = state.meshes.iter().find(is_same) {
                origin = Origin::Saved(saved.clone());
            }
        }
        Ok(Self {
            origin,
            is_container: key.is_container,
        })
    }

    /// Slow: it reads a file. Nothing can be refused after this.
    pub fn load(&self) -> Result<Loaded> {
        let mut remark = None;
        let geometry = match &self.origin {
            Origin::Saved(saved) => Geometry::Field(DistanceField::from_saved(saved).into()),
            Origin::Builtin(mesh) => Geometry::Field(builtin_field(*mesh, self.is_container)),
            Origin::File(path) => {
                let mesh = formats::read_mesh(path)?;
                let placed = PlacedMesh::new(&mesh, RESOLUTION, self.is_container)
                    .map_err(|problem| refusal!("{}: {problem}", path.display()))?;
                let name = path.file_name().unwrap_or_default().display();
                remark = placed.note().map(|note| Remark {
                    is_warning: false,
                    text: format!("{name}: {note}"),
                });
                Geometry::Triangles(placed)
            }
        };
        Ok(Loaded { geometry, remark })
    }
}

/// Baked once in a process, since presets come and go.
pub fn builtin_field(mesh: Builtin, is_container: bool) -> Arc<DistanceField> {
    type Fields = [OnceLock<Arc<DistanceField>>; Builtin::ALL.len()];
    static FIELDS: [Fields; 2] = [const { [const { OnceLock::new() }; _] }; _];
    let bake = || {
        let placed = PlacedMesh::new(&mesh.mesh(), mesh.resolution(), is_container);
        Arc::new(placed.expect("a built-in mesh is sound").bake())
    };
    let cached = &FIELDS[usize::from(is_container)][mesh as usize];
    cached.get_or_init(bake).clone()
}
