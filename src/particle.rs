//! A particle as the GPU stores it: two 16-byte vectors, in two buffers.
//! `shaders/lib/particle.wgsl` has the same layout.

use glam::{DVec3, Vec3};

/// Three floats and an integer: a position and a birth step, or a velocity and a [`Tag`].
pub type Uint4 = [u32; 4];

pub fn pack(vector: Vec3, last: u32) -> Uint4 {
    let [x, y, z] = vector.to_array().map(f32::to_bits);
    [x, y, z, last]
}

pub fn vector_of(packed: &Uint4) -> Vec3 {
    Vec3::from_array([packed[0], packed[1], packed[2]].map(f32::from_bits))
}

/// An sRGB colour from 0 to 1, as bytes.
pub fn color_bytes(color: DVec3) -> [u8; 3] {
    (color * 255.0).round().to_array().map(|byte| byte as u8)
}

/// A particle's colour, its emitter, and whether it is imported or dead.
#[derive(Clone, Copy)]
pub struct Tag(u32);

impl Tag {
    const EMITTER_SHIFT: u32 = 24;
    const EMITTER_MASK: u32 = 15;
    const IMPORTED: u32 = 1 << 30;
    const DEAD: u32 = 1 << 31;

    pub const fn emitted(emitter: u32, [red, green, blue]: [u8; 3]) -> Self {
        Self(u32::from_le_bytes([red, green, blue, 0]) | emitter << Self::EMITTER_SHIFT)
    }

    pub const fn imported(color: [u8; 3]) -> Self {
        Self(Self::emitted(0, color).0 | Self::IMPORTED)
    }

    pub fn of(velocity: &Uint4) -> Self {
        Self(velocity[3])
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    pub fn is_alive(self) -> bool {
        self.0 & Self::DEAD == 0
    }

    /// `None` for an imported particle.
    pub fn emitter(self) -> Option<usize> {
        let emitter = (self.0 >> Self::EMITTER_SHIFT) & Self::EMITTER_MASK;
        (self.0 & Self::IMPORTED == 0).then_some(emitter as usize)
    }

    pub fn color(self) -> [u8; 3] {
        let [red, green, blue, _] = self.0.to_le_bytes();
        [red, green, blue]
    }
}

/// A particle, unpacked, without its birth step.
pub struct Unpacked {
    pub position: Vec3,
    pub velocity: Vec3,
    pub tag: Tag,
}

pub fn unpack(position: &Uint4, velocity: &Uint4) -> Unpacked {
    Unpacked {
        position: vector_of(position),
        velocity: vector_of(velocity),
        tag: Tag::of(velocity),
    }
}

/// `shaders/lib/compact.wgsl` has the layout. A compact particle takes its emitter's colour.
pub fn unpack_compact(packed: &Uint4, emitter_colors: &[[u8; 3]]) -> Unpacked {
    const POSITION_BITS: u32 = 18;
    const POSITION_BIAS: f32 = 131_071.0;
    const EXPONENT_SHIFT: u32 = 22;
    const FINEST_EXPONENT: i32 = -29;
    const EMITTER_SHIFT: u32 = 27;

    let [x, y, z, w] = *packed;
    let z_bits = (x >> POSITION_BITS) | (y >> POSITION_BITS) << (32 - POSITION_BITS);
    let unit = 2f32.powi(FINEST_EXPONENT + ((y >> EXPONENT_SHIFT) & 31) as i32);
    let coordinate = |bits: u32| ((bits % (1 << POSITION_BITS)) as f32 - POSITION_BIAS) * unit;
    let half_float = |bits: u32| half::f16::from_bits(bits as u16).to_f32();
    let emitter = (y >> EMITTER_SHIFT) & Tag::EMITTER_MASK;
    let color = emitter_colors
        .get(emitter as usize)
        .copied()
        .unwrap_or_default();
    Unpacked {
        position: Vec3::from([x, y, z_bits].map(coordinate)),
        velocity: Vec3::from([z, z >> 16, w].map(half_float)),
        tag: Tag(Tag::emitted(emitter, color).0 | (y & Tag::DEAD)),
    }
}
