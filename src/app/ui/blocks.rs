//! Emitters, forces and colliders: a new one's values, and the inspector's rows for one.

use egui::Ui;

use super::action::FileOperation;
use super::notices::Notices;
use super::rows::{RowContext, Tier, rows};
use super::{custom, events, meshes, scope};
use crate::app::document::parts::{self, Part};
use crate::scene::params::{
    Camera, Collider, ColliderKind, Emitter, EmitterKind, ForceKind, Morph,
};
use crate::scene::{Address, Block, Entry, Kind, Scene, Section};
use crate::sim::solvers;

/// Emitters that lay out a shape, and do not spray.
const SHAPE_EMITTERS: [EmitterKind; 5] = [
    EmitterKind::Plummer,
    EmitterKind::Galaxy,
    EmitterKind::Text,
    EmitterKind::File,
    EmitterKind::Block,
];

/// A new block that shows what it does at once: at the camera's target, and with a life to be seen in.
pub fn new_block(kind: &'static Kind, scene: &Scene, system: usize) -> Block {
    let mut block = if kind.is_custom() {
        custom::starter(kind)
    } else {
        Block::new(kind)
    };
    if kind != ColliderKind::Plane.kind()
        && let Some(position) = block.entry_mut(Emitter::POSITION.name)
    {
        let target = scene.camera.get(Camera::TARGET);
        position.value = position
            .param
            .clamp(((target * 100.0).round() / 100.0).into());
    }
    if kind == ColliderKind::Mesh.kind() {
        block.set(Collider::WIDTH, meshes::fitting_width(scene));
    }
    if is_artwork(kind) {
        block.set(Emitter::WIDTH, parts::shape_width(scene));
    }
    let sprays =
        kind.section == Section::Emitter && !SHAPE_EMITTERS.contains(&EmitterKind::of(&block));
    if sprays && !solvers::properties(scene.system(system), false).interacts {
        block.set(Emitter::LIFETIME, 4.0);
        block.set(Emitter::SPEED, 0.6);
        block.set(Emitter::SPREAD, 25.0);
        if let Some(radius) = block.entry_mut(Emitter::RADIUS.name) {
            radius.value = 0.3.into();
        }
    }
    block
}

/// Runs an edit of any block, and takes it back if a rigid body cannot be so.
pub fn edit(
    block: &mut Block,
    other_systems: &[String],
    notices: &mut Notices,
    change: impl FnOnce(&mut Block),
) {
    let before = (block.kind.section == Section::Collider).then(|| block.clone());
    events::edit_block(block, other_systems, change);
    if let Some(before) = before
        && block.body_problem().is_some()
    {
        notices.info(
            "A rigid body is solid and moves by itself, so only its colour, bounce and friction \
             can be animated. With a body density of 0 it is fixed.",
        );
        *block = before;
    }
}

/// What the Browse button of one of a block's entries asks for.
pub fn file_operation(address: Address, entry: usize) -> FileOperation {
    match address.section {
        Section::Collider => FileOperation::ChooseMesh {
            collider: address.index,
        },
        Section::Light => FileOperation::ChooseEnvironment,
        Section::Audio => FileOperation::ChooseTrack,
        _ => FileOperation::ChooseFile { address, entry },
    }
}

pub fn has_advanced_rows(block: &Block) -> bool {
    block.entries.iter().any(|entry| entry.param.advanced)
        || code_tier(block) == Some(Tier::Advanced)
}

/// Where a custom force's code is shown. The ready-made burst is of use without it.
fn code_tier(block: &Block) -> Option<Tier> {
    let is_ready_made = block.name == Part::Burst.label();
    let tier = if is_ready_made {
        Tier::Advanced
    } else {
        Tier::Common
    };
    block.kind.is_custom().then_some(tier)
}

fn is_artwork(kind: &Kind) -> bool {
    kind == EmitterKind::Text.kind() || kind == EmitterKind::File.kind()
}

/// A word or a picture has rows of its own, to which a few of the shared ones give way.
fn tier_of(entry: &Entry, kind: &Kind) -> Tier {
    let is_artwork = is_artwork(kind);
    let is_launch = [Emitter::SPEED.name, Emitter::SPREAD.name].contains(&&*entry.param.name);
    let is_morphs_range = kind == ForceKind::Morph.kind() && entry.param.name == Morph::RANGE.name;
    if entry.param.advanced || (is_artwork && is_launch) || is_morphs_range {
        Tier::Advanced
    } else {
        Tier::Common
    }
}

/// Returns what a Browse button asked for.
pub fn show(
    ui: &mut Ui,
    scene: &mut Scene,
    notices: &mut Notices,
    address: Address,
    tier: Tier,
    context: RowContext,
) -> Option<FileOperation> {
    let section = address.section;
    let names: Vec<_> = scene
        .systems
        .iter()
        .map(|system| system.name.clone())
        .collect();
    let other_systems = &events::other_systems(scene, address.system);
    let context = RowContext {
        other_systems,
        ..context
    };
    let has_heat = address
        .system
        .is_some_and(|index| solvers::properties(scene.system(index), false).has_heat());
    let block = scene.block_mut(address)?;
    let is_body = section == Section::Collider && block.is_body();
    let has_effect = |entry: &Entry| {
        let name = entry.param.name.as_str();
        let is_launch = [Collider::VELOCITY.name, Collider::SPIN.name].contains(&name);
        match section {
            Section::Emitter => has_heat || name != Emitter::HEAT.name,
            Section::Collider if is_launch => is_body || entry.value != entry.param.default,
            _ => true,
        }
    };

    if tier == Tier::Common && block.kind == ColliderKind::Mesh.kind() {
        meshes::builtin_row(ui, block);
    }
    let kind = block.kind;
    let mut browsed = None;
    edit(block, other_systems, notices, |block| {
        let wanted = |entry: &Entry| tier_of(entry, kind) == tier && has_effect(entry);
        browsed = rows(ui, block, context, wanted);
    });
    // A collider has many rows, and seldom needs these.
    let scope_tier = match section {
        Section::Collider => Tier::Advanced,
        _ => Tier::Common,
    };
    if tier == scope_tier {
        scope::time_span_row(ui, &mut block.span, context.time);
        if section.has_system_filter() && (names.len() > 1 || block.systems.is_some()) {
            scope::systems_row(ui, &mut block.systems, &names);
        }
    }
    if code_tier(block) == Some(tier) {
        custom::editor(ui, block);
    }
    browsed.map(|entry| file_operation(address, entry))
}
