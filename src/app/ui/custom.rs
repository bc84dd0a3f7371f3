//! The editor of a custom force. A draft stays here until it compiles, so the scene always holds working code.

use egui::{RichText, TextEdit, Ui};
use glam::DVec3;

use super::theme;
use crate::scene::{Block, Entry, Kind, Value, snippet};

const HELP: &str = "The body of a WGSL function that returns an acceleration, as a vec3f.\n\n\
    It sees position, velocity, age, time and its parameters, and may call noise(p), curl_noise(p, phase) and WGSL's built-in functions.";
/// Seconds without typing before the code is checked.
const PAUSE: f64 = 0.25;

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
    let (id, now) = (ui.id().with("code"), ui.input(|input| input.time));
    let kept = ui
        .data(|data| data.get_temp::<Draft>(id))
        .filter(|draft| draft.base == block.code);
    let mut draft = kept.unwrap_or_else(|| Draft {
        base: block.code.clone(),
        code: block.code.clone(),
        ..Default::default()
    });

    let label = ui.label(theme::small("WGSL")).on_hover_text(HELP);
    let field = TextEdit::multiline(&mut draft.code)
        .code_editor()
        .desired_rows(3)
        .desired_width(f32::INFINITY);
    let field = ui.add(field).labelled_by(label.id);
    if field.changed() {
        draft.edited_at = Some(now);
    }
    if let Some(entries) = parameters(ui, block, &mut draft) {
        // Removing one that the running code needs would break it.
        match snippet::check(&block.code, &entries).or_else(|_| {
            snippet::check(&draft.code, &entries).map(|()| block.code = draft.code.clone())
        }) {
            Ok(()) => (block.entries, draft.edited_at) = (entries, Some(now - PAUSE)),
            Err(error) => draft.error = Some(error.to_string()),
        }
    }
    if draft
        .edited_at
        .take_if(|at| now - *at >= PAUSE || !field.has_focus())
        .is_some()
    {
        draft.error = snippet::check(&draft.code, &block.entries)
            .err()
            .map(|error| format!("{error}\nThe last good version is still running."));
        if draft.error.is_none() {
            block.code = draft.code.clone();
        }
    } else if draft.edited_at.is_some() {
        ui.ctx().request_repaint_after_secs(PAUSE as f32);
    }
    draft
        .error
        .iter()
        .for_each(|error| drop(ui.label(RichText::new(error).small().color(theme::ERROR))));
    draft.base = block.code.clone();
    ui.data_mut(|data| data.insert_temp(id, draft));
}

/// Returns the parameters as they would be after an addition or a removal.
fn parameters(ui: &mut Ui, block: &Block, draft: &mut Draft) -> Option<Vec<Entry>> {
    let mut changed = None;
    ui.horizontal(|ui| {
        ui.add(
            TextEdit::singleline(&mut draft.new_name)
                .hint_text("name")
                .desired_width(96.0),
        );
        for (face, value) in [
            ("+ number", Value::from(1.0)),
            ("+ vector", DVec3::Y.into()),
        ] {
            if ui
                .add_enabled(!draft.new_name.is_empty(), egui::Button::new(face).small())
                .on_hover_text("Declares a parameter, with a slider")
                .clicked()
            {
                match snippet::check_name(&draft.new_name, &block.entries) {
                    Ok(()) => {
                        changed = Some(
                            [
                                &block.entries[..],
                                &[snippet::param(
                                    &std::mem::take(&mut draft.new_name),
                                    value,
                                    None,
                                )],
                            ]
                            .concat(),
                        )
                    }
                    Err(problem) => draft.error = Some(format!("`{}` {problem}", draft.new_name)),
                }
            }
        }
        ui.menu_button("🗑", |ui| {
            for name in block.entries.iter().map(|entry| &entry.param.name) {
                if ui.button(format!("Remove {name}")).clicked() {
                    changed = Some(
                        block
                            .entries
                            .iter()
                            .filter(|other| other.param.name != *name)
                            .cloned()
                            .collect(),
                    );
                }
            }
        });
    });
    changed
}
