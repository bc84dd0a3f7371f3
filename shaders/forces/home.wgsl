//! about = """Pulls each particle back to where it began, so that a shape can be blown apart \
//!     and re-form."""
//! [params]
//! stiffness = {
//!     value = 6, range = [0, 50], unit = "1/s²",
//!     help = "The acceleration for each metre from home. Add drag to let particles settle.",
//! }

fn home_acceleration(force: Home, at: Probe) -> vec3f {
    return force.stiffness * (at.home - at.position);
}
