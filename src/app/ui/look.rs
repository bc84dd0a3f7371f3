//! The rows of the look: the scene's, and each system's own keys over it.

use egui::Ui;

use super::rows::{Headings, RowContext, Tier, culled_row};
use super::theme;
use crate::render::Style;
use crate::scene::params::Look;
use crate::scene::{Block, Entry, Param, Scene, Value};

/// The rows of the Play tab's Picture section.
const PICTURE: [&str; 4] = [
    Look::COLOR.name,
    Look::PALETTE.name,
    Look::EXPOSURE.name,
    Look::BLOOM.name,
];

/// A look as it draws one system.
struct ResolvedLook {
    block: Block,
    style: Style,
    has_dust: bool,
}

impl ResolvedLook {
    fn new(block: Block, scene: &Scene, system: usize) -> Self {
        let style = Style::of_system(scene.system(system), &block);
        let has_dust = scene.system(system).has_dust();
        Self {
            block,
            style,
            has_dust,
        }
    }

    fn of_system(scene: &Scene, system: usize) -> Self {
        Self::new(scene.look_of(system), scene, system)
    }

    fn of_all_systems(scene: &Scene) -> Vec<Self> {
        let systems = 0..scene.systems.len();
        systems
            .map(|system| Self::of_system(scene, system))
            .collect()
    }

    /// `auto` has every style's parameters, but only those of the style that it stands for matter.
    fn uses(&self, param: &Param) -> bool {
        let suits_style = |(name, values): &(String, Vec<String>)| {
            name != Look::STYLE.name || values.iter().any(|value| value == self.style.name())
        };
        let is_for_dust = self.has_dust && param.name == Look::OPACITY.name;
        is_for_dust || (self.block.uses(param) && param.when.iter().all(suits_style))
    }
}

/// The keys of the whole picture. Among the advanced ones are the values that systems take unless
/// they have their own.
pub fn scene_rows(ui: &mut Ui, scene: &mut Scene, tier: Tier, context: RowContext) {
    let mut looks = ResolvedLook::of_all_systems(scene);
    for entry in &mut scene.look.entries {
        let param = &entry.param;
        if param.shared && tier.holds(param) && looks.iter().any(|look| look.uses(param)) {
            culled_row(ui, entry, context);
        }
    }
    if tier == Tier::Common || is_lone(scene) {
        return;
    }
    for system in 0..scene.systems.len() {
        looks.push(ResolvedLook::new(scene.look.clone(), scene, system));
    }
    theme::heading(ui, "For systems with no value of their own");
    for entry in &mut scene.look.entries {
        if !entry.param.shared && looks.iter().any(|look| look.uses(&entry.param)) {
            culled_row(ui, entry, context);
        }
    }
}

/// Whether the scene's look is that of its only system, whose edits then go there.
fn is_lone(scene: &Scene) -> bool {
    scene.systems.len() == 1 && scene.systems[0].look.entries.is_empty()
}

pub fn system_rows(ui: &mut Ui, scene: &mut Scene, system: usize, tier: Tier, context: RowContext) {
    let look = ResolvedLook::of_system(scene, system);
    let mut headings = Headings::default();
    for (index, entry) in look.block.entries.iter().enumerate() {
        if entry.param.shared || !tier.holds(&entry.param) || !look.uses(&entry.param) {
            continue;
        }
        if context.has_headings {
            headings.show_before(ui, &entry.param);
        }
        if is_lone(scene) {
            culled_row(ui, &mut scene.look.entries[index], context);
        } else {
            system_row(ui, scene, system, entry, context);
        }
    }
}

/// The keys of a system's own that are pinned to the Play tab.
pub fn pinned_rows(ui: &mut Ui, scene: &mut Scene, system: usize, context: RowContext) {
    let look = scene.look_of(system);
    for entry in scene.systems[system].look.entries.clone() {
        if entry.featured && look.uses(&entry.param) {
            system_row(ui, scene, system, &entry, context);
        }
    }
}

/// `shown` is the entry that applies to the system. An edit makes it the system's own.
fn system_row(ui: &mut Ui, scene: &mut Scene, system: usize, shown: &Entry, context: RowContext) {
    let own = &mut scene.systems[system].look;
    let name = &shown.param.name;
    let is_override = own.entry(name).is_some();
    let mut edited = shown.clone();
    let response = culled_row(
        ui,
        &mut edited,
        RowContext {
            is_override,
            ..context
        },
    );
    if response.drops_override {
        own.entries.retain(|entry| entry.param.name != *name);
        return;
    }
    if edited == *shown {
        return;
    }
    if is_override {
        own.insert(edited);
    } else if edited.featured != shown.featured {
        // A pin belongs with the value, which is still the scene's.
        scene.look.insert(edited);
    } else {
        edited.featured = false;
        own.insert(edited);
    }
}

/// Rows that change every system, also those that have their own values.
pub fn picture_rows(ui: &mut Ui, scene: &mut Scene, context: RowContext) {
    let looks = ResolvedLook::of_all_systems(scene);
    for name in PICTURE {
        let param = scene
            .look
            .entry(name)
            .expect("the look has it")
            .param
            .clone();
        // It shows the scene's value if any system takes that, and otherwise the first system's.
        let users = (0..looks.len()).filter(|system| looks[*system].uses(&param));
        let has_own = |system: &usize| scene.systems[*system].look.entry(name).is_some();
        let Some(system) = users.min_by_key(has_own) else {
            continue;
        };
        let owner = Some(system).filter(has_own);

        let shown = looks[system].block.entry(name).expect("the look has it");
        let mut edited = shown.clone();
        culled_row(ui, &mut edited, context);
        if edited == *shown {
            continue;
        }
        let time = context.time;
        if edited.follower().is_some() && shown.follower().is_some() {
            change_everywhere(
                scene,
                name,
                time,
                &shown.steady_value(),
                &edited.steady_value(),
            );
        } else if edited.animation.is_some() == shown.animation.is_some() {
            change_everywhere(
                scene,
                name,
                time,
                &shown.value_at(time),
                &edited.value_at(time),
            );
        }
        match owner {
            Some(system) => scene.systems[system].look.insert(edited),
            None => scene.look.insert(edited),
        }
    }
}

/// Numbers all move by the same amount, which keeps the systems' balance. Other values are replaced.
fn change_everywhere(scene: &mut Scene, name: &str, time: f64, from: &Value, to: &Value) {
    if from == to {
        return;
    }
    let own_looks = scene.systems.iter_mut().map(|system| &mut system.look);
    for look in own_looks.chain([&mut scene.look]) {
        let Some(entry) = look.entry_mut(name) else {
            continue;
        };
        let value = match (&*entry.value_at(time), from, to) {
            (Value::Number(own), Value::Number(from), Value::Number(to)) => {
                // Rounding keeps saved numbers short.
                let moved = ((own + to - from) * 1e6).round() / 1e6;
                entry.param.clamp(moved.into())
            }
            _ => to.clone(),
        };
        entry.set_at(time, value);
    }
}
