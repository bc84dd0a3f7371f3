//! Reads glTF 2.0 and GLB: the default scene's meshes, where its nodes place them.
//!
//! The `gltf` crate parses the file. Its own validation and accessors panic on some damaged files and
//! turn down quantised meshes, so indices and ranges are checked here as they are used.

mod accessor;
mod buffers;
mod materials;
mod nodes;
mod primitive;

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use buffers::Buffers;
use gltf::json::root::Get;
use gltf::json::{Index, Root};
use materials::{Material, Textures};
use nodes::Placement;
use primitive::Primitive;
use serde_json::Value;

use super::linked::local_path_of_uri;
use super::mesh::{ColorSpace, Model, Wanted};
use super::panic_guard::guarded;
use super::text::{self, left_out_note, quote};
use super::{Input, Problem};

/// For the file, and for its buffers together. GLB's own lengths have 32 bits.
const MAX_BYTES: u64 = 4 << 30;
/// Instancing lets a small file describe any number of vertices and triangles. There may be this many,
/// or one for each byte of the buffers if that is more.
const MAX_INSTANCED_ELEMENTS: u64 = 20_000_000;
/// The starts of the names of extensions that are read, or that change neither shape nor base colour.
const HARMLESS_EXTENSIONS: [&str; 7] = [
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_materials_",
    "KHR_lights_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
];

/// A parsed file with its buffers.
struct Asset<'a> {
    root: &'a Root,
    buffers: Buffers<'a>,
    folder: &'a Path,
}

impl<'a> Asset<'a> {
    fn get<T>(&self, index: Index<T>, kind: &str) -> Result<&'a T, Problem>
    where
        Root: Get<T>,
    {
        let item = self.root.get(index);
        item.ok_or_else(|| format!("it uses {kind} {index}, which it does not have"))
    }
}

fn read_file(mut input: Input<impl BufRead>) -> Result<Vec<u8>, Problem> {
    if input.length > MAX_BYTES {
        return Err("it is over 4 GiB, which is the limit for glTF".into());
    }
    let mut bytes = vec![0; input.length as usize];
    input.read_bytes(&mut bytes)?;
    Ok(bytes)
}

struct Parsed<'a> {
    root: Root,
    /// A GLB's first buffer.
    binary_chunk: Option<std::borrow::Cow<'a, [u8]>>,
}

fn parse(bytes: &[u8]) -> Result<Parsed<'_>, Problem> {
    let (json, binary_chunk) = if bytes.starts_with(b"glTF") {
        let glb = guarded(|| gltf::Glb::from_slice(bytes))?.map_err(|error| match error {
            gltf::Error::Binary(gltf::binary::Error::Version(version)) => {
                format!("it is glTF version {version}, and only version 2 is read")
            }
            _ => "its header's lengths do not fit the file, which is cut off or damaged".into(),
        })?;
        (glb.json, glb.bin)
    } else {
        (bytes.into(), None)
    };
    // Some writers pad the JSON with zeros.
    let json = serde_json::from_str(text::decode(&json).trim_end_matches('\0'));
    let mut json = json.map_err(not_valid)?;
    give_nodes_to_empty_scenes(&mut json);
    let root = guarded(|| serde_json::from_value(json))?.map_err(not_valid)?;
    Ok(Parsed { root, binary_chunk })
}

fn not_valid(error: serde_json::Error) -> Problem {
    const MAX_LETTERS: usize = 200;
    let error: String = error.to_string().chars().take(MAX_LETTERS).collect();
    format!("it is not valid glTF 2.0: {error}")
}

/// A scene's `nodes` are optional in the specification, but not in the `gltf` crate.
fn give_nodes_to_empty_scenes(json: &mut Value) {
    let scenes = json.get_mut("scenes").and_then(Value::as_array_mut);
    for scene in scenes
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
}

pub(super) fn linked_files(input: Input<impl BufRead>) -> Result<Vec<PathBuf>, Problem> {
    let bytes = read_file(input)?;
    let root = parse(&bytes)?.root;
    let buffers = root.buffers.iter().map(|buffer| &buffer.uri);
    let images = root.images.iter().map(|image| &image.uri);
    let uris = buffers.chain(images).flatten();
    let linked = uris.filter(|uri| !buffers::is_embedded(uri));
    Ok(linked
        .filter_map(|uri| local_path_of_uri(uri).ok())
        .collect())
}

fn check_required_extensions(root: &Root) -> Result<(), Problem> {
    for extension in &root.extensions_required {
        if !HARMLESS_EXTENSIONS
            .iter()
            .any(|start| extension.starts_with(start))
        {
            return Err(format!(
                "it needs the extension {}, which Motefield does not read; export it without that extension or compression",
                quote(extension)
            ));
        }
    }
    Ok(())
}

pub(super) fn read(
    input: Input<impl BufRead>,
    folder: &Path,
    wanted: Wanted,
) -> Result<Model, Problem> {
    let bytes = read_file(input)?;
    let Parsed { root, binary_chunk } = parse(&bytes)?;
    check_required_extensions(&root)?;
    let asset = Asset {
        root: &root,
        buffers: Buffers::load(&root, binary_chunk.as_deref(), folder)?,
        folder,
    };
    let placements = nodes::placements(&asset)?;
    let mut left_out = BTreeSet::new();
    let mut meshes = used_meshes(&asset, &placements, &mut left_out)?;

    let mut model = Model::default();
    model.paint.space = ColorSpace::Linear;
    let primitives = || meshes.iter().flatten();
    if primitives().any(Primitive::has_faces) && !primitives().all(Primitive::has_faces) {
        model
            .notes
            .push("its points and lines are left out, since it has a surface to sample".into());
        for mesh in &mut meshes {
            mesh.retain(Primitive::has_faces);
        }
    }
    check_size(&asset, &placements, &meshes)?;

    let mut textures = Textures::default();
    for placement in &placements.list {
        for primitive in &meshes[placement.mesh] {
            let declared = primitive.material.filter(|_| wanted != Wanted::Geometry);
            let material = Material::read(&asset, declared, &mut textures)?;
            for instance in 0..placement.instance_count() {
                let pose = placements.pose(placement, instance);
                primitive.append_to(&mut model, &pose, &material)?;
            }
        }
    }
    if placements.list.iter().any(|placement| placement.is_morphed) {
        model.notes.push("its morph targets are left out".into());
    }
    model.paint.textures = textures.textures;
    model.notes.extend(textures.first_problem);
    model
        .notes
        .extend(left_out_note("attributes", &Vec::from_iter(left_out)));
    Ok(model)
}

/// Each mesh's primitives. A mesh that the scene does not use has none.
fn used_meshes<'a>(
    asset: &'a Asset,
    placements: &nodes::Placements,
    left_out: &mut BTreeSet<String>,
) -> Result<Vec<Vec<Primitive<'a>>>, Problem> {
    let used: BTreeSet<_> = placements
        .list
        .iter()
        .map(|placement| placement.mesh)
        .collect();
    let mut meshes = Vec::new();
    for (index, mesh) in asset.root.meshes.iter().enumerate() {
        let mut primitives = Vec::new();
        for primitive in mesh.primitives.iter().filter(|_| used.contains(&index)) {
            let primitive = Primitive::new(asset, primitive, left_out)
                .map_err(|problem| format!("mesh {index}: {problem}"))?;
            primitives.extend(primitive);
        }
        meshes.push(primitives);
    }
    Ok(meshes)
}

fn check_size(
    asset: &Asset,
    placements: &nodes::Placements,
    meshes: &[Vec<Primitive>],
) -> Result<(), Problem> {
    let mesh_sizes: Vec<u64> = meshes
        .iter()
        .map(|mesh| {
            mesh.iter()
                .map(Primitive::element_count)
                .fold(0, u64::saturating_add)
        })
        .collect();
    let size = |placement: &Placement| {
        mesh_sizes[placement.mesh].saturating_mul(placement.instance_count() as u64)
    };
    let total = placements
        .list
        .iter()
        .map(size)
        .fold(0, u64::saturating_add);
    let limit = MAX_INSTANCED_ELEMENTS.max(asset.buffers.total_bytes());
    if total > limit {
        return Err(format!(
            "with its instances it has {total} vertices and triangles, and the limit is {limit}"
        ));
    }
    Ok(())
}
