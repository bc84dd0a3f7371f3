//! The Rust twins of the structs in `shaders/sim/tables.wgsl`.

use anyhow::Result;
use glam::Vec3;

use crate::gpu::{Module, shader_struct};
use crate::shader_params::{Collider, Emitter};
use crate::sim::carrier::RideParams;
use crate::sim::emitters::BirthWindow;
use crate::sim::morph::MorphStep;

shader_struct! {
    pub struct PointerParams {
        position: Vec3,
        radius: f32,
        axis: Vec3,
        pull: f32,
        swirl: f32,
        damping: f32,
        hovers: u32,
        _padding: u32,
        velocity: Vec3,
        _end_padding: u32,
    }
}

shader_struct! {
    /// The start of `Params`, before its tables.
    pub struct SystemParams {
        origin: Vec3,
        dt: f32,
        bounds_min: Vec3,
        seed: u32,
        bounds_max: Vec3,
        count: u32,
        row_count: u32,
        resumes: u32,
        wall_margin: f32,
        contact_distance: f32,
        lattice_stretch: f32,
        tick: f32,
        pattern_length: u32,
        reference_mass: f32,
        coupling_mass: f32,
        impulse_unit: f32,
        body_depth: f32,
        system: u32,
        pointer: PointerParams,
        ride: RideParams,
    }
}

shader_struct! {
    pub struct Step {
        number: u32,
        next_number: u32,
        event_stamp: u32,
        time: f32,
        active_forces: u32,
        active_colliders: u32,
        spray_first: u32,
        spray_count: u32,
        wall_restitution: f32,
        wall_friction: f32,
        is_first: u32,
        body_lead: f32,
    }
}

/// Checks each struct against its twin in a solver's module.
pub fn check_layouts(module: &Module) -> Result<()> {
    module.check::<PointerParams>("Pointer")?;
    module.check::<RideParams>("Ride")?;
    module.check_start::<SystemParams>("Params")?;
    module.check::<Step>("Step")?;
    module.check::<BirthWindow>("BirthWindow")?;
    module.check::<MorphStep>("MorphStep")?;
    module.check::<Emitter>("Emitter")?;
    module.check::<Collider>("Collider")
}
