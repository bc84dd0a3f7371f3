//! One pass of the whole UI: keys, panels, the viewport, and what floats over them.

use std::borrow::Cow;

use egui::epaint::ClippedShape;
use egui::{Context, Id, PointerState, Rect, Ui};

use super::action::{Action, FileOperation};
use super::file_dialog::FileDialog;
use super::gallery::Source;
use super::workspace::Workspace;
use super::{
    commands, export, handles, help, keyboard, live, meshes, overlays, panel, profiler, timeline,
};

/// A smaller window shows the picture alone.
const MIN_SIZE_FOR_UI: egui::Vec2 = egui::vec2(380.0, 200.0);

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    let context = root.ctx().clone();
    // Before any input, so that a new error is tied to the document that it found.
    workspace.notices.follow(&workspace.document, false);
    keyboard::read_input(&context, workspace);
    workspace.selection.follow(&workspace.document.scene);
    let has_room =
        root.available_width() >= MIN_SIZE_FOR_UI.x && root.available_height() >= MIN_SIZE_FOR_UI.y;
    let is_hidden = workspace.visibility.all_hidden || workspace.playback.is_tour_leading();
    let shows_panels = has_room && !is_hidden;
    if shows_panels {
        if workspace.export.is_open() {
            workspace.with_drive(|workspace| export::show(root, workspace));
        } else {
            panel::show(root, workspace);
        }
        if workspace.visibility.profiler && root.available_width() > profiler::MIN_WIDTH {
            show_profiler(root, workspace);
        }
        workspace.with_drive(|workspace| timeline::show(root, workspace));
    }
    if !workspace.visibility.profiler {
        workspace.measurements.history.resume();
    }
    let area = root.available_rect_before_wrap();
    workspace.viewport.frame_aspect = workspace.export.frame_aspect().filter(|_| shows_panels);
    workspace.with_drive(|workspace| show_viewport(root, area, workspace, shows_panels));
    export::paint_guide(root, area, &workspace.viewport);
    if has_room {
        show_overlays(&context, area, workspace);
        show_modals(&context, workspace);
    } else {
        // Unseen, it would still take every key.
        workspace.gallery.close();
    }

    timeline::end_pass(&context, workspace);
    workspace.settings.ui_scale = context.zoom_factor();
    // A whole drag, or a whole typed value, is one undo step.
    if !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused() {
        workspace.document.commit();
    }
    keyboard::end_pass(&context);
}

fn show_profiler(root: &mut Ui, workspace: &mut Workspace) {
    let mut state = profiler::State {
        measurements: &mut workspace.measurements,
        controls: &mut workspace.controls,
        actions: &mut workspace.actions,
        device: &workspace.device,
        display: &workspace.display,
    };
    let size = &mut workspace.settings.profiler;
    let wants_trace = workspace.profiler.show(root, &mut state, size);
    if wants_trace {
        commands::TRACE.run(root.ctx(), workspace);
    }
}

fn show_viewport(root: &Ui, area: Rect, workspace: &mut Workspace, shows_panels: bool) {
    let Workspace {
        document,
        playback,
        selection,
        viewport,
        ..
    } = workspace;
    let shows_handles = shows_panels
        && workspace.settings.handles
        && selection.is_editing()
        && !viewport.shows_frame_guide();
    viewport.fit_to(root, area, playback);
    let mut view = handles::View {
        area,
        camera: viewport.camera(document, playback),
        playback,
    };
    // The handles have the pointer first, and the tools get what they leave.
    if shows_handles {
        viewport
            .gizmo
            .read_input(root, &view, &mut document.scene, selection);
    } else {
        viewport.gizmo.let_go();
    }
    viewport.show(
        root,
        area,
        document,
        playback,
        workspace.visibility.all_hidden,
    );
    view.camera = viewport.camera(document, playback);
    workspace.dots = shows_handles.then(|| {
        viewport
            .gizmo
            .paint(root, &view, &document.scene, selection)
    });
}

fn show_overlays(context: &Context, area: Rect, workspace: &mut Workspace) {
    if let Some(opacity) = workspace.playback.caption_opacity {
        overlays::caption(context, area, &workspace.document, opacity);
        return;
    }
    if workspace.visibility.all_hidden {
        return;
    }
    if !workspace.viewport.shows_frame_guide() {
        overlays::toolbar(context, area, workspace);
    }
    let is_dragging = context.input(|input| input.pointer.any_down());
    workspace.notices.follow(&workspace.document, !is_dragging);
    let color_range = workspace.measurements.color_range;
    workspace.with_drive(|workspace| {
        overlays::legend(context, area, &workspace.document.scene, color_range)
    });
    overlays::message_stack(context, area, |ui| {
        overlays::notice(ui, &mut workspace.notices);
        live::learning_hint(ui, &mut workspace.live);
        overlays::playback_status(ui, &workspace.playback);
        // Lowest, so that no passing notice moves its buttons.
        overlays::recovery_offer(ui, &mut workspace.recovered, &mut workspace.document);
    });
}

fn show_modals(context: &Context, workspace: &mut Workspace) {
    let recent = &workspace.settings.recent;
    match workspace.gallery.show(context, &workspace.document, recent) {
        Some(Source::Preset(name)) => workspace.open_preset(name),
        Some(Source::File(path)) => workspace
            .actions
            .push(Action::File(FileOperation::Open, path)),
        None => {}
    }
    meshes::show_question(context, workspace);
    if let Some(operation) = workspace.selection.wanted_file.take() {
        workspace.file_dialog = Some(FileDialog::new(operation, &workspace.document));
    }
    if let Some(dialog) = &mut workspace.file_dialog {
        let own_file = workspace.document.path_to_overwrite();
        let stays_open = dialog.show(context, own_file, &mut workspace.actions);
        if !stays_open {
            workspace.file_dialog = None;
        }
    }
    if workspace.visibility.help {
        workspace.visibility.help = help::show(context, &workspace.display);
    }
    close_tooltip_under_modal(context);
}

/// egui keeps a tooltip open while the pointer rests on its widget, even once a dialog covers that.
/// So the pointer is forgotten, until it moves again, when a dialog opens.
fn close_tooltip_under_modal(context: &Context) {
    let id = Id::new("had a modal");
    let has_modal = context.memory(|memory| memory.top_modal_layer().is_some());
    let had_modal = context.data(|data| data.get_temp(id)) == Some(true);
    context.data_mut(|data| data.insert_temp(id, has_modal));
    if has_modal && !had_modal && !context.input(|input| input.pointer.any_down()) {
        context.input_mut(|input| input.pointer = PointerState::default());
        context.request_repaint();
    }
}

impl Workspace {
    /// Whether something that the UI paints over the picture must move in this frame.
    pub fn has_moving_overlay(&self) -> bool {
        let is_fading = self.playback.caption_opacity.is_some_and(|part| part < 1.0);
        is_fading || self.dots.as_ref().is_some_and(|dots| dots.any_is_lit)
    }

    /// What lies under the UI's last pass, and follows the picture in every frame.
    pub fn underlay(&self) -> Vec<ClippedShape> {
        let Some(dots) = &self.dots else {
            return Vec::new();
        };
        let mut scene = Cow::Borrowed(&self.document.scene);
        if !self.playback.drive.is_empty() {
            self.playback.drive.apply_to(scene.to_mut());
        }
        let camera = self.viewport.camera(&self.document, &self.playback);
        dots.shapes(&scene, &self.playback, &camera)
    }
}
