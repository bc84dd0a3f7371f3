//! Everything that has a key or a menu item, declared once for the keyboard, the menus and the help.

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers, Response, Ui};

use super::dialogs::{self, PathDialog};
use super::viewport::Tool;
use super::{Action, Purpose, Workspace, blocks};
use crate::engine::Opening;
use crate::scene::{Scene, presets};
use crate::sim::Start;

pub struct Command {
    pub label: &'static str,
    shortcut: KeyboardShortcut,
    run: fn(&Context, &mut Workspace),
}

const fn key(label: &'static str, key: Key, run: fn(&Context, &mut Workspace)) -> Command {
    chord(label, Modifiers::NONE, key, run)
}

const fn chord(
    label: &'static str,
    modifiers: Modifiers,
    key: Key,
    run: fn(&Context, &mut Workspace),
) -> Command {
    Command {
        label,
        shortcut: KeyboardShortcut::new(modifiers, key),
        run,
    }
}

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const WINDOW_SHOT: Purpose = Purpose::Screenshot {
    size: None,
    with_panel: false,
};

pub const PAUSE: Command = key("Pause or play", Key::Space, |_, w| {
    w.controls.paused ^= true
});
pub const STEP: Command = key("Take one step", Key::Period, |_, w| {
    w.controls.paused = true;
    w.actions.push(Action::Step);
});
pub const RESTART: Command = key("Restart", Key::R, |_, w| w.document.restart());
pub const UNDO: Command = chord("Undo", CTRL, Key::Z, |_, w| w.document.undo());
pub const REDO: Command = chord("Redo", CTRL_SHIFT, Key::Z, |_, w| w.document.redo());
pub const SURPRISE: Command = key("Surprise me", Key::S, surprise);
pub const GALLERY: Command = key("Gallery", Key::G, |_, w| w.gallery.is_open ^= true);
pub const PROFILER: Command = key("Profiler", Key::P, |_, w| w.shows_profiler ^= true);
pub const HELP: Command = key("Help", Key::F1, |_, w| w.shows_help ^= true);
pub const TRACE: Command = key("Save the last 10 s as a trace", Key::F10, |_, w| {
    at_once(w, Purpose::Trace)
});
pub const RECORD: Command = key("Record or stop", Key::F9, |_, w| {
    match w.machine.recorded_frames {
        Some(_) => w.actions.push(Action::StopRecording),
        None => ask(w, Purpose::Record),
    }
});

const SAVE: Command = chord("Save", CTRL, Key::S, |_, w| {
    match w.document.path_to_overwrite() {
        Some(path) => w.actions.push(Action::File(Purpose::Save, path.into())),
        None => ask(w, Purpose::Save),
    }
});

pub const FILE: &[Command] = &[
    chord("Open…", CTRL, Key::O, |_, w| ask(w, Purpose::Open)),
    SAVE,
    chord("Save as…", CTRL_SHIFT, Key::S, |_, w| {
        ask(w, Purpose::Save)
    }),
    chord("Copy scene as text", CTRL, Key::C, copy),
    key("Quick save", Key::F5, |_, w| {
        w.actions.push(Action::QuickSave)
    }),
    key("Quick load", Key::F8, |_, w| {
        w.actions.push(Action::QuickLoad)
    }),
    chord("Export particles…", CTRL, Key::E, |_, w| {
        ask(w, Purpose::Export)
    }),
    key("Screenshot", Key::F12, |_, w| at_once(w, WINDOW_SHOT)),
    chord("Screenshot as…", Modifiers::SHIFT, Key::F12, |_, w| {
        ask(w, WINDOW_SHOT)
    }),
    RECORD,
    chord("Quit", CTRL, Key::Q, |_, w| w.quit = true),
];

pub const VIEW: &[Command] = &[
    GALLERY,
    PROFILER,
    key("Start or end the tour", Key::T, |_, w| {
        w.actions.push(Action::Tour)
    }),
    key("Frame all particles", Key::F, |_, w| {
        w.wants_framing = true;
        w.actions.push(Action::Survey);
    }),
    key("Auto-orbit", Key::O, |_, w| {
        let time = w.machine.time;
        w.document.navigate(|camera| {
            let (before, after) = (
                camera.number("orbit"),
                if camera.number("orbit") == 0.0 {
                    6.0
                } else {
                    0.0
                },
            );
            camera.set("orbit", after);
            camera.set(
                "yaw",
                super::viewport::wrap_degrees(camera.number("yaw") + (before - after) * time),
            );
        });
    }),
    key("Hide or show all UI", Key::H, |_, w| w.hidden ^= true),
    key("Fullscreen", Key::F11, |_, w| {
        w.actions.push(Action::Fullscreen(None))
    }),
    HELP,
];

pub const SCENE: &[Command] = &[
    PAUSE,
    STEP,
    RESTART,
    SURPRISE,
    key("Next preset", Key::ArrowRight, |_, w| turn_page(w, 1)),
    key("Previous preset", Key::ArrowLeft, |_, w| turn_page(w, -1)),
    UNDO,
    REDO,
    key("Remove the selected item", Key::Delete, |_, w| {
        w.selected
            .into_iter()
            .for_each(|address| blocks::remove(w, address))
    }),
    TRACE,
];

/// Other keys for the same things, and keys that explain themselves.
const UNLISTED: &[Command] = &[
    chord("", CTRL, Key::Y, REDO.run),
    key("", Key::Questionmark, HELP.run),
    key("", Key::OpenBracket, |_, w| {
        w.viewport.resize_tool(1.0 / 1.2)
    }),
    key("", Key::CloseBracket, |_, w| w.viewport.resize_tool(1.2)),
    key("", Key::Escape, |_, w| {
        if !(w.shows_help
            || w.gallery.is_open
            || w.hidden
            || w.selected.is_some()
            || w.notice.is_some())
        {
            w.actions.push(Action::LeaveFullscreen);
        }
        (
            w.shows_help,
            w.gallery.is_open,
            w.hidden,
            w.selected,
            w.notice,
        ) = (false, false, false, None, None);
    }),
];

impl Command {
    pub fn keys(&self, context: &Context) -> String {
        match context.format_shortcut(&self.shortcut) {
            name if name == "Period" => ".".into(),
            name => name,
        }
    }

    pub fn run(&self, context: &Context, workspace: &mut Workspace) {
        (self.run)(context, workspace);
    }

    pub fn menu_item(&self, ui: &mut Ui, workspace: &mut Workspace) {
        if ui
            .add(egui::Button::new(self.label).shortcut_text(self.keys(ui.ctx())))
            .clicked()
        {
            (self.run)(ui.ctx(), workspace);
        }
    }

    /// A button with a face of its own, such as an icon.
    pub fn button(&self, ui: &mut Ui, face: egui::Button, workspace: &mut Workspace) -> Response {
        let response =
            ui.add(face)
                .on_hover_text(format!("{} ({})", self.label, self.keys(ui.ctx())));
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::WidgetType::Button, ui.is_enabled(), self.label)
        });
        if response.clicked() {
            (self.run)(ui.ctx(), workspace);
        }
        response
    }
}

fn ask(workspace: &mut Workspace, purpose: Purpose) {
    workspace.dialog = Some(PathDialog::new(purpose, &workspace.document));
}

fn at_once(workspace: &mut Workspace, purpose: Purpose) {
    workspace.actions.push(Action::File(
        purpose,
        dialogs::suggested_path(purpose, &workspace.document),
    ));
}

fn copy(context: &Context, workspace: &mut Workspace) {
    context.copy_text(workspace.document.scene.to_portable_toml());
    workspace.tell("Copied the scene as text");
}

fn paste(workspace: &mut Workspace, text: &str) {
    match Scene::parse(text, "the clipboard") {
        Ok(scene) => {
            workspace.document.open_unsaved(Opening {
                name: "pasted".into(),
                scene,
                start: Start::Emitters,
                path: None,
            });
            workspace.tell("Pasted a scene");
        }
        Err(error) => workspace.complain(&error),
    }
}

fn surprise(context: &Context, workspace: &mut Workspace) {
    workspace
        .surprises
        .apply(&mut workspace.document.scene, context.time().to_bits());
}

pub fn open_preset(workspace: &mut Workspace, name: &str) {
    workspace
        .document
        .open(Opening::preset(name).expect("it is a preset"));
    (workspace.selected, workspace.controls.paused) = (None, false);
}

fn turn_page(workspace: &mut Workspace, pages: isize) {
    let names = presets::gallery();
    let here = names
        .iter()
        .position(|name| *name == workspace.document.name());
    open_preset(
        workspace,
        names[here.map_or(0, |here| {
            (here as isize + pages).rem_euclid(names.len() as isize) as usize
        })],
    );
}

pub fn read_input(context: &Context, workspace: &mut Workspace) {
    let (events, dropped) = context.input(|input| {
        (
            input.events.clone(),
            input
                .raw
                .dropped_files
                .first()
                .map(|file| file.path().to_owned()),
        )
    });
    workspace
        .actions
        .extend(dropped.map(|path| Action::File(Purpose::Open, path)));
    if workspace.dialog.is_some() {
        return;
    }
    if context.text_edit_focused() {
        // Leaving the field hands its text to the scene, before the action is carried out.
        if context.input_mut(|input| input.consume_shortcut(&SAVE.shortcut)) {
            context.memory_mut(|memory| memory.stop_text_input());
            SAVE.run(context, workspace);
        }
        return;
    }
    // A control with the keyboard's focus keeps the keys that work it.
    let has_focus = context.memory(|memory| memory.focused().is_some());
    for event in events {
        let (key, modifiers, repeat) = match event {
            Event::Key {
                key,
                modifiers,
                repeat,
                pressed: true,
                ..
            } => (key, modifiers, repeat),
            Event::Copy => (Key::C, CTRL, false),
            Event::Paste(text) => {
                paste(workspace, &text);
                continue;
            }
            _ => continue,
        };
        if (has_focus && matches!(key, Key::Space | Key::ArrowLeft | Key::ArrowRight))
            || (repeat
                && !matches!(
                    key,
                    Key::Period | Key::Z | Key::OpenBracket | Key::CloseBracket
                ))
        {
            continue;
        }
        let pressed = |command: &&Command| {
            command.shortcut.logical_key == key
                && modifiers.matches_logically(command.shortcut.modifiers)
        };
        // Shift picks the longer chord where there is one, and is otherwise just how a keyboard types the key.
        let command = [FILE, VIEW, SCENE, UNLISTED]
            .into_iter()
            .flatten()
            .filter(pressed)
            .max_by_key(|command| command.shortcut.modifiers.shift);
        if let Some(command) = command {
            (command.run)(context, workspace);
        } else if let Some(tool) = Tool::ALL
            .into_iter()
            .find(|tool| tool.key() == key && modifiers.is_none())
        {
            workspace.viewport.tool = tool;
        } else if let (Ok(digit), false) =
            (key.symbol_or_name().parse::<usize>(), modifiers.command)
        {
            open_preset(workspace, presets::gallery()[(digit + 9) % 10]);
        }
    }
}
