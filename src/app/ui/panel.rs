//! The side panel: the scene's name, menus and transport on top, the open tab, and the footer below.

use egui::{Align, Button, Color32, Frame, Label, Layout, Margin, Panel, RichText, Ui, vec2};

use super::action::{Action, FileOperation};
use super::commands::{self, FILE, VIEW};
use super::edits::Edit;
use super::inspector::Inspector;
use super::live::{self, RowLink};
use super::play_tab::PlayTab;
use super::view_state::Tab;
use super::workspace::Workspace;
use super::{add_menu, detail, footer, outline, theme, widgets};

pub const WIDTH: f32 = 364.0;
const UI_SCALES: [f32; 5] = [0.75, 1.0, 1.25, 1.5, 2.0];
const FPS_TARGETS: [f64; 4] = [15.0, 30.0, 60.0, 120.0];
const TABS: [(Tab, &str); 3] = [
    (Tab::Play, "Play"),
    (Tab::Edit, "Edit"),
    (Tab::Live, "Live"),
];
const TAB_WIDTH: f32 = 84.0;

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    let panel = Panel::left("panel").exact_size(WIDTH).resizable(false);
    panel.frame(theme::panel()).show(root, |ui| {
        ui.horizontal(|ui| title_row(ui, workspace));
        ui.horizontal(|ui| transport_row(ui, workspace));
        ui.add_space(2.0);
        // The buttons above may have undone anything.
        workspace.selection.follow(&workspace.document.scene);
        // A click elsewhere ends the typing in a field, which must be shown once more to take its
        // text. So the tab and the selection change only after this pass.
        let tab = workspace.selection.tab;
        let addition = ui.horizontal_top(|ui| tab_row(ui, workspace)).inner;
        ui.separator();

        let margin = Margin {
            top: 7,
            ..Default::default()
        };
        let list_height = outline::height(ui.available_height());
        let bottom = Panel::bottom("frame times").frame(Frame::new().inner_margin(margin));
        bottom.show(ui, |ui| show_footer(ui, workspace));
        let link = RowLink::new(&workspace.document.scene, &workspace.live);
        let mut edit = None;
        workspace.with_drive(|workspace| match tab {
            Tab::Play => show_play_tab(ui, workspace, &link),
            Tab::Edit => edit = show_edit_tab(ui, workspace, list_height, &link),
            Tab::Live => live::show_tab(ui, workspace, &link),
        });
        link.finish(&mut workspace.live);
        if let Some(edit) = addition.or(edit) {
            workspace.apply(edit);
        }
        if addition.or(edit).is_some() || workspace.selection.tab != tab {
            ui.ctx().request_repaint();
        }
    });
}

fn show_footer(ui: &mut Ui, workspace: &mut Workspace) {
    footer::remarks(ui, &workspace.device);
    detail::show(ui, workspace);
    let history = &workspace.measurements.history;
    footer::rates(ui, history);
    // The other tabs need the graph's room.
    if workspace.selection.tab != Tab::Play {
        return;
    }
    let budget_ms = workspace.display.budget_ms();
    if workspace.frame_times.show(ui, history, budget_ms).clicked() {
        commands::PROFILER.run(ui.ctx(), workspace);
    }
}

fn show_play_tab(ui: &mut Ui, workspace: &mut Workspace, link: &RowLink) {
    widgets::scrolled(ui, "play", |ui| {
        introduction(ui, workspace);
        let mut tab = PlayTab {
            start: &workspace.document.start().clone(),
            generation: workspace.document.generation(),
            scene: &mut workspace.document.scene,
            notices: &mut workspace.notices,
            wanted_file: &mut workspace.selection.wanted_file,
            time: workspace.playback.time,
            conservation: &workspace.measurements.history.conservation,
            link,
        };
        tab.show(ui);
    });
}

fn show_edit_tab(
    ui: &mut Ui,
    workspace: &mut Workspace,
    list_height: f32,
    link: &RowLink,
) -> Option<Edit> {
    let document = &mut workspace.document;
    let item = workspace.selection.item();
    let from_list = outline::show(ui, &document.scene, document.start(), item, list_height);
    let camera = document.scene.camera.clone();
    let mut inspector = Inspector {
        start: &document.start().clone(),
        scene: &mut document.scene,
        selection: &mut workspace.selection,
        notices: &mut workspace.notices,
        time: workspace.playback.time,
        dt: workspace.playback.dt,
        conservation: &workspace.measurements.history.conservation,
        link,
    };
    let from_inspector = inspector.show(ui);
    if document.scene.camera != camera {
        // An edit of the camera must be seen.
        document.free_view = None;
    }
    from_list.or(from_inspector)
}

/// The top of the Play tab.
fn introduction(ui: &mut Ui, workspace: &mut Workspace) {
    let description = workspace.document.scene.description();
    if !description.is_empty() {
        ui.label(RichText::new(description).color(theme::DIM));
    }
    ui.columns_const(|[left, right]| {
        commands::GALLERY.button(left, Button::new("Gallery"), workspace);
        commands::SURPRISE.button(right, Button::new("Surprise me"), workspace);
    });
}

fn title_row(ui: &mut Ui, workspace: &mut Workspace) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        commands::HELP.button(ui, Button::new("?"), workspace);
        ui.menu_button("View", |ui| view_menu(ui, workspace));
        ui.menu_button("File", |ui| file_menu(ui, workspace));
        let document = &workspace.document;
        let mark = if document.is_unsaved() { " •" } else { "" };
        let title = RichText::new(format!("{}{mark}", document.title()));
        let title = Label::new(title.heading().color(Color32::WHITE)).truncate();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title));
    });
}

fn transport_row(ui: &mut Ui, workspace: &mut Workspace) {
    ui.spacing_mut().item_spacing.x = 4.0;
    let icon = |face| Button::new(face).min_size(vec2(30.0, 24.0));
    let paused = workspace.controls.paused;
    let pause = icon(if paused { "▶" } else { "⏸" }).selected(paused);
    let record = icon("⏺").selected(workspace.playback.is_recording());
    commands::PAUSE.button(ui, pause, workspace);
    commands::STEP.button(ui, icon("⏭"), workspace);
    commands::RESTART.button(ui, icon("⟲"), workspace);
    commands::RECORD.button(ui, record, workspace);
    ui.add_space(4.0);
    let time = RichText::new(format!("{:.2} s", workspace.playback.time));
    ui.label(time.monospace()).on_hover_text("Simulated time");
    if workspace.playback.is_slow && !workspace.controls.paused {
        ui.label(theme::small("slow motion"))
            .on_hover_text("The device cannot take all the steps that real time needs.");
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.add_enabled_ui(workspace.document.can_redo(), |ui| {
            commands::REDO.button(ui, icon("⮫"), workspace);
        });
        ui.add_enabled_ui(workspace.document.can_undo(), |ui| {
            commands::UNDO.button(ui, icon("⮪"), workspace);
        });
    });
}

/// Returns what was picked from the Add menu.
fn tab_row(ui: &mut Ui, workspace: &mut Workspace) -> Option<Edit> {
    ui.spacing_mut().item_spacing.x = 2.0;
    for (tab, name) in TABS {
        let button = Button::new(name).selected(workspace.selection.tab == tab);
        let size = [TAB_WIDTH, ui.spacing().interact_size.y];
        if ui.add_sized(size, button).clicked() {
            workspace.selection.tab = tab;
        }
    }
    let document = &workspace.document;
    let system = workspace.selection.system();
    let menu = |ui: &mut Ui| add_menu::button(ui, &document.scene, document.start(), system);
    ui.with_layout(Layout::right_to_left(Align::Min), menu)
        .inner
}

fn file_menu(ui: &mut Ui, workspace: &mut Workspace) {
    for command in FILE {
        command.menu_item(ui, workspace);
        if command.label == commands::OPEN.label {
            ui.add_enabled_ui(!workspace.settings.recent.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| recent_menu(ui, workspace));
            });
            ui.checkbox(
                &mut workspace.settings.keep_ground,
                "Keep a picture's background",
            )
            .on_hover_text("Otherwise a picture that you open loses a plain background.");
        }
    }
}

fn recent_menu(ui: &mut Ui, workspace: &mut Workspace) {
    for path in &workspace.settings.recent {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let item = ui.button(name).on_hover_text(path.display().to_string());
        if item.clicked() {
            let action = Action::File(FileOperation::Open, path.clone());
            workspace.actions.push(action);
        }
    }
}

fn view_menu(ui: &mut Ui, workspace: &mut Workspace) {
    for command in VIEW {
        command.menu_item(ui, workspace);
    }
    commands::OUTPUT.menu_item(ui, workspace);
    ui.separator();
    ui.checkbox(&mut workspace.settings.handles, "Handles in the viewport");
    ui.menu_button("Fullscreen on", |ui| {
        for (index, name) in workspace.display.monitors.iter().enumerate() {
            if ui.button(format!("{index}: {name}")).clicked() {
                workspace.actions.push(Action::FullscreenOnMonitor(index));
            }
        }
    });
    ui.menu_button("UI scale", |ui| {
        for scale in UI_SCALES {
            let is_current = ui.ctx().zoom_factor() == scale;
            let name = format!("{}%", scale * 100.0);
            if ui.radio(is_current, name).clicked() {
                ui.ctx().set_zoom_factor(scale);
            }
        }
    });
    ui.menu_button("Frame-rate target", |ui| {
        let target = &mut workspace.controls.target_fps;
        ui.radio_value(target, None, "Off");
        for fps in FPS_TARGETS {
            ui.radio_value(target, Some(fps), format!("{fps} fps"));
        }
    });
}
