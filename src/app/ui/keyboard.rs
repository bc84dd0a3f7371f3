//! Turns keys, pastes and dropped files into commands.

use egui::{Context, Event, Key, Modifiers};

use super::action::{Action, FileOperation};
use super::commands::{Command, FILE, SAVE, SCENE, UNLISTED, VIEW};
use super::timeline;
use super::viewport::Tool;
use super::workspace::Workspace;
use crate::engine::LoadedScene;
use crate::formats;
use crate::scene::{Scene, presets};

/// A control with the keyboard's focus keeps the keys that work it.
const FOCUSED_CONTROL_KEYS: [Key; 3] = [Key::Space, Key::ArrowLeft, Key::ArrowRight];
/// These act again while they are held.
const REPEATING_KEYS: [Key; 4] = [Key::Period, Key::Z, Key::OpenBracket, Key::CloseBracket];

pub fn read_input(context: &Context, workspace: &mut Workspace) {
    let dropped = context.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned()));
    match dropped {
        Some(path) if formats::is_mesh(&path) => workspace.dropped_mesh = Some(path),
        Some(path) => workspace
            .actions
            .push(Action::File(FileOperation::Open, path)),
        None => {}
    }
    if workspace.file_dialog.is_some() || workspace.dropped_mesh.is_some() {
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
    let has_focus = context.memory(|memory| memory.focused().is_some());
    for event in context.input(|input| input.events.clone()) {
        match event {
            Event::Key {
                key,
                modifiers,
                repeat,
                pressed: true,
                ..
            } => {
                let is_taken = has_focus && FOCUSED_CONTROL_KEYS.contains(&key);
                if !is_taken && (!repeat || REPEATING_KEYS.contains(&key)) {
                    press(context, workspace, key, modifiers);
                }
            }
            Event::Copy => press(context, workspace, Key::C, Modifiers::COMMAND),
            Event::Paste(text) => paste_scene(workspace, &text),
            _ => {}
        }
    }
}

fn press(context: &Context, workspace: &mut Workspace, key: Key, modifiers: Modifiers) {
    if let Some(command) = find_command(key, modifiers) {
        command.run(context, workspace);
    } else if modifiers.is_none()
        && let Some(tool) = Tool::for_key(key)
    {
        workspace.viewport.tool = tool;
    } else if !modifiers.command
        && let Ok(digit) = key.symbol_or_name().parse::<usize>()
    {
        // The keys run from 1 to 9, and then 0.
        let index = (digit + 9) % 10;
        workspace.open_preset(presets::gallery()[index]);
    }
}

fn find_command(key: Key, modifiers: Modifiers) -> Option<&'static Command> {
    let all = [FILE, VIEW, SCENE, timeline::COMMANDS, UNLISTED]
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
