//! Scalar functions that several layers share.

/// Eases from 0 to 1, for a part that is within those.
pub fn smoothstep(part: f64) -> f64 {
    part * part * (3.0 - 2.0 * part)
}

/// The same angle, from −180° up to 180°.
pub fn wrap_degrees(degrees: f64) -> f64 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}
