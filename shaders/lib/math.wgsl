const PI = 3.14159265358979;
const TAU = 2.0 * PI;
const GOLDEN = 0.618033988749895;
// Guards a division, and is small enough to leave any real length alone.
const TINY = 1e-30;
const FAR = 1e30;

fn unit_or_zero(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), TINY));
}

fn rotate(quaternion: vec4f, vector: vec3f) -> vec3f {
    let inner = cross(quaternion.xyz, vector) + quaternion.w * vector;
    return vector + 2.0 * cross(quaternion.xyz, inner);
}

// The rotation by `first` and then by `second`.
fn multiply_quaternions(second: vec4f, first: vec4f) -> vec4f {
    let vector = second.w * first.xyz + first.w * second.xyz + cross(second.xyz, first.xyz);
    return vec4f(vector, second.w * first.w - dot(second.xyz, first.xyz));
}

// The rotation about a vector by its length in radians, up to a quarter turn. The tangent is a
// series, because a GPU's own sine is too loose at small angles.
fn rotation_by(turn: vec3f) -> vec4f {
    let half = 0.5 * turn;
    let square = dot(half, half);
    let tangent_ratio = 1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0 + square * 17.0 / 315.0));
    return normalize(vec4f(half * tangent_ratio, 1.0));
}

fn unrotate(quaternion: vec4f, vector: vec3f) -> vec3f {
    return rotate(vec4f(-quaternion.xyz, quaternion.w), vector);
}

// Tests the bits, because fast math may assume that comparisons never meet a NaN.
fn is_finite(value: f32) -> bool {
    const EXPONENT_MASK = 0x7f800000u;
    return (bitcast<u32>(value) & EXPONENT_MASK) != EXPONENT_MASK;
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn least(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// Turns a colour about the grey axis by a number of whole turns.
fn shift_hue(color: vec3f, turns: f32) -> vec3f {
    let rotation = vec4f(vec3f(sin(PI * turns) * inverseSqrt(3.0)), cos(PI * turns));
    return saturate(rotate(rotation, color));
}
