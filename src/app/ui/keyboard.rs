//! Turns keys, pastes and dropped files into commands.

use egui::{Context, Event, Id, Key, Modifiers, Popup};

use super::action::{Action, FileOperation};
use super::commands::{self, Command, FILE, HANDLES, LIVE, SAVE, SCENE, UNLISTED, VIEW};
use super::timeline;
use super::viewport::Tool;
use super::workspace::Workspace;
use crate::engine::LoadedScene;
use crate::formats;
use crate::scene::Scene;

/// A control with the keyboard's focus keeps the keys that work it.
const FOCUSED_CONTROL_KEYS: [Key; 3] = [Key::Space, Key::ArrowLeft, Key::ArrowRight];
/// These act again while they are held.
const REPEATING_KEYS: [Key; 5] = [
    Key::Period,
    Key::Comma,
    Key::Z,
    Key::OpenBracket,
    Key::CloseBracket,
];
const ARROWS: [Key; 2] = [Key::ArrowLeft, Key::ArrowRight];
/// With Ctrl, these close the gallery and do what they always do.
const GALLERY_CHORDS: [Key; 4] = [Key::N, Key::O, Key::S, Key::Q];

/// These work while it is open.
const GALLERY_KEYS: [Key; 5] = [Key::F10, Key::F11, Key::F12, Key::PageUp, Key::PageDown];

pub fn read_input(context: &Context, workspace: &mut Workspace) {
    let dropped = context.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned()));
    match dropped {
        Some(path) if formats::is_mesh(&path) => workspace.dropped_mesh = Some(path),
        Some(path) => workspace
            .actions
            .push(Action::File(FileOperation::Open, path)),
        None => {}
    }
    // A gizmo's drag has keys of its own, and no command may pull the block from under it.
    let is_dragging = workspace.viewport.gizmo.is_dragging();
    if is_dragging || workspace.file_dialog.is_some() || workspace.dropped_mesh.is_some() {
        return;
    }
    if context.text_edit_focused() && !workspace.gallery.is_open() {
        // Leaving the field hands its text to the scene, before the action is carried out.
        if context.input_mut(|input| input.consume_shortcut(&SAVE.shortcut)) {
            context.memory_mut(|memory| memory.stop_text_input());
            SAVE.run(context, workspace);
        }
        return;
    }
    let mut events = context
        .input(|input| input.events.clone())
        .into_iter()
        .peekable();
    while !workspace.gallery.is_open() {
        let Some(event) = events.next() else { return };
        read_event(context, workspace, event);
        // The G that opens the gallery is not the first letter of a search.
        events.next_if(|next| matches!(next, Event::Text(_)));
    }
    read_in_gallery(context, workspace, events);
}

/// Notes whether the next Esc will be for something else. By the next pass egui has already ended
/// the drag or taken the focus.
pub fn end_pass(context: &Context) {
    let is_taken = Popup::is_any_open(context)
        || context.input(|input| input.pointer.any_down())
        || context.memory(|memory| memory.focused().is_some());
    context.data_mut(|data| data.insert_temp(escape_id(), is_taken));
}

fn escape_id() -> Id {
    Id::new("escape is taken")
}

fn is_escape_taken(context: &Context) -> bool {
    context.data(|data| data.get_temp(escape_id())) == Some(true)
        || context.memory(|memory| memory.top_modal_layer().is_some())
}

fn read_event(context: &Context, workspace: &mut Workspace, event: Event) {
    match event {
        Event::Key {
            key,
            modifiers,
            repeat,
            pressed: true,
            ..
        } => {
            let has_focus = context.memory(|memory| memory.focused().is_some());
            let is_taken = match key {
                Key::Escape => is_escape_taken(context),
                _ => has_focus && FOCUSED_CONTROL_KEYS.contains(&key),
            };
            let moves_in_time =
                ARROWS.contains(&key) && commands::reason_to_keep_scene(workspace).is_some();
            if !is_taken && (!repeat || moves_in_time || REPEATING_KEYS.contains(&key)) {
                press(context, workspace, key, modifiers);
            }
        }
        Event::Copy => press(context, workspace, Key::C, Modifiers::COMMAND),
        Event::Paste(text) => paste_scene(workspace, &text),
        _ => {}
    }
}

/// Letters go to the search. Until it has any, digits and arrows still open presets.
fn read_in_gallery(
    context: &Context,
    workspace: &mut Workspace,
    events: impl Iterator<Item = Event>,
) {
    let mut is_searching = workspace.gallery.is_searching();
    for event in events {
        match event {
            Event::Text(text) => {
                workspace.gallery.catch_text(context, &text);
                is_searching = true;
            }
            Event::Key {
                key,
                modifiers,
                repeat: false,
                pressed: true,
                ..
            } => {
                let opens_preset = !is_searching && (ARROWS.contains(&key) || digit(key).is_some());
                let is_file_command = modifiers.command && GALLERY_CHORDS.contains(&key);
                if is_file_command {
                    workspace.gallery.close();
                }
                if opens_preset || is_file_command || GALLERY_KEYS.contains(&key) {
                    press(context, workspace, key, modifiers);
                }
            }
            _ => {}
        }
    }
}

fn digit(key: Key) -> Option<usize> {
    key.symbol_or_name().parse().ok()
}

fn press(context: &Context, workspace: &mut Workspace, key: Key, modifiers: Modifiers) {
    if let Some(command) = find_command(key, modifiers) {
        command.run(context, workspace);
    } else if modifiers.is_none()
        && let Some(tool) = Tool::for_key(key)
    {
        workspace.viewport.tool = tool;
    } else if !modifiers.command
        && let Some(digit) = digit(key)
    {
        commands::press_digit(workspace, digit);
    }
}

fn find_command(key: Key, modifiers: Modifiers) -> Option<&'static Command> {
    let all = [
        FILE,
        VIEW,
        SCENE,
        HANDLES,
        LIVE,
        timeline::COMMANDS,
        UNLISTED,
    ]
    .into_iter()
    .flatten();
    let matching = all.filter(|command| {
        let shortcut = command.shortcut;
        shortcut.logical_key == key && modifiers.matches_logically(shortcut.modifiers)
    });
    // Shift and Alt pick the longer chord where there is one, and are otherwise just how a keyboard types the key.
    matching.max_by_key(|command| {
        let modifiers = command.shortcut.modifiers;
        (modifiers.shift, modifiers.alt)
    })
}

fn paste_scene(workspace: &mut Workspace, text: &str) {
    match Scene::parse(text, "the clipboard") {
        Ok(scene) => {
            let pasted = LoadedScene::new("pasted", scene);
            workspace.document.open_unsaved(pasted);
            workspace.notices.info("Pasted a scene");
        }
        Err(error) => workspace.notices.error(&error),
    }
}
