//! A scene's distance fields, side by side in one volume.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec3;

use super::field::DistanceField;
use super::lattice::Lattice;
use super::source::{Geometry, Loaded, Source};
use crate::gpu::{Gpu, Purpose, Volume};
use crate::sim::Remark;

/// Fields are stacked along z up to the depth that every supported device has, and then along x.
const MAX_DEPTH: u32 = 2048;

pub(super) struct Entry {
    source: Source,
    pub field: Arc<DistanceField>,
    pub remark: Option<Remark>,
    /// Its first texel.
    pub corner: UVec3,
}

/// Nothing writes the volumes after their upload, so readers need no ticket.
pub struct Atlas {
    pub(super) entries: Vec<Entry>,
    pub(super) volume: Volume,
    /// The same, with the normals that are drawn.
    pub(super) shading: Volume,
}

/// The slow work of making an [`Atlas`], for any thread.
#[derive(Clone)]
pub struct AtlasRequest {
    pub(super) sources: Vec<Source>,
    /// Its fields need not be baked again.
    pub(super) running: Option<Arc<Atlas>>,
}

impl PartialEq for AtlasRequest {
    fn eq(&self, other: &Self) -> bool {
        self.sources == other.sources
    }
}

impl AtlasRequest {
    /// The first half, which finds any fault in a file.
    pub fn load(&self) -> Result<LoadedMeshes> {
        let load = |source: &Source| {
            let mut running = self.running.iter().flat_map(|atlas| &atlas.entries);
            let loaded = match running.find(|entry| entry.source == *source) {
                Some(entry) => Loaded {
                    geometry: Geometry::Field(entry.field.clone()),
                    remark: entry.remark.clone(),
                },
                None => source.load()?,
            };
            Ok((source.clone(), loaded))
        };
        self.sources
            .iter()
            .map(load)
            .collect::<Result<_>>()
            .map(LoadedMeshes)
    }
}

pub struct LoadedMeshes(Vec<(Source, Loaded)>);

impl LoadedMeshes {
    pub fn bake(self, gpu: &Arc<Gpu>) -> Result<Arc<Atlas>> {
        let mut entries = Vec::new();
        let mut size = UVec3::ZERO;
        let mut corner = UVec3::ZERO;
        for (source, Loaded { geometry, remark }) in self.0 {
            let field = geometry.baked();
            let nodes = field.distances.lattice.size;
            if corner.z + nodes.z > MAX_DEPTH {
                corner = UVec3::X * size.x;
            }
            size = size.max(corner + nodes);
            entries.push(Entry {
                source,
                field,
                remark,
                corner,
            });
            corner.z += nodes.z;
        }
        let lattice = Lattice { size };
        let mut texels = vec![[0; 4]; lattice.node_count()];
        for Entry { field, corner, .. } in &entries {
            field.write_texels(lattice, *corner, &mut texels);
        }
        let volume = Volume::with_texels(gpu, "mesh colliders", Purpose::Optional, size, &texels)?;
        for Entry { field, corner, .. } in &entries {
            field.write_shading(lattice, *corner, &mut texels);
        }
        let shading = Volume::with_texels(gpu, "mesh shading", Purpose::Optional, size, &texels)?;
        Ok(Arc::new(Atlas {
            entries,
            volume,
            shading,
        }))
    }
}
