//! Walks a glTF scene's nodes, to find where each mesh stands.

use glam::{DMat4, DQuat, DVec3, DVec4, Mat4, Vec3, Vec4};
use gltf::json::{self, Index, Node};
use serde::Deserialize;

use super::Asset;
use super::accessor::Accessor;
use crate::formats::Problem;

/// One node's use of a mesh.
pub struct Placement<'a> {
    /// An index into the file's meshes, which is known to be valid.
    pub mesh: usize,
    /// Whether morph targets change the mesh's shape by default.
    pub is_morphed: bool,
    world_from_node: DMat4,
    instances: Option<Instances<'a>>,
    skin: Option<usize>,
}

impl Placement<'_> {
    pub fn instance_count(&self) -> usize {
        self.instances
            .as_ref()
            .map_or(1, |instances| instances.count)
    }
}

/// How one copy of a mesh is taken to the world.
pub struct Pose<'a> {
    pub world_from_mesh: DMat4,
    /// For a skinned mesh, each joint's transform, which stands in place of the node's.
    pub joints: Option<&'a [DMat4]>,
}

pub struct Placements<'a> {
    pub list: Vec<Placement<'a>>,
    /// The joints' transforms of each skin.
    skins: Vec<Vec<DMat4>>,
}

impl Placements<'_> {
    pub fn pose(&self, placement: &Placement, instance: usize) -> Pose<'_> {
        let node_from_mesh = match &placement.instances {
            Some(instances) => instances.transform(instance),
            None => DMat4::IDENTITY,
        };
        Pose {
            world_from_mesh: placement.world_from_node * node_from_mesh,
            joints: placement.skin.map(|skin| &self.skins[skin][..]),
        }
    }
}

pub fn placements<'a>(asset: &'a Asset) -> Result<Placements<'a>, Problem> {
    let hierarchy = Hierarchy::new(asset)?;
    let root = asset.root;
    let scene = match root.scene {
        Some(index) => Some(asset.get(index, "scene")?),
        None => root.scenes.first(),
    };
    let mut waiting = match scene {
        Some(scene) => scene.nodes.clone(),
        None => hierarchy.roots,
    };
    // So that they are taken in the file's order.
    waiting.reverse();
    let mut is_visited = vec![false; root.nodes.len()];
    let mut list = Vec::new();
    while let Some(index) = waiting.pop() {
        let node = asset.get(index, "node")?;
        // Some writers list a child among the scene's roots too.
        if std::mem::replace(&mut is_visited[index.value()], true) {
            continue;
        }
        waiting.extend(node.children.iter().flatten().rev());
        let Some(mesh_index) = node.mesh else {
            continue;
        };
        let mesh = asset.get(mesh_index, "mesh")?;
        if let Some(skin) = node.skin {
            asset.get(skin, "skin")?;
        }
        let weights = node.weights.as_ref().or(mesh.weights.as_ref());
        list.push(Placement {
            mesh: mesh_index.value(),
            is_morphed: weights.is_some_and(|weights| weights.iter().any(|weight| *weight != 0.0)),
            world_from_node: hierarchy.world_from_node[index.value()],
            instances: Instances::of(asset, node)?,
            skin: node.skin.map(|skin| skin.value()),
        });
    }
    let joints_of = |skin| joint_transforms(asset, skin, &hierarchy.world_from_node);
    let skins = root.skins.iter().map(joints_of).collect::<Result<_, _>>()?;
    Ok(Placements { list, skins })
}

struct Hierarchy {
    roots: Vec<Index<Node>>,
    world_from_node: Vec<DMat4>,
}

impl Hierarchy {
    /// Refuses nodes that are not a set of trees, whose walk might never end.
    fn new(asset: &Asset) -> Result<Self, Problem> {
        let nodes = &asset.root.nodes;
        let mut has_parent = vec![false; nodes.len()];
        for child in nodes.iter().flat_map(|node| node.children.iter().flatten()) {
            asset.get(*child, "node")?;
            if std::mem::replace(&mut has_parent[child.value()], true) {
                return Err(format!("node {child} has two parents, which glTF forbids"));
            }
        }
        let roots = (0..nodes.len()).filter(|index| !has_parent[*index]);
        let roots: Vec<_> = roots.map(|index| Index::new(index as u32)).collect();
        let mut world_from_node = vec![None; nodes.len()];
        let mut waiting: Vec<_> = roots.iter().map(|root| (*root, DMat4::IDENTITY)).collect();
        while let Some((index, world_from_parent)) = waiting.pop() {
            let node = asset.get(index, "node")?;
            let transform = world_from_parent * parent_from_node(node);
            world_from_node[index.value()] = Some(transform);
            waiting.extend(
                node.children
                    .iter()
                    .flatten()
                    .map(|child| (*child, transform)),
            );
        }
        // No root leads to the nodes of a cycle.
        let world_from_node: Option<_> = world_from_node.into_iter().collect();
        Ok(Self {
            roots,
            world_from_node: world_from_node.ok_or("its nodes form a cycle, which glTF forbids")?,
        })
    }
}

fn compose(scale: DVec3, rotation: DVec4, translation: DVec3) -> DMat4 {
    let rotation = DQuat::from_vec4(rotation.normalize_or(DVec4::W));
    DMat4::from_scale_rotation_translation(scale, rotation, translation)
}

fn parent_from_node(node: &Node) -> DMat4 {
    if let Some(matrix) = &node.matrix {
        return Mat4::from_cols_array(matrix).as_dmat4();
    }
    compose(
        node.scale.map_or(Vec3::ONE, Vec3::from).as_dvec3(),
        node.rotation
            .map_or(Vec4::W, |rotation| rotation.0.into())
            .as_dvec4(),
        node.translation.map_or(Vec3::ZERO, Vec3::from).as_dvec3(),
    )
}

fn joint_transforms(
    asset: &Asset,
    skin: &json::Skin,
    world_from_node: &[DMat4],
) -> Result<Vec<DMat4>, Problem> {
    let inverse_binds = skin
        .inverse_bind_matrices
        .map(|index| Accessor::new(asset, index, 16));
    let inverse_binds = inverse_binds.transpose()?;
    let mut transforms = Vec::new();
    for (index, joint) in skin.joints.iter().enumerate() {
        asset.get(*joint, "node")?;
        let joint_from_mesh = match &inverse_binds {
            Some(matrices) if index < matrices.count => matrices.matrix(index),
            Some(_) => return Err("a skin has fewer matrices than joints".into()),
            None => DMat4::IDENTITY,
        };
        transforms.push(world_from_node[joint.value()] * joint_from_mesh);
    }
    Ok(transforms)
}

/// The copies that `EXT_mesh_gpu_instancing` makes of a node's mesh.
struct Instances<'a> {
    count: usize,
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct InstanceAttributes {
    translation: Option<Index<json::Accessor>>,
    rotation: Option<Index<json::Accessor>>,
    scale: Option<Index<json::Accessor>>,
}

impl<'a> Instances<'a> {
    fn of(asset: &'a Asset, node: &Node) -> Result<Option<Self>, Problem> {
        const NAME: &str = "EXT_mesh_gpu_instancing";
        let extensions = node.extensions.as_ref();
        let Some(extension) = extensions.and_then(|extensions| extensions.others.get(NAME)) else {
            return Ok(None);
        };
        let attributes = InstanceAttributes::deserialize(&extension["attributes"])
            .map_err(|_| format!("a node's `{NAME}` is damaged"))?;
        let open = |index: Option<_>, components| {
            index
                .map(|index| Accessor::new(asset, index, components))
                .transpose()
        };
        let translations = open(attributes.translation, 3)?;
        let rotations = open(attributes.rotation, 4)?;
        let scales = open(attributes.scale, 3)?;
        let accessors = [&translations, &rotations, &scales].into_iter().flatten();
        let counts: Vec<_> = accessors.map(|accessor| accessor.count).collect();
        if counts
            .iter()
            .any(|count| *count != counts[0] || *count == 0)
        {
            return Err(format!(
                "the attributes of a node's `{NAME}` are empty or differ in length"
            ));
        }
        Ok(Some(Self {
            count: counts.first().map_or(1, |count| *count),
            translations,
            rotations,
            scales,
        }))
    }

    fn transform(&self, index: usize) -> DMat4 {
        compose(
            self.scales
                .as_ref()
                .map_or(DVec3::ONE, |all| all.vec3(index)),
            self.rotations
                .as_ref()
                .map_or(DVec4::W, |all| all.vec4(index)),
            self.translations
                .as_ref()
                .map_or(DVec3::ZERO, |all| all.vec3(index)),
        )
    }
}
