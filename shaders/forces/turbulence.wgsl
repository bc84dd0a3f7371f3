//! about = "Swirling curl noise, which stirs particles without bunching them."
//! [params]
//! strength = {
//!     value = 2, range = [0, 20], log = true, unit = "m/s²",
//!     help = "The typical acceleration.",
//! }
//! size = {
//!     value = 1, range = [0.05, 10], log = true, unit = "m",
//!     help = "The width of the largest eddies.",
//! }
//! detail = {
//!     value = 0.3, range = [0, 1], strict = true,
//!     help = "The strength of finer eddies on top of them.",
//! }
//! evolve = {
//!     value = 0.1, type = "phase", range = [0, 2], log = true, unit = "1/s",
//!     label = "rate of change",
//!     help = "How fast the pattern changes.",
//! }

fn turbulence_acceleration(force: Turbulence, at: Probe) -> vec3f {
    let place = at.position / force.size;
    var swirl = curl_noise(place, force.evolve);
    if force.detail > 0.0 {
        // The ratio and the shift keep the second octave from lining up with the first.
        const LACUNARITY = 2.7;
        const SHIFT = 17.3;
        swirl += force.detail * curl_noise(LACUNARITY * place + SHIFT, 2.0 * force.evolve);
    }
    return force.strength * swirl;
}
