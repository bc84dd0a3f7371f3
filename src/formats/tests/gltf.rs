//! glTF and GLB.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::*;

const FLOAT: u32 = 5126;
const UNSIGNED_BYTE: u32 = 5121;
const POINTS: u32 = 0;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// A file that is being put together. It starts as a square from (0, 0, 0) to (2, 2, 0).
pub struct Sample {
    json: Value,
    buffer: Vec<u8>,
}

impl Sample {
    pub fn square() -> Self {
        let mut sample = Self {
            json: json!({
                "asset": { "version": "2.0" },
                "scenes": [{ "nodes": [0] }],
                "nodes": [{ "mesh": 0 }],
                "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
                "accessors": [],
                "bufferViews": [],
            }),
            buffer: Vec::new(),
        };
        sample.add_floats(&[
            [0.0, 0.0, 0.0],
            [2.0, 0.0, 0.0],
            [2.0, 2.0, 0.0],
            [0.0, 2.0, 0.0],
        ]);
        sample.add_bytes(&[[0], [1], [2], [0], [2], [3]]);
        sample
    }

    /// With every feature that needs no other file.
    pub fn elaborate() -> Self {
        let mut sample = Self::square();
        sample.add_texture();
        sample.primitive()["attributes"]["COLOR_0"] = sample.add_bytes(&[[9, 8, 7]; 4]);
        let instances =
            json!({ "attributes": { "TRANSLATION": sample.add_floats(&[[1.0; 3]; 2]) } });
        sample.json["nodes"] = json!([
            { "children": [1], "scale": [1, 2, 3] },
            { "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": instances } },
        ]);
        sample
    }

    fn add_accessor(&mut self, bytes: &[u8], component: u32, width: usize, count: usize) -> Value {
        let shape = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        let index = views.len();
        views.push(
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() }),
        );
        self.buffer.extend(bytes);
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        accessors.push(json!({ "bufferView": index, "componentType": component, "type": shape, "count": count }));
        index.into()
    }

    fn add_floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> Value {
        self.add_accessor(
            bytemuck::cast_slice(elements.as_flattened()),
            FLOAT,
            N,
            elements.len(),
        )
    }

    fn add_bytes<const N: usize>(&mut self, elements: &[[u8; N]]) -> Value {
        self.add_accessor(elements.as_flattened(), UNSIGNED_BYTE, N, elements.len())
    }

    /// Red where y is above 1, and blue below.
    fn add_texture(&mut self) {
        let coordinates = self.add_floats(&[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
        self.primitive()["attributes"]["TEXCOORD_0"] = coordinates;
        self.primitive()["material"] = 0.into();
        self.json["materials"] =
            json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
        self.json["textures"] = json!([{ "source": 0 }]);
        self.json["images"] = json!([{ "uri": embedded(&meshes::two_texel_png()) }]);
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn text_with_buffer(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.buffer.len(), "uri": uri }]);
        json.to_string()
    }

    pub fn text(&self) -> String {
        self.text_with_buffer(Some(&embedded(&self.buffer)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let glb = ::gltf::Glb {
            header: ::gltf::binary::Header {
                magic: *b"glTF",
                version: 2,
                length: 0,
            },
            json: self.text_with_buffer(None).into_bytes().into(),
            bin: Some(self.buffer[..].into()),
        };
        glb.to_vec().unwrap()
    }

    fn points(&self) -> Points {
        read("glb", self.glb()).unwrap()
    }
}

fn embedded(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        BASE64_STANDARD.encode(bytes)
    )
}

#[test]
fn a_second_scene_may_be_empty() {
    let mut sample = Sample::square();
    sample.json["scenes"] = json!([{ "nodes": [0], "extras": { "a": 1 } }, { "name": "Empty" }]);
    assert_centroid(&sample.points(), [1.0, 1.0, 0.0]);
}

#[test]
fn nodes_place_and_repeat_their_meshes() {
    let mut sample = Sample::square();
    assert_centroid(&read("gltf", sample.text()).unwrap(), [1.0, 1.0, 0.0]);
    assert!(!sample.points().colored);
    let quarter_turn_about_z = [0.0, 0.0, 0.5f32.sqrt(), 0.5f32.sqrt()];
    sample.json["nodes"] = json!([
        { "children": [1, 2], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1] },
        { "mesh": 0 },
        { "mesh": 0, "scale": [3, 1, 1], "rotation": quarter_turn_about_z, "translation": [10, 0, 0] },
        { "mesh": 0, "translation": [100, 0, 0] },
    ]);
    // A quarter of the area is about (1, 1), and the rest about (9, 3). The last node is in no scene.
    assert_centroid(&sample.points(), [7.0, 2.5, 5.0]);

    let translations = sample.add_floats(&[[0.0, 0.0, 0.0], [0.0, 0.0, 4.0]]);
    let instances = json!({ "attributes": { "TRANSLATION": translations } });
    sample.json["nodes"] = json!([{ "mesh": 0, "scale": [1, 1, 2], "extensions": { "EXT_mesh_gpu_instancing": instances } }]);
    assert_centroid(&sample.points(), [1.0, 1.0, 4.0]);
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let mut sample = Sample::square();
    sample.primitive()["attributes"]["JOINTS_0"] = sample.add_bytes(&[[0, 1, 0, 0]; 4]);
    sample.primitive()["attributes"]["WEIGHTS_0"] = sample.add_floats(&[[0.5, 0.5, 0.0, 0.0]; 4]);
    let inverse_bind = glam::Mat4::from_translation(Vec3::NEG_X).to_cols_array();
    sample.json["skins"] =
        json!([{ "joints": [1, 2], "inverseBindMatrices": sample.add_floats(&[inverse_bind; 2]) }]);
    sample.json["nodes"] =
        json!([{ "mesh": 0, "skin": 0, "scale": [9, 9, 9] }, {}, { "translation": [0, 0, 4] }]);
    assert_centroid(&sample.points(), [0.0, 1.0, 2.0]);
}

#[test]
fn strips_fans_and_points_are_read() {
    for (mode, indices) in [(TRIANGLE_STRIP, [0, 1, 3, 2]), (TRIANGLE_FAN, [0, 1, 2, 3])] {
        let mut sample = Sample::square();
        sample.primitive()["indices"] = sample.add_bytes(&indices.map(|index| [index]));
        sample.primitive()["mode"] = mode.into();
        assert_centroid(&sample.points(), [1.0, 1.0, 0.0]);
    }
    let mut sample = Sample::square();
    sample.primitive()["indices"] = sample.add_bytes(&[[1], [3]]);
    sample.primitive()["mode"] = POINTS.into();
    assert_eq!(
        positions(&sample.points()),
        [[2.0, 0.0, 0.0], [0.0, 2.0, 0.0]]
    );
    assert!(!sample.points().is_sampled);
}

#[test]
fn quantised_strided_and_sparse_accessors_are_read() {
    let mut sample = Sample::square();
    let positions_index = sample.add_bytes(&[[0, 255, 0, 9], [255, 0, 0, 9], [1, 1, 1, 9]]);
    *sample.primitive() = json!({ "attributes": { "POSITION": positions_index }, "mode": POINTS });
    let sparse = json!({
        "count": 1,
        "indices": { "bufferView": sample.add_bytes(&[[2]]), "componentType": UNSIGNED_BYTE },
        "values": { "bufferView": sample.add_bytes(&[[0, 0, 255]]) },
    });
    sample.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    sample.json["bufferViews"][2]["byteStride"] = 4.into();
    sample.json["accessors"][2]["type"] = "VEC3".into();
    sample.json["accessors"][2]["normalized"] = true.into();
    sample.json["accessors"][2]["sparse"] = sparse;
    assert_eq!(
        positions(&sample.points()),
        [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]
    );
}

#[test]
fn colours_are_multiplied_as_linear_light_and_then_encoded() {
    let mut sample = Sample::square();
    sample.primitive()["material"] = 0.into();
    sample.json["materials"] =
        json!([{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0.5, 1] } }]);
    assert_eq!(colors(&sample.points())[0], [255, 188, 188]);
    sample.primitive()["attributes"]["COLOR_0"] = sample.add_floats(&[[0.5, 0.5, 0.0, 1.0]; 4]);
    assert_eq!(colors(&sample.points())[0], [188, 137, 0]);

    let mut sample = Sample::square();
    sample.add_texture();
    let points = sample.points();
    for ([_, y, _], color) in positions(&points).into_iter().zip(colors(&points)) {
        assert_eq!(color, if y > 1.0 { [255, 0, 0] } else { [0, 0, 255] });
    }
    sample.json["images"][0]["uri"] = "lost.png".into();
    assert_eq!(
        note(&sample.points()),
        "a texture is left out: `lost.png` is missing"
    );
}

#[test]
fn a_buffer_is_read_only_from_a_local_regular_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gltf");
    let sample = Sample::square();
    std::fs::write(folder.path().join("my data.bin"), &sample.buffer).unwrap();
    std::fs::write(folder.path().join("short.bin"), [0]).unwrap();
    let read_with = |uri| {
        std::fs::write(&path, sample.text_with_buffer(Some(uri))).unwrap();
        read_points(&path, SAMPLING)
    };
    assert_centroid(&read_with("my%20data.bin").unwrap(), [1.0, 1.0, 0.0]);
    assert_eq!(linked_files(&path).unwrap(), [Path::new("my data.bin")]);
    for (uri, reason) in [
        ("https://example.invalid/a.bin", "not a local file"),
        ("//example.invalid/share/a.bin", "not a local file"),
        (".", "not a regular file"),
        ("lost.bin", "`lost.bin` is missing"),
        ("short.bin", "should have 54 bytes, but has 1"),
    ] {
        let message = read_with(uri).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_file_that_lies_loops_or_needs_an_extension_is_refused() {
    let assert_refused_with = |pointer: &str, value: Value, reason: &str| {
        let mut sample = Sample::square();
        sample.json["extensionsRequired"] = json!([]);
        *sample.json.pointer_mut(pointer).unwrap() = value;
        assert_refused("gltf", sample.text(), reason);
    };
    let draco = "KHR_draco_mesh_compression";
    assert_refused_with("/extensionsRequired", json!([draco]), draco);
    assert_refused_with(
        "/accessors/0/count",
        json!(u64::MAX),
        "its buffer view holds 4",
    );
    assert_refused_with(
        "/accessors/0/count",
        json!(3),
        "uses vertex 3, and there are 3",
    );
    assert_refused_with(
        "/bufferViews/0/byteLength",
        json!(u64::MAX),
        "outside its buffer",
    );
    assert_refused_with(
        "/nodes",
        json!([{ "children": [1] }, { "children": [0] }]),
        "cycle",
    );
    assert_refused_with("/nodes", json!([{ "children": [1, 1] }, {}]), "two parents");
    assert_refused_with("/nodes/0/mesh", json!(7), "mesh 7");
    let glb = Sample::square().glb();
    assert_refused("glb", &glb[..glb.len() - 1], "cut off");

    let mut sample = Sample::square();
    sample.primitive()["indices"] = sample.add_bytes(&[[0]; 30_000]);
    let instances = json!({ "attributes": { "TRANSLATION": sample.add_bytes(&[[0; 3]; 3000]) } });
    sample.json["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": instances });
    assert_refused(
        "glb",
        sample.glb(),
        "30012000 vertices and triangles, and the limit is 20000000",
    );
}
