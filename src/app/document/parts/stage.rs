//! Where in a scene a part goes, and how large it is there.

use glam::DVec3;

use super::super::new_system::{GOLDEN_ANGLE, three_digits, view_height};
use crate::scene::params::{
    Bounds, BoundsKind, Camera, Collider, ColliderKind, Emitter, EmitterKind, Look,
};
use crate::scene::{Block, Origin, Scene, Type, is_event_driven};

/// The side of the cube that the templates are written for. The middle of its floor is the origin.
pub const TEMPLATE_SIDE: f64 = 1.6;
/// The most of the view's height that this cube may take.
const PART_OF_VIEW: f64 = 0.9;
/// How far new bounds reach from the camera's target, sideways and up, in heights of the view.
const BOUNDS_REACH: f64 = 0.7;
/// The room that they leave round the emitters, in a template's metres.
const BOUNDS_MARGIN: f64 = 0.1;
/// From the first copy of a part to the others, in a template's metres.
const COPY_DISTANCE: f64 = 0.45;

#[derive(Clone, Copy)]
pub struct Stage {
    /// Where a template's origin goes.
    pub floor: DVec3,
    /// The scene's metres for one of a template's.
    pub scale: f64,
}

impl Stage {
    /// Under the camera's target, on the floor, and within the bounds.
    pub fn of(scene: &Scene) -> Self {
        let camera = Camera::of(&scene.camera);
        let in_view = PART_OF_VIEW * view_height(&camera);
        let Some((min, max)) = scene.extent() else {
            let scale = three_digits(in_view / TEMPLATE_SIDE);
            let lowest = emitter_extent(scene).map_or(f64::INFINITY, |(low, _)| low.y);
            let below_all = (camera.target.y - 0.45 * in_view).min(lowest - 0.01 * scale);
            // A plane may be only scenery, such as a lake that rockets rise from.
            let is_below = |height: &f64| *height < lowest + BOUNDS_MARGIN * scale;
            let height = ground(scene).filter(is_below).unwrap_or(below_all);
            let floor = rounded(camera.target.with_y(height), scale);
            return Self { floor, scale };
        };
        let height = ground(scene).filter(|height| (min.y..max.y).contains(height));
        let min = min.with_y(height.unwrap_or(min.y));
        // In a box that is not much larger than the view, the wheel has no say in a part's size.
        let room = (max - min).min_element();
        let side = if room < 2.0 * in_view { room } else { in_view };
        let centre = camera.target.max(min + 0.5 * side).min(max - 0.5 * side);
        let scale = three_digits(side / TEMPLATE_SIDE);
        Self {
            floor: rounded(centre, scale).with_y(min.y),
            scale,
        }
    }

    pub fn moved_to(self, floor: DVec3) -> Self {
        Self { floor, ..self }
    }

    /// Moves aside if the scene already has the template's part.
    pub fn beside_copies(self, scene: &Scene, template: &str) -> Self {
        let part = parse(template);
        let first = part
            .colliders
            .first()
            .unwrap_or(&part.systems[0].emitters[0]);
        self.beside(copies_of(scene, first))
    }

    pub fn beside(self, copies: usize) -> Self {
        if copies == 0 {
            return self;
        }
        let (sine, cosine) = (GOLDEN_ANGLE * (copies - 1) as f64).sin_cos();
        let offset = COPY_DISTANCE * self.scale * DVec3::new(cosine, 0.0, -sine);
        self.moved_to(self.floor + rounded(offset, self.scale))
    }

    /// Reads a template, and scales and moves it to here. Times stay as they are.
    pub fn place(self, template: &str) -> Scene {
        let written = parse(template);
        let mut part = written.clone();
        for (address, _) in written.blocks() {
            let block = part.block_mut(address).expect("it is a copy");
            block.origin = Origin(None);
            self.place_block(block);
        }
        part
    }

    /// Lengths that the template leaves at their defaults have no effect in it.
    fn place_block(self, block: &mut Block) {
        for entry in &mut block.entries {
            let is_length = ["m", "m/s", "m/s²"].contains(&entry.param.unit.as_str());
            let placed = if entry.param.ty == Type::Point {
                self.floor + rounded(self.scale * entry.value.vector(), self.scale)
            } else if is_length && entry.value != entry.param.default {
                (self.scale * entry.value.vector()).map(three_digits)
            } else {
                continue;
            };
            entry.value = entry
                .param
                .clamp(entry.value.with_vector(rounded_finely(placed)));
        }
    }
}

fn parse(template: &str) -> Scene {
    Scene::parse(template, "a part").expect("the templates are valid")
}

/// How many blocks of a scene have this one's kind and name.
pub fn copies_of(scene: &Scene, block: &Block) -> usize {
    let is_copy = |other: &Block| other.kind == block.kind && other.name == block.name;
    scene.blocks().filter(|(_, other)| is_copy(other)).count()
}

/// To about a thousandth of the scale, which keeps saved numbers short.
pub fn rounded(vector: DVec3, scale: f64) -> DVec3 {
    let steps = 10f64.powf(3.0 - scale.log10().round());
    (vector * steps).round() / steps + 0.0
}

/// Drops the error of a sum of short numbers.
pub fn rounded_finely(vector: DVec3) -> DVec3 {
    vector.map(|number| format!("{number:.11e}").parse().expect("it is a number"))
}

/// The height of the highest level plane.
fn ground(scene: &Scene) -> Option<f64> {
    let is_ground = |collider: &&Block| {
        !collider.muted
            && ColliderKind::of(collider) == ColliderKind::Plane
            && collider.get(Collider::ROTATION) == DVec3::ZERO
    };
    let planes = scene.colliders.iter().filter(is_ground);
    planes
        .map(|plane| plane.get(Collider::POSITION).y)
        .reduce(f64::max)
}

/// A box round the places where the scene's emitters give birth. Flat ones are taken to lie level.
fn emitter_extent(scene: &Scene) -> Option<(DVec3, DVec3)> {
    let emitters = scene.systems.iter().flat_map(|system| &system.emitters);
    let placed = emitters.filter(|emitter| !emitter.muted && !is_event_driven(emitter));
    let corners = placed.map(|block| {
        let emitter = Emitter::of(block);
        let reach = match emitter.kind {
            EmitterKind::Point | EmitterKind::Whitewater => DVec3::ZERO,
            EmitterKind::Box | EmitterKind::Block => 0.5 * emitter.size,
            EmitterKind::Text | EmitterKind::File => emitter.width * DVec3::new(0.5, 0.25, 0.5),
            EmitterKind::Disc | EmitterKind::Ring => emitter.radius * DVec3::ONE.with_y(0.0),
            _ => DVec3::splat(emitter.radius),
        };
        let reach = reach + 0.5 * emitter.scatter;
        (emitter.position - reach, emitter.position + reach)
    });
    corners.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

/// Gives an endless scene an unseen box, wide enough to leave its emitters and the view alone.
pub fn give_box(scene: &mut Scene) {
    if scene.extent().is_some() {
        return;
    }
    let camera = Camera::of(&scene.camera);
    let stage = Stage::of(scene);
    let reach = BOUNDS_REACH * view_height(&camera);
    let top = camera.target.y.max(stage.floor.y) + reach;
    let mut min = stage.floor - reach;
    let mut max = (stage.floor + reach).with_y(top);
    if let Some((low, high)) = emitter_extent(scene) {
        let margin = BOUNDS_MARGIN * stage.scale;
        min = min.min(low - margin);
        max = max.max(high + margin);
    }
    let min = rounded(min, stage.scale).with_y(stage.floor.y);
    let max = rounded(max, stage.scale);
    scene.bounds.set_kind(BoundsKind::Box.kind());
    scene.bounds.set(Bounds::MIN, min);
    scene.bounds.set(Bounds::MAX, max);
    scene.look.set(Look::BOUNDS, false);
}
