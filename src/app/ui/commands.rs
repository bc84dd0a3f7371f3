//! Everything that has a key or a menu item, declared once for the keyboard, the menus and the help.

use egui::{Button, Context, Key, KeyboardShortcut, Modifiers, Ui};

use super::action::{Action, FileOperation, ScreenshotOptions};
use super::file_dialog::{self, FileDialog};
use super::handles::{Gizmo, Mode};
use super::view_state::Item;
use super::workspace::Workspace;
use super::{export, timeline, widgets};
use crate::inputs::{self, CueChoice};
use crate::math::wrap_degrees;
use crate::scene::params::Camera;
use crate::scene::presets;

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const CTRL_ALT: Modifiers = Modifiers::COMMAND.plus(Modifiers::ALT);
const TURNTABLE_DEGREES_PER_SECOND: f64 = 6.0;
const ARROW_SECONDS: f64 = 1.0;
const TOOL_SIZE_STEP: f64 = 1.2;
const PLAIN_SCREENSHOT: FileOperation = FileOperation::Screenshot(ScreenshotOptions {
    size: None,
    with_panel: false,
});

type Handler = fn(&Context, &mut Workspace);

pub struct Command {
    pub label: &'static str,
    pub shortcut: KeyboardShortcut,
    handler: Handler,
}

pub const fn key(label: &'static str, key: Key, handler: Handler) -> Command {
    chord(label, Modifiers::NONE, key, handler)
}

pub const fn chord(
    label: &'static str,
    modifiers: Modifiers,
    key: Key,
    handler: Handler,
) -> Command {
    Command {
        label,
        shortcut: KeyboardShortcut::new(modifiers, key),
        handler,
    }
}

pub const PAUSE: Command = key("Pause or play", Key::Space, |_, workspace| {
    workspace.controls.paused = !workspace.controls.paused;
});
pub const STEP: Command = key("Take one step", Key::Period, |_, workspace| {
    workspace.controls.paused = true;
    workspace.actions.push(Action::Step);
});
pub const RESTART: Command = key("Restart", Key::R, |_, workspace| {
    workspace.document.restart();
});
pub const UNDO: Command = chord("Undo", CTRL, Key::Z, |_, workspace| {
    workspace.document.undo();
});
pub const REDO: Command = chord("Redo", CTRL_SHIFT, Key::Z, |_, workspace| {
    workspace.document.redo();
});
pub const SURPRISE: Command = key("Surprise me", Key::S, |context, workspace| {
    let seed = context.time().to_bits();
    let scene = &mut workspace.document.scene;
    workspace.surprises.apply(scene, seed);
});
pub const GALLERY: Command = key("Gallery", Key::G, |_, workspace| {
    workspace.gallery.open();
});
pub const PROFILER: Command = key("Profiler", Key::P, |_, workspace| {
    workspace.visibility.profiler = !workspace.visibility.profiler;
});
pub const HELP: Command = key("Help", Key::F1, |_, workspace| {
    workspace.visibility.help = !workspace.visibility.help;
});
pub const TRACE: Command = key("Save the last 10 s as a trace", Key::F10, |_, workspace| {
    use_suggested_path(workspace, FileOperation::Trace);
});
pub const RECORD: Command = key("Record or stop", Key::F9, |_, workspace| {
    if workspace.playback.is_recording() {
        workspace.actions.push(Action::StopRecording);
    } else {
        ask_for_path(workspace, FileOperation::Record);
    }
});
pub const OPEN: Command = chord("Open…", CTRL, Key::O, |_, workspace| {
    ask_for_path(workspace, FileOperation::Open);
});
pub const SAVE: Command = chord("Save", CTRL, Key::S, save);

pub const MOVE: Command = key("Move the selection", Key::V, |_, workspace| {
    gizmo(workspace).mode = Mode::Move;
});
pub const ROTATE: Command = key("Rotate it", Key::B, |_, workspace| {
    gizmo(workspace).mode = Mode::Rotate;
});
pub const SCALE: Command = key("Scale it", Key::N, |_, workspace| {
    gizmo(workspace).mode = Mode::Scale;
});
pub const SNAP: Command = key("Snap to steps", Key::M, |_, workspace| {
    let gizmo = gizmo(workspace);
    gizmo.snaps = !gizmo.snaps;
});
pub const OWN_AXES: Command = key("Use its local axes", Key::C, |_, workspace| {
    let gizmo = gizmo(workspace);
    gizmo.uses_own_axes = !gizmo.uses_own_axes;
});

pub const HANDLES: &[Command] = &[MOVE, ROTATE, SCALE, SNAP, OWN_AXES];

pub const OUTPUT: Command = key("Output window", Key::F2, |_, workspace| {
    workspace.toggle_output();
});

pub const LIVE: &[Command] = &[
    key("Next cue", Key::PageDown, |_, workspace| {
        workspace
            .live
            .commands
            .push(inputs::Command::Recall(CueChoice::Next));
    }),
    key("Previous cue", Key::PageUp, |_, workspace| {
        workspace
            .live
            .commands
            .push(inputs::Command::Recall(CueChoice::Previous));
    }),
    OUTPUT,
];

pub const FILE: &[Command] = &[
    chord("New", CTRL, Key::N, |_, workspace| workspace.new_scene()),
    OPEN,
    SAVE,
    chord("Save as…", CTRL_SHIFT, Key::S, |_, workspace| {
        ask_for_path(workspace, FileOperation::Save);
    }),
    chord("Save with assets…", CTRL_ALT, Key::S, |_, workspace| {
        ask_for_path(workspace, FileOperation::SaveWithAssets);
    }),
    chord("Copy scene as text", CTRL, Key::C, copy_scene),
    key("Quick save", Key::F5, |_, workspace| {
        workspace.actions.push(Action::QuickSave);
    }),
    key("Quick load", Key::F8, |_, workspace| {
        workspace.actions.push(Action::QuickLoad);
    }),
    chord("Export particles…", CTRL, Key::E, |_, workspace| {
        ask_for_path(workspace, FileOperation::Export);
    }),
    chord("Export video…", CTRL_SHIFT, Key::E, |_, workspace| {
        export::open(workspace);
    }),
    chord("Save the take…", CTRL, Key::T, |_, workspace| {
        ask_for_path(workspace, FileOperation::SaveTake);
    }),
    key("Screenshot", Key::F12, |_, workspace| {
        use_suggested_path(workspace, PLAIN_SCREENSHOT);
    }),
    chord("Screenshot as…", Modifiers::SHIFT, Key::F12, screenshot_as),
    RECORD,
    chord("Quit", CTRL, Key::Q, |_, workspace| workspace.quit = true),
];

pub const VIEW: &[Command] = &[
    GALLERY,
    PROFILER,
    key("Start or end the tour", Key::T, |_, workspace| {
        workspace.actions.push(Action::ToggleTour);
    }),
    key("Frame all particles", Key::F, |_, workspace| {
        workspace.wants_framing = true;
        workspace.actions.push(Action::RequestStatistics);
    }),
    key("Turntable", Key::O, toggle_turntable),
    key("Hide or show all UI", Key::H, |_, workspace| {
        workspace.visibility.all_hidden = !workspace.visibility.all_hidden;
    }),
    key("Fullscreen", Key::F11, |_, workspace| {
        workspace.actions.push(Action::ToggleFullscreen);
    }),
    HELP,
];

pub const SCENE: &[Command] = &[
    PAUSE,
    STEP,
    RESTART,
    SURPRISE,
    key("Next preset, or 1 s on", Key::ArrowRight, |_, workspace| {
        press_arrow(workspace, 1);
    }),
    key(
        "Previous preset, or 1 s back",
        Key::ArrowLeft,
        |_, workspace| {
            press_arrow(workspace, -1);
        },
    ),
    UNDO,
    REDO,
    key("Remove the selected item", Key::Delete, remove_selected),
    TRACE,
];

/// Other keys for the same things, and keys that explain themselves.
pub const UNLISTED: &[Command] = &[
    chord("", CTRL, Key::Y, REDO.handler),
    key("", Key::Questionmark, HELP.handler),
    key("", Key::OpenBracket, |_, workspace| {
        workspace.viewport.resize_tool(1.0 / TOOL_SIZE_STEP);
    }),
    key("", Key::CloseBracket, |_, workspace| {
        workspace.viewport.resize_tool(TOOL_SIZE_STEP);
    }),
    key("", Key::Escape, escape),
];

impl Command {
    pub fn shortcut_text(&self, context: &Context) -> String {
        let text = context.format_shortcut(&self.shortcut);
        match text.as_str() {
            "Period" => ".".into(),
            "Comma" => ",".into(),
            _ => text,
        }
    }

    pub fn run(&self, context: &Context, workspace: &mut Workspace) {
        (self.handler)(context, workspace);
    }

    pub fn menu_item(&self, ui: &mut Ui, workspace: &mut Workspace) {
        let item = Button::new(self.label).shortcut_text(self.shortcut_text(ui.ctx()));
        if ui.add(item).clicked() {
            self.run(ui.ctx(), workspace);
        }
    }

    /// A button with a face of its own, such as an icon.
    pub fn button(&self, ui: &mut Ui, face: Button, workspace: &mut Workspace) {
        let tooltip = format!("{} ({})", self.label, self.shortcut_text(ui.ctx()));
        let response = ui.add(face).on_hover_text(tooltip);
        widgets::name_button(&response, ui.is_enabled(), self.label);
        if response.clicked() {
            self.run(ui.ctx(), workspace);
        }
    }
}

fn ask_for_path(workspace: &mut Workspace, operation: FileOperation) {
    let mut dialog = FileDialog::new(operation, &workspace.document);
    let is_thinned = workspace.playback.particle_count < workspace.document.scene.count();
    if operation == FileOperation::Record && is_thinned {
        dialog.warning = Some(
            "A recording has all the scene's particles, whatever the Detail. So the scene will \
             restart, and the window will be slower until you stop.",
        );
    }
    workspace.file_dialog = Some(dialog);
}

fn use_suggested_path(workspace: &mut Workspace, operation: FileOperation) {
    let path = file_dialog::suggested_path(operation, &workspace.document);
    workspace.actions.push(Action::File(operation, path));
}

fn save(_: &Context, workspace: &mut Workspace) {
    if let Some(path) = workspace.document.path_to_overwrite() {
        let action = Action::File(FileOperation::Save, path.into());
        workspace.actions.push(action);
    } else {
        ask_for_path(workspace, FileOperation::Save);
    }
}

fn screenshot_as(_: &Context, workspace: &mut Workspace) {
    ask_for_path(workspace, PLAIN_SCREENSHOT);
}

fn copy_scene(context: &Context, workspace: &mut Workspace) {
    let document = &workspace.document;
    context.copy_text(document.scene.with_absolute_paths().to_toml());
    workspace.notices.info(if document.has_loaded_particles() {
        "Copied the scene as text, without the particles that were loaded"
    } else {
        "Copied the scene as text"
    });
}

fn toggle_turntable(_: &Context, workspace: &mut Workspace) {
    let time = workspace.playback.time;
    workspace.document.navigate(time, |camera| {
        let before = camera.get(Camera::ORBIT);
        let after = if before == 0.0 {
            TURNTABLE_DEGREES_PER_SECOND
        } else {
            0.0
        };
        // The yaw takes up the change, so that the view does not jump.
        let yaw = camera.get(Camera::YAW) + (before - after) * time;
        camera.set(Camera::ORBIT, after);
        camera.set(Camera::YAW, wrap_degrees(yaw));
    });
}

/// For a command that changes it. Where it is hidden, a notice says where to see it.
fn gizmo(workspace: &mut Workspace) -> &mut Gizmo {
    if !workspace.settings.handles {
        workspace
            .notices
            .info("The handles are turned off in the View menu");
    } else if !workspace.selection.is_editing() {
        workspace.notices.info("The handles show on the Edit tab");
    }
    &mut workspace.viewport.gizmo
}

/// Why a bare arrow or digit must not open another scene now.
pub fn reason_to_keep_scene(workspace: &Workspace) -> Option<&'static str> {
    if workspace.gallery.is_open() {
        None
    } else if workspace.viewport.shows_frame_guide() {
        Some("the export dialog is open")
    } else if workspace.selection.is_editing() {
        Some("you are editing")
    } else if workspace.document.has_more_unsaved_than_sound() {
        Some("there are unsaved changes")
    } else {
        None
    }
}

/// The keys run from 1 to 9, and then 0.
pub fn press_digit(workspace: &mut Workspace, digit: usize) {
    if let Some(reason) = reason_to_keep_scene(workspace) {
        workspace.notices.info(&format!(
            "Digits open no preset while {reason}. Press G for the gallery, and then {digit}."
        ));
        return;
    }
    workspace.gallery.close();
    workspace.open_preset(presets::gallery()[(digit + 9) % 10]);
}

fn press_arrow(workspace: &mut Workspace, offset: isize) {
    if reason_to_keep_scene(workspace).is_some() {
        timeline::nudge(workspace, offset as f64 * ARROW_SECONDS);
        return;
    }
    let names = presets::gallery();
    let current = workspace.document.name();
    let index = match names.iter().position(|name| *name == current) {
        Some(index) => (index as isize + offset).rem_euclid(names.len() as isize) as usize,
        None => 0,
    };
    workspace.open_preset(names[index]);
}

fn remove_selected(_: &Context, workspace: &mut Workspace) {
    if workspace.export.is_open() || timeline::remove_selected_key(workspace) {
        return;
    }
    let selection = &workspace.selection;
    if let Some(address) = selection.block.filter(|_| selection.is_editing()) {
        workspace.remove(Item::Block(address));
    }
}

/// Closes the export, or ends MIDI learn. Or it drops the selection and the notice, and shows a
/// hidden UI. With none of those, it leaves fullscreen.
/// Menus, dialogs, fields and drags take the key before it comes here.
fn escape(_: &Context, workspace: &mut Workspace) {
    if workspace.viewport.shows_frame_guide() {
        return workspace.export.close();
    }
    if workspace.live.learning.take().is_some() {
        return;
    }
    let has_something_to_close = workspace.visibility.all_hidden
        || (workspace.selection.is_editing() && workspace.selection.block.is_some())
        || !workspace.notices.is_empty();
    if !has_something_to_close {
        workspace.actions.push(Action::LeaveFullscreen);
    }
    workspace.visibility.all_hidden = false;
    workspace.selection.block = None;
    workspace.notices.dismiss();
}
