//! The rows of the look: the scene's, and each system's own keys over it.

use egui::{Button, Ui};

use super::rows::{RowContext, culled_row, rows};
use super::theme;
use super::view_state::Selection;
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

/// Adds a heading wherever the group changes.
#[derive(Default)]
struct Headings {
    group: String,
}

impl Headings {
    fn show_before(&mut self, ui: &mut Ui, param: &Param) {
        if param.group != self.group {
            self.group.clone_from(&param.group);
            theme::heading(ui, &self.group);
        }
    }
}

pub fn tab(ui: &mut Ui, scene: &mut Scene, selection: &mut Selection, time: f64) {
    let context = RowContext {
        time,
        ..Default::default()
    };
    let system = selection.system();
    let has_choice = scene.systems.len() > 1 || !scene.systems[0].look.entries.is_empty();
    if has_choice {
        target_switch(ui, &mut selection.edits_scene_look);
    }
    if has_choice && !selection.edits_scene_look {
        ui.push_id(system, |ui| system_rows(ui, scene, system, context));
        theme::heading(ui, "Whole picture, for all systems");
        ui.push_id("shared", |ui| shared_rows(ui, scene, context));
    } else {
        ui.push_id("scene", |ui| scene_rows(ui, scene, context));
    }
    theme::heading(ui, "Camera");
    ui.push_id("camera", |ui| {
        rows(ui, &mut scene.camera, context, |_| true)
    });
}

fn target_switch(ui: &mut Ui, edits_scene: &mut bool) {
    ui.columns_const(|[left, right]| {
        for (ui, is_scene, face) in [
            (left, false, "This system's look"),
            (right, true, "The scene's look"),
        ] {
            if ui
                .add(Button::new(face).selected(*edits_scene == is_scene))
                .clicked()
            {
                *edits_scene = is_scene;
            }
        }
    });
    let help = if *edits_scene {
        "Each system takes these values, unless it has its own."
    } else {
        "Green values are its own. The others follow the scene's."
    };
    ui.label(theme::small(help));
}

/// The scene's value of each key that matters to any system, or would if the system had no keys of its own.
fn scene_rows(ui: &mut Ui, scene: &mut Scene, context: RowContext) {
    let mut looks = ResolvedLook::of_all_systems(scene);
    for system in 0..scene.systems.len() {
        looks.push(ResolvedLook::new(scene.look.clone(), scene, system));
    }
    let mut headings = Headings::default();
    for entry in &mut scene.look.entries {
        if looks.iter().any(|look| look.uses(&entry.param)) {
            headings.show_before(ui, &entry.param);
            culled_row(ui, entry, context);
        }
    }
}

fn shared_rows(ui: &mut Ui, scene: &mut Scene, context: RowContext) {
    let looks = ResolvedLook::of_all_systems(scene);
    for entry in &mut scene.look.entries {
        if entry.param.shared && looks.iter().any(|look| look.uses(&entry.param)) {
            culled_row(ui, entry, context);
        }
    }
}

fn system_rows(ui: &mut Ui, scene: &mut Scene, system: usize, context: RowContext) {
    let look = ResolvedLook::of_system(scene, system);
    let mut headings = Headings::default();
    for entry in &look.block.entries {
        if !entry.param.shared && look.uses(&entry.param) {
            headings.show_before(ui, &entry.param);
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
        change_everywhere(scene, name, &shown.value, &edited.value);
        match owner {
            Some(system) => scene.systems[system].look.insert(edited),
            None => scene.look.insert(edited),
        }
    }
}

/// Numbers all move by the same amount, which keeps the systems' balance. Other values are replaced.
fn change_everywhere(scene: &mut Scene, name: &str, from: &Value, to: &Value) {
    if from == to {
        return;
    }
    let own_looks = scene.systems.iter_mut().map(|system| &mut system.look);
    for look in own_looks.chain([&mut scene.look]) {
        let Some(entry) = look.entry_mut(name) else {
            continue;
        };
        entry.value = match (&entry.value, from, to) {
            (Value::Number(own), Value::Number(from), Value::Number(to)) => {
                // Rounding keeps saved numbers short.
                let moved = ((own + to - from) * 1e6).round() / 1e6;
                entry.param.clamp(moved.into())
            }
            _ => to.clone(),
        };
    }
}
