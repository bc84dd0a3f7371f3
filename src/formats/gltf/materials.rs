//! A glTF material's base colour and its texture.

use std::borrow::Cow;

use glam::{Affine2, Vec2, Vec3};
use gltf::json::texture::{Info, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use super::{Asset, buffers};
use crate::formats::Problem;
use crate::formats::linked::local_path_of_uri;
use crate::formats::mesh::{Texture, TextureCache, TextureDecoder, Wrap};

pub struct Material {
    /// Linear.
    pub color: Vec3,
    pub texture: Option<TextureUse>,
}

pub struct TextureUse {
    /// An index into the model's textures.
    pub index: u32,
    pub wrap: [Wrap; 2],
    pub transform: Affine2,
}

/// The factor and the texture, in either of glTF's two shading models.
fn base_color(material: &json::Material) -> (Vec3, Option<&Info>) {
    let extensions = material.extensions.as_ref();
    match extensions.and_then(|extensions| extensions.pbr_specular_glossiness.as_ref()) {
        Some(glossy) => (
            Vec3::from_slice(&glossy.diffuse_factor.0),
            glossy.diffuse_texture.as_ref(),
        ),
        None => {
            let rough = &material.pbr_metallic_roughness;
            (
                Vec3::from_slice(&rough.base_color_factor.0),
                rough.base_color_texture.as_ref(),
            )
        }
    }
}

fn texture_transform(info: &Info) -> Option<&json::extensions::texture::TextureTransform> {
    info.extensions.as_ref()?.texture_transform.as_ref()
}

/// Which of a primitive's sets of texture coordinates its base colour uses.
pub fn coordinate_set(material: &json::Material) -> Option<u32> {
    let info = base_color(material).1?;
    let replacement = texture_transform(info).and_then(|transform| transform.tex_coord);
    Some(replacement.unwrap_or(info.tex_coord))
}

/// By the index of the image.
pub type Textures = TextureCache<usize>;

impl Material {
    pub fn read(
        asset: &Asset,
        material: Option<&json::Material>,
        textures: &mut Textures,
    ) -> Result<Self, Problem> {
        let (color, info) = material.map_or((Vec3::ONE, None), base_color);
        let texture = match info {
            Some(info) => texture_use(asset, info, textures)?,
            None => None,
        };
        Ok(Self { color, texture })
    }
}

fn texture_use(
    asset: &Asset,
    info: &Info,
    textures: &mut Textures,
) -> Result<Option<TextureUse>, Problem> {
    let texture = asset.get(info.index, "texture")?;
    let wrap = match texture.sampler {
        Some(sampler) => {
            let sampler = asset.get(sampler, "sampler")?;
            [sampler.wrap_s, sampler.wrap_t].map(wrap_of)
        }
        None => Default::default(),
    };
    let transform = texture_transform(info).map_or(Affine2::IDENTITY, |transform| {
        // The angle is counter-clockwise, with v running down.
        let angle = -transform.rotation.0;
        let scale = Vec2::from(transform.scale.0);
        Affine2::from_scale_angle_translation(scale, angle, transform.offset.0.into())
    });
    let image = texture.source;
    let index = textures.index_of(image.value(), |decoder| load_image(asset, image, decoder));
    Ok(index.map(|index| TextureUse {
        index,
        wrap,
        transform,
    }))
}

fn wrap_of(mode: Checked<WrappingMode>) -> Wrap {
    match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => Wrap::ClampToEdge,
        Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::MirroredRepeat,
        _ => Wrap::Repeat,
    }
}

fn load_image(
    asset: &Asset,
    image: Index<json::Image>,
    decoder: &mut TextureDecoder,
) -> Result<Texture, Problem> {
    // A texture in any other format names its image in an extension.
    let image = asset.root.get(image).ok_or("it is neither PNG nor JPEG")?;
    let bytes: Cow<[u8]> = match (&image.uri, image.buffer_view) {
        (_, Some(view)) => asset.buffers.view(asset.get(view, "buffer view")?)?.into(),
        (Some(uri), _) if buffers::is_embedded(uri) => buffers::decode_embedded(uri)?.into(),
        (Some(uri), _) => decoder
            .files
            .read(asset.folder, &local_path_of_uri(uri)?)?
            .into(),
        (None, None) => return Err("it has no data".into()),
    };
    decoder.decode(&bytes)
}
