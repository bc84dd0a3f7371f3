//! Ready-made parts, such as a tap or a flame, that come out right for the scene that they join.
//!
//! Most are a small scene in `templates/`, written for the empty scene's box. A [`Stage`] scales
//! and places it, and `joining.rs` keeps it and the scene's other systems out of each other's way.

mod empty;
mod fire;
mod joining;
mod opener;
mod sand;
mod stage;
#[cfg(test)]
mod tests;
mod water;

use super::systems::{self, Refusal};
use crate::scene::params::{BoundsKind, Look};
use crate::scene::{Address, Scene};
use crate::sim::{Start, solvers};
pub use empty::{empty_scene, has_no_particles, placeholder, start_with_emitter};
use joining::Weight;
pub use opener::{new_morph, shape_width};
use stage::Stage;

/// A software device gets this many times fewer particles.
const SOFTWARE_THINNING: u32 = 12;
/// A system of no more particles costs too little to thin.
const SMALL_COUNT: u32 = 6000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Tap,
    Pool,
    FloatingBall,
    Flame,
    Smoke,
    Sparks,
    Logs,
    Floor,
    Mesh,
    Sand,
    Snow,
    Word,
    Burst,
    Morph,
}

/// What a part depends on besides the scene.
pub struct Setting<'a> {
    pub start: &'a Start,
    /// When a burst or a morph begins.
    pub time: f64,
    pub is_software: bool,
}

impl Setting<'_> {
    /// The count for this device, of a system that has `count` on a laptop's GPU.
    fn count(&self, count: u32) -> u32 {
        if self.is_software && count > SMALL_COUNT {
            count / SOFTWARE_THINNING
        } else {
            count
        }
    }
}

impl Part {
    pub const ALL: [Self; 14] = [
        Self::Tap,
        Self::Pool,
        Self::FloatingBall,
        Self::Flame,
        Self::Smoke,
        Self::Sparks,
        Self::Logs,
        Self::Floor,
        Self::Mesh,
        Self::Sand,
        Self::Snow,
        Self::Word,
        Self::Burst,
        Self::Morph,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Tap => "Tap",
            Self::Pool => "Pool",
            Self::FloatingBall => "Floating ball",
            Self::Flame => "Flame",
            Self::Smoke => "Smoke",
            Self::Sparks => "Sparks",
            Self::Logs => "Logs",
            Self::Floor => "Floor",
            Self::Mesh => "Mesh obstacle",
            Self::Sand => "Sand",
            Self::Snow => "Snow",
            Self::Word => "Word",
            Self::Burst => "Burst",
            Self::Morph => "Morph",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Tap => "A stream of water from above. It joins the liquid that is there.",
            Self::Pool => "Water that covers the floor.",
            Self::FloatingBall => "A light rigid body. It brings a pool if there is none.",
            Self::Flame => "Fire in simulated air, which lights what is round it.",
            Self::Smoke => "A rising plume. Over a flame it rides the fire's draught.",
            Self::Sparks => "Embers that fly up and fade.",
            Self::Logs => "Five logs for a fire.",
            Self::Floor => "Rough ground without an edge.",
            Self::Mesh => "A solid in the middle of the floor. Browse then makes it your own mesh.",
            Self::Sand => "A heap of grains, to one side. Beside water it lies on a bank.",
            Self::Snow => "Flakes that drift down and settle.",
            Self::Word => "Your text in glowing particles.",
            Self::Burst => "Throws the particles apart for half a second, from the present time.",
            Self::Morph => {
                "From the present time, the particles burst and re-form as another word, or as your logo."
            }
        }
    }

    fn needs_box(self) -> bool {
        matches!(
            self,
            Self::Tap | Self::Pool | Self::FloatingBall | Self::Flame | Self::Smoke | Self::Sand
        )
    }

    pub fn check(self, scene: &Scene, start: &Start) -> Result<(), Refusal> {
        if matches!(self, Self::Burst | Self::Morph) {
            let has_particles = !has_no_particles(scene);
            return (has_particles.then_some(())).ok_or("There are no particles to move yet.");
        }
        if scene.is_flat() {
            return Err("This scene is flat, and the part needs three dimensions.");
        }
        if self.needs_box() && BoundsKind::of(&scene.bounds) == BoundsKind::Wrap {
            return Err("It needs a floor and walls, but this scene's bounds wrap.");
        }
        match self {
            Self::Logs | Self::Floor | Self::Mesh => Ok(()),
            Self::Tap | Self::Pool | Self::FloatingBall
                if water::liquid(scene, start).is_some() =>
            {
                Ok(())
            }
            _ => systems::check_addition(scene, start),
        }
    }

    /// Returns the block to select. A refusal leaves the scene as it was.
    pub fn add_to(self, scene: &mut Scene, setting: &Setting) -> Result<Address, Refusal> {
        self.check(scene, setting.start)?;
        let mut grown = scene.clone();
        if self.needs_box() {
            stage::give_box(&mut grown);
        }
        let stage = Stage::of(&grown);
        let address = self.build(&mut grown, stage, setting);
        let has_water = |scene: &Scene| water::liquid(scene, setting.start).is_some();
        if has_water(&grown) && !has_water(scene) {
            sand::move_heaps_to_banks(&mut grown, stage);
        }
        let is_overfull =
            |(address, _): (Address, _)| address.index >= *address.section.count().end();
        if grown.blocks().any(is_overfull) || systems::is_overfull(&grown) {
            return Err("The scene has no room for all that this part needs.");
        }
        solvers::check(&grown).map_err(|_| "The bounds are too large for this part.")?;
        *scene = grown;
        Ok(address)
    }

    fn build(self, scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
        match self {
            Self::Tap => water::add_tap(scene, stage, setting),
            Self::Pool => water::add_pool(scene, stage, setting),
            Self::FloatingBall => water::add_ball(scene, stage, setting),
            Self::Flame => fire::add_flame(scene, stage, setting),
            Self::Smoke => fire::add_smoke(scene, stage, setting),
            Self::Sparks => fire::add_sparks(scene, stage, setting),
            Self::Logs => fire::add_logs(scene, stage),
            Self::Floor => add_floor(scene, stage),
            Self::Mesh => {
                let template = include_str!("templates/mesh.toml");
                let part = stage.beside_copies(scene, template).place(template);
                joining::add_colliders(scene, part)
            }
            Self::Sand => sand::add_sand(scene, stage, setting),
            Self::Snow => {
                empty::switch_light_on(scene);
                let part = stage.place(include_str!("templates/snow.toml"));
                joining::add_system(scene, part, Weight::None, setting)
            }
            Self::Word => opener::add_word(scene, stage, setting),
            Self::Burst => opener::add_burst(scene, stage, setting.time),
            Self::Morph => opener::add_morph(scene, setting.time),
        }
    }
}

fn add_floor(scene: &mut Scene, stage: Stage) -> Address {
    // It takes the place of the bounds' own floor.
    scene.look.set(Look::BOUNDS, false);
    joining::add_colliders(scene, stage.place(include_str!("templates/floor.toml")))
}
