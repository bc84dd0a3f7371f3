//! Mesh colliders. Each mesh is baked on the CPU into a signed distance field of width 1, and all
//! of a scene's fields lie in one sampled volume, which takes no storage buffer from a kernel.

mod atlas;
mod bake;
mod band;
mod buckets;
mod builtin;
mod crossings;
mod field;
mod lattice;
mod repair;
mod shading;
mod solid;
mod source;
mod sweep;
#[cfg(test)]
pub mod tests;
mod weld;

use std::sync::Arc;

use anyhow::Result;
use atlas::Entry;
pub use atlas::{Atlas, AtlasRequest};
pub use builtin::Builtin;
pub use field::DistanceField;
#[cfg(test)]
pub use source::builtin_field;
use source::{MeshKey, Source};

use crate::formats::{MeshHeader, SavedMesh};
use crate::gpu::{Bind, Bindings, Resource};
use crate::scene::{Block, Scene};
use crate::shader_params::Collider;
use crate::sim::{Remark, Start};

/// Gives `lib/shapes` its meshes. A module that is expanded with it needs [`Meshes`] bound.
pub const SHADER_REPLACEMENT: (&str, &str) =
    ("sim/colliders/no_mesh", "#include sim/colliders/mesh");

/// Whether any of these colliders needs a field.
pub fn any_among<'a>(colliders: impl IntoIterator<Item = &'a Block>) -> bool {
    colliders
        .into_iter()
        .any(|block| MeshKey::of(block).is_some())
}

/// The meshes that a scene needs.
#[derive(Clone, Default)]
pub struct MeshList {
    /// Each once.
    sources: Vec<Source>,
    /// For each mesh collider, its place in `sources`.
    keys: Vec<(MeshKey, usize)>,
}

impl MeshList {
    pub fn of(scene: &Scene, start: &Start) -> Result<Self> {
        let mut list = Self::default();
        for key in scene.colliders.iter().filter_map(MeshKey::of) {
            let source = Source::of(&key, scene, start)?;
            let known = list.sources.iter().position(|other| *other == source);
            list.keys.push((key, known.unwrap_or(list.sources.len())));
            list.sources.extend(known.is_none().then_some(source));
        }
        Ok(list)
    }

    /// Slow: it reads them all. Returns what the user should know.
    pub fn check(&self) -> Result<Vec<Remark>> {
        let remarks = self.sources.iter().map(|source| Ok(source.load()?.remark));
        remarks.filter_map(Result::transpose).collect()
    }
}

/// A running scene's meshes.
#[derive(Clone, Default)]
pub struct Meshes {
    list: MeshList,
    /// It has an entry for each of the list's sources, and is `None` if there are none.
    atlas: Option<Arc<Atlas>>,
}

impl Meshes {
    /// `None` if these serve the list as they are.
    pub fn request_for(&self, list: &MeshList) -> Option<AtlasRequest> {
        let is_met = list.sources.is_empty() || list.sources == self.list.sources;
        (!is_met).then(|| AtlasRequest {
            sources: list.sources.clone(),
            running: self.atlas.clone(),
        })
    }

    /// Those of another scene. `prepared` meets its request, if there was one.
    pub fn succeeded_by(&self, list: MeshList, prepared: Option<Arc<Atlas>>) -> Self {
        let atlas = prepared.or(self.atlas.clone());
        Self {
            atlas: atlas.filter(|_| !list.sources.is_empty()),
            list,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.atlas.is_none()
    }

    fn entry(&self, collider: &Block) -> Option<&Entry> {
        let atlas = self.atlas.as_ref()?;
        let wanted = MeshKey::of(collider)?;
        let (_, index) = self.list.keys.iter().find(|(key, _)| *key == wanted)?;
        Some(&atlas.entries[*index])
    }

    /// `None` for a collider of another kind, or for a mesh that is still being baked.
    pub fn field(&self, collider: &Block) -> Option<&Arc<DistanceField>> {
        Some(&self.entry(collider)?.field)
    }

    /// Tells a collider's struct where its field lies, if it has one.
    pub fn place(&self, block: &Block, collider: Collider) -> Collider {
        let Some(Entry { field, corner, .. }) = self.entry(block) else {
            return collider;
        };
        let voxel = collider.width / field.resolution as f32;
        Collider {
            size: voxel * (field.distances.lattice.size - 1).as_vec3(),
            voxel,
            atlas_corner: corner.x | corner.z << 16,
            ..collider
        }
    }

    pub fn remarks(&self) -> impl Iterator<Item = Remark> {
        let entries = self.atlas.iter().flat_map(|atlas| &atlas.entries);
        entries.filter_map(|entry| entry.remark.clone())
    }

    /// Each field once, for a snapshot of the running scene.
    pub fn to_save(&self, scene: &Scene) -> Vec<SavedMesh> {
        let mut saved: Vec<SavedMesh> = Vec::new();
        for (collider, block) in scene.colliders.iter().enumerate() {
            let Some(field) = self.field(block) else {
                continue;
            };
            let distances = field.distances.values.clone();
            if !(saved.iter()).any(|other| Arc::ptr_eq(&other.distances, &distances)) {
                let header = MeshHeader {
                    collider,
                    size: field.distances.lattice.size,
                    resolution: field.resolution,
                    shading_normals: field.shading.len() as u32,
                };
                saved.push(SavedMesh {
                    header,
                    distances,
                    shading: field.shading.clone(),
                });
            }
        }
        saved
    }
}

impl Bindings for Meshes {
    fn find(&self, name: &str) -> Option<Resource> {
        let atlas = self.atlas.as_ref()?;
        match name {
            "mesh_atlas" => Some(atlas.volume.resource()),
            "mesh_shading" => Some(atlas.shading.resource()),
            _ => None,
        }
    }
}
