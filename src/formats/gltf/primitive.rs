//! One draw of a glTF mesh: triangles, a strip, a fan, lines or points.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3, Vec3};
use gltf::json;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;

use super::Asset;
use super::accessor::Accessor;
use super::materials::{self, Material};
use super::nodes::Pose;
use crate::formats::Problem;
use crate::formats::mesh::{Model, TexturedFace};

/// Four of the joints that move each vertex.
struct Influences<'a> {
    joints: Accessor<'a>,
    weights: Accessor<'a>,
}

pub struct Primitive<'a> {
    pub material: Option<&'a json::Material>,
    mode: Mode,
    indices: Option<Accessor<'a>>,
    positions: Accessor<'a>,
    colors: Option<Accessor<'a>>,
    texture_coordinates: Option<Accessor<'a>>,
    influences: Vec<Influences<'a>>,
}

impl<'a> Primitive<'a> {
    /// `None` if it draws nothing. Adds the names of the attributes that are not read to `left_out`.
    pub fn new(
        asset: &'a Asset,
        primitive: &json::mesh::Primitive,
        left_out: &mut BTreeSet<String>,
    ) -> Result<Option<Self>, Problem> {
        let Checked::Valid(mode) = primitive.mode else {
            return Err("a primitive has an unknown mode".into());
        };
        let index_of = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let Some(positions) = index_of(Semantic::Positions) else {
            return Ok(None);
        };
        let positions = Accessor::new(asset, positions, 3)?;
        let vertices = positions.count;
        let attribute = |semantic, components| -> Result<_, Problem> {
            let Some(index) = index_of(semantic) else {
                return Ok(None);
            };
            let accessor = Accessor::new(asset, index, components)?;
            if accessor.count < vertices {
                return Err(format!(
                    "accessor {index} has fewer elements than there are vertices"
                ));
            }
            Ok(Some(accessor))
        };
        let material = primitive.material.map(|index| asset.get(index, "material"));
        let material = material.transpose()?;
        let texture_coordinates = match material.and_then(materials::coordinate_set) {
            Some(set) => attribute(Semantic::TexCoords(set), 2)?,
            None => None,
        };
        const MAX_INFLUENCE_SETS: u32 = 8;
        let mut influences = Vec::new();
        for set in 0..MAX_INFLUENCE_SETS {
            if let Some(joints) = attribute(Semantic::Joints(set), 4)?
                && let Some(weights) = attribute(Semantic::Weights(set), 4)?
            {
                influences.push(Influences { joints, weights });
            }
        }
        for semantic in primitive.attributes.keys() {
            if let Checked::Valid(Semantic::Extras(_) | Semantic::Colors(1..)) = semantic {
                left_out.insert(semantic.to_string());
            }
        }
        let indices = primitive
            .indices
            .map(|index| Accessor::new(asset, index, 1));
        let primitive = Self {
            material,
            mode,
            indices: indices.transpose()?,
            positions,
            // Integer colours are always fractions, though some writers do not say so.
            colors: attribute(Semantic::Colors(0), 3)?.map(Accessor::normalized),
            texture_coordinates,
            influences,
        };
        Ok((primitive.index_count() > 0).then_some(primitive))
    }

    pub fn has_faces(&self) -> bool {
        matches!(
            self.mode,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan
        )
    }

    fn index_count(&self) -> usize {
        self.indices.as_ref().unwrap_or(&self.positions).count
    }

    fn triangle_count(&self) -> usize {
        match self.mode {
            Mode::Triangles => self.index_count() / 3,
            Mode::TriangleStrip | Mode::TriangleFan => self.index_count().saturating_sub(2),
            _ => 0,
        }
    }

    /// Whether the model gets a vertex for each index, and not a copy of the vertex arrays.
    /// Many primitives may share those arrays, and each use only a small part.
    fn has_vertex_per_index(&self) -> bool {
        self.mode == Mode::Points || self.index_count() < self.positions.count
    }

    fn vertex_count(&self) -> usize {
        if self.has_vertex_per_index() {
            self.index_count()
        } else {
            self.positions.count
        }
    }

    /// The vertices and triangles that one copy adds to the model.
    pub fn element_count(&self) -> u64 {
        (self.vertex_count().max(1) as u64).saturating_add(self.triangle_count() as u64)
    }

    /// The element of the vertex arrays that the index at `place` names.
    fn vertex_at(&self, place: usize) -> Result<usize, Problem> {
        let Some(indices) = &self.indices else {
            return Ok(place);
        };
        let [vertex] = indices.get(place);
        let count = self.positions.count;
        if !(0.0..count as f64).contains(&vertex) {
            return Err(format!(
                "a primitive uses vertex {vertex}, and there are {count}"
            ));
        }
        Ok(vertex as usize)
    }

    /// The places among the indices of a triangle's corners.
    fn corner_places(&self, triangle: usize) -> [usize; 3] {
        match self.mode {
            Mode::TriangleStrip if triangle % 2 == 1 => [triangle, triangle + 2, triangle + 1],
            Mode::TriangleStrip => [triangle, triangle + 1, triangle + 2],
            Mode::TriangleFan => [triangle + 1, triangle + 2, 0],
            _ => [3 * triangle, 3 * triangle + 1, 3 * triangle + 2],
        }
    }

    fn world_position(&self, vertex: usize, pose: &Pose) -> Result<DVec3, Problem> {
        let position = self.positions.vec3(vertex).extend(1.0);
        let Some(transforms) = pose.joints.filter(|_| !self.influences.is_empty()) else {
            return Ok((pose.world_from_mesh * position).truncate());
        };
        // Linear blend skinning.
        let mut sum = DVec3::ZERO;
        let mut total_weight = 0.0;
        for Influences { joints, weights } in &self.influences {
            let pairs = joints
                .get::<4>(vertex)
                .into_iter()
                .zip(weights.get::<4>(vertex));
            for (joint, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
                let transform = transforms.get(joint as usize);
                let transform = transform.ok_or("a vertex uses a joint that its skin lacks")?;
                sum += weight * (*transform * position).truncate();
                total_weight += weight;
            }
        }
        Ok(if total_weight > 0.0 {
            sum / total_weight
        } else {
            position.truncate()
        })
    }

    pub fn append_to(
        &self,
        model: &mut Model,
        pose: &Pose,
        material: &Material,
    ) -> Result<(), Problem> {
        let first_vertex = model.mesh.vertices.len();
        self.append_vertices(model, pose, material)?;
        // A mirroring transform turns the faces inside out.
        let is_mirrored = pose.world_from_mesh.determinant() < 0.0;
        for triangle in 0..self.triangle_count() {
            let mut places = self.corner_places(triangle);
            if is_mirrored {
                places.swap(1, 2);
            }
            let [a, b, c] = places.map(|place| self.vertex_at(place));
            let vertices = [a?, b?, c?];
            let offsets = if self.has_vertex_per_index() {
                places
            } else {
                vertices
            };
            let index = model.mesh.triangles.len();
            model
                .mesh
                .triangles
                .push(offsets.map(|offset| (first_vertex + offset) as u32));
            if let (Some(texture), Some(coordinates)) =
                (&material.texture, &self.texture_coordinates)
            {
                let transformed = |vertex| {
                    let coordinates = DVec2::from_array(coordinates.get(vertex)).as_vec2();
                    texture.transform.transform_point2(coordinates)
                };
                let face = TexturedFace {
                    texture: texture.index,
                    wrap: texture.wrap,
                    coordinates: vertices.map(transformed),
                };
                model.paint.push_textured_face(index, face);
            }
        }
        Ok(())
    }

    fn append_vertices(
        &self,
        model: &mut Model,
        pose: &Pose,
        material: &Material,
    ) -> Result<(), Problem> {
        for offset in 0..self.vertex_count() {
            let vertex = if self.has_vertex_per_index() {
                self.vertex_at(offset)?
            } else {
                offset
            };
            let index = model.mesh.add_vertex(self.world_position(vertex, pose)?)? as usize;
            if let Some(colors) = &self.colors {
                let color = material.color * colors.vec3(vertex).as_vec3();
                model.paint.push_vertex_color(index, color);
            } else if material.color != Vec3::ONE {
                model.paint.push_vertex_color(index, material.color);
            }
        }
        Ok(())
    }
}
