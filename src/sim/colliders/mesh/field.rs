//! A baked mesh: signed distances on a lattice.

use std::sync::Arc;

use glam::{DVec3, UVec3, Vec3};
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use super::lattice::{Lattice, for_each_slab};
use super::solid::Solid;
use crate::formats::{SavedMesh, ShadingNormal};
use crate::gpu::Texel;

/// Distances at the nodes. Lengths are in voxels.
pub struct Distances {
    pub lattice: Lattice,
    pub values: Arc<Vec<f32>>,
}

impl Distances {
    /// By central differences. Its length falls evenly to zero in the middle of a thin wall, so
    /// that interpolation keeps the two sides apart.
    pub fn gradient(&self, node: UVec3) -> Vec3 {
        /// A shorter gradient has straddled the crease between two surfaces.
        const CREASE_LENGTH: f32 = 0.98;
        /// No particle meets a crease that lies deeper than this.
        const CREASE_DEPTH: f32 = 1.5;
        let index = self.lattice.index(node);
        let [_, row, layer] = self.lattice.strides();
        let own = self.values[index];
        // Towards the neighbours before and after.
        let slopes = |coordinate: u32, size: u32, stride: usize| {
            if coordinate == 0 {
                [self.values[index + stride] - own; 2]
            } else if coordinate == size - 1 {
                [own - self.values[index - stride]; 2]
            } else {
                [
                    own - self.values[index - stride],
                    self.values[index + stride] - own,
                ]
            }
        };
        let size = self.lattice.size;
        let x = slopes(node.x, size.x, 1);
        let y = slopes(node.y, size.y, row);
        let z = slopes(node.z, size.z, layer);
        let central = Vec3::new(x[0] + x[1], y[0] + y[1], z[0] + z[1]) * 0.5;
        if !(-CREASE_DEPTH..0.0).contains(&own) || central.length() > CREASE_LENGTH {
            return central;
        }
        // The differences away from the crease give the true direction.
        let uphill = |[before, after]: [f32; 2]| if before + after > 0.0 { after } else { before };
        Vec3::from([x, y, z].map(uphill)).normalize_or_zero() * central.length()
    }

    /// The distance and the unit normal at a point within the lattice.
    pub fn sample(&self, point: Vec3) -> (f32, Vec3) {
        let mut distance = 0.0;
        let mut gradient = Vec3::ZERO;
        for (index, weight) in self.lattice.cell(point) {
            distance += weight * self.values[index];
            gradient += weight * self.gradient(self.lattice.node(index));
        }
        (distance, gradient.normalize_or(Vec3::Y))
    }
}

pub struct DistanceField {
    pub(super) distances: Distances,
    pub(super) shading: Arc<Vec<ShadingNormal>>,
    /// The voxels along the mesh's longest side.
    pub(super) resolution: u32,
    pub solid: Solid,
}

impl DistanceField {
    pub(super) fn new(
        distances: Distances,
        shading: Arc<Vec<ShadingNormal>>,
        resolution: u32,
    ) -> Self {
        Self {
            solid: Solid::of(&distances, resolution),
            distances,
            shading,
            resolution,
        }
    }

    pub(super) fn from_saved(saved: &SavedMesh) -> Self {
        let distances = Distances {
            lattice: Lattice {
                size: saved.header.size,
            },
            values: saved.distances.clone(),
        };
        Self::new(distances, saved.shading.clone(), saved.header.resolution)
    }

    /// The signed distance and the outward normal at any point, for a width of 1 and in the
    /// collider's own axes. `shaders/sim/colliders/mesh.wgsl` is its twin.
    pub fn surface_at(&self, point: DVec3) -> (f64, DVec3) {
        const ROUNDS: u32 = 3;
        let half_size = self.distances.lattice.centre();
        let point = (point * f64::from(self.resolution)).as_vec3();
        let mut entry = point.clamp(-half_size, half_size);
        let mut found = (0.0, Vec3::Y);
        for _ in 0..ROUNDS {
            found = self.distances.sample(entry + half_size);
            if entry == point {
                break;
            }
            let (distance, normal) = found;
            let foot = entry - distance * normal;
            let way = point - foot;
            found = (distance + point.distance(entry), way.normalize_or_zero());
            let exits = (half_size - foot * way.signum()) / way.abs().max(Vec3::splat(1e-9));
            entry = (foot + exits.min_element() * way).clamp(-half_size, half_size);
        }
        let (voxels, normal) = found;
        (
            f64::from(voxels) / f64::from(self.resolution),
            normal.as_dvec3(),
        )
    }

    /// Puts the shading normals in place of the gradients that [`Self::write_texels`] wrote.
    pub(super) fn write_shading(&self, atlas: Lattice, corner: UVec3, texels: &mut [Texel]) {
        for ShadingNormal { node, normal } in self.shading.iter() {
            let texel =
                &mut texels[atlas.index(corner + self.distances.lattice.node(*node as usize))];
            texel[..3]
                .copy_from_slice(&normal.to_array().map(|part| f16::from_f32(part).to_bits()));
        }
    }

    /// Writes the gradient and the distance of each node into its box of an atlas.
    pub(super) fn write_texels(&self, atlas: Lattice, corner: UVec3, texels: &mut [Texel]) {
        let lattice = self.distances.lattice;
        let layers = Lattice {
            size: atlas.size.with_z(lattice.size.z),
        };
        let first = atlas.index(UVec3::Z * corner.z);
        let texels = &mut texels[first..first + layers.node_count()];
        for_each_slab(layers, texels, |first_z, slab| {
            let mut floats = Vec::new();
            for (z, layer) in (first_z..).zip(slab.chunks_mut(atlas.strides()[2])) {
                for y in 0..lattice.size.y {
                    floats.clear();
                    for x in 0..lattice.size.x {
                        let node = UVec3::new(x, y, z);
                        let Vec3 { x, y, z } = self.distances.gradient(node);
                        floats.push([x, y, z, self.distances.values[lattice.index(node)]]);
                    }
                    let start = atlas.index(UVec3::new(corner.x, y, 0));
                    let row = layer[start..start + floats.len()].as_flattened_mut();
                    row.reinterpret_cast_mut::<f16>()
                        .convert_from_f32_slice(floats.as_flattened());
                }
            }
        });
    }
}
