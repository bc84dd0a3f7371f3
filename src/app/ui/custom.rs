//! The editor of a custom force. A draft stays here until it compiles, so the scene always holds working code.

use egui::{Button, RichText, TextEdit, Ui};
use glam::DVec3;

use super::theme;
use crate::scene::{Block, Entry, Kind, Value, snippet};

const HELP: &str = "The body of a WGSL function that returns an acceleration, as a vec3f.\n\n\
    It sees position, velocity, age, time and its parameters, and may call noise(p), curl_noise(p, phase) and WGSL's built-in functions.";
/// Seconds without typing before the code is checked.
const DEBOUNCE_SECONDS: f64 = 0.25;

#[derive(Clone, Default)]
struct Draft {
    /// The block's code when the draft last agreed with it. Undo or a reload changes that, and drops the draft.
    base: String,
    code: String,
    edited_at: Option<f64>,
    error: Option<String>,
    new_name: String,
}

pub fn starter(kind: &'static Kind) -> Block {
    let entries = vec![snippet::param("strength", 1.0.into(), Some([0.0, 10.0]))];
    Block {
        code: "let wave = sin(3.0 * position.x + time);\nreturn vec3f(0.0, strength * wave, 0.0);"
            .into(),
        entries,
        ..Block::new(kind)
    }
}

pub fn editor(ui: &mut Ui, block: &mut Block) {
    let id = ui.id().with("code");
    let now = ui.input(|input| input.time);
    let mut draft = match ui.data(|data| data.get_temp::<Draft>(id)) {
        Some(draft) if draft.base == block.code => draft,
        _ => Draft {
            code: block.code.clone(),
            ..Default::default()
        },
    };

    let label = ui.label(theme::small("WGSL")).on_hover_text(HELP);
    let field = TextEdit::multiline(&mut draft.code)
        .code_editor()
        .desired_rows(3)
        .desired_width(f32::INFINITY);
    let field = ui.add(field).labelled_by(label.id);
    if field.changed() {
        draft.edited_at = Some(now);
    }
    let row = ui.horizontal(|ui| parameter_row(ui, block, &mut draft));
    if let Some(entries) = row.inner {
        match set_parameters(block, entries, &draft.code) {
            // The draft is checked again at once.
            Ok(()) => draft.edited_at = Some(now - DEBOUNCE_SECONDS),
            Err(error) => draft.error = Some(error),
        }
    }
    if let Some(edited_at) = draft.edited_at {
        if now - edited_at >= DEBOUNCE_SECONDS || !field.has_focus() {
            draft.submit(block);
        } else {
            ui.ctx().request_repaint_after_secs(DEBOUNCE_SECONDS as f32);
        }
    }
    if let Some(error) = &draft.error {
        ui.label(RichText::new(error).small().color(theme::ERROR));
    }
    draft.base = block.code.clone();
    ui.data_mut(|data| data.insert_temp(id, draft));
}

impl Draft {
    /// Hands the code to the block, if it compiles.
    fn submit(&mut self, block: &mut Block) {
        self.edited_at = None;
        match snippet::check(&self.code, &block.entries) {
            Ok(()) => {
                block.code = self.code.clone();
                self.error = None;
            }
            Err(error) => {
                self.error = Some(format!("{error}\nThe last good version is still running."));
            }
        }
    }
}

/// Removing a parameter that the running code needs would break it, unless the draft can take its place.
fn set_parameters(block: &mut Block, entries: Vec<Entry>, draft_code: &str) -> Result<(), String> {
    if snippet::check(&block.code, &entries).is_err() {
        snippet::check(draft_code, &entries).map_err(|error| error.to_string())?;
        block.code = draft_code.into();
    }
    block.entries = entries;
    Ok(())
}

/// Returns the parameters as they would be after an addition or a removal.
fn parameter_row(ui: &mut Ui, block: &Block, draft: &mut Draft) -> Option<Vec<Entry>> {
    let mut changed = None;
    let name_field = TextEdit::singleline(&mut draft.new_name).hint_text("name");
    ui.add(name_field.desired_width(96.0));
    for (face, value) in [
        ("+ number", Value::from(1.0)),
        ("+ vector", DVec3::Y.into()),
    ] {
        let button = ui.add_enabled(!draft.new_name.is_empty(), Button::new(face).small());
        let help = "Declares a parameter, with a slider";
        if !button.on_hover_text(help).clicked() {
            continue;
        }
        match snippet::check_name(&draft.new_name, &block.entries) {
            Ok(()) => {
                let mut entries = block.entries.clone();
                entries.push(snippet::param(&draft.new_name, value, None));
                draft.new_name.clear();
                changed = Some(entries);
            }
            Err(problem) => draft.error = Some(format!("`{}` {problem}", draft.new_name)),
        }
    }
    ui.menu_button("🗑", |ui| {
        for (index, entry) in block.entries.iter().enumerate() {
            if ui.button(format!("Remove {}", entry.param.name)).clicked() {
                let mut entries = block.entries.clone();
                entries.remove(index);
                changed = Some(entries);
            }
        }
    });
    changed
}
