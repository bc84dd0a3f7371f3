//! Handles in the picture: a dot for each force, emitter and collider, and a gizmo that moves,
//! rotates or scales the selected one.
//!
//! [`subject`] says what a block offers, [`parts`] lays its gizmo out on the screen, and [`drag`]
//! turns the pointer's path into values.

mod dots;
mod drag;
mod geometry;
mod paint;
mod parts;
mod steps;
mod subject;
mod wireframe;

use egui::{CursorIcon, Event, Key, PointerButton, Pos2, Rect, Ui};

use super::status::Playback;
use super::view_state::Selection;
use crate::render::Camera;
use crate::scene::{Address, Scene};
pub use dots::Dots;
use drag::{Drag, Lock};
use parts::Grip;
use subject::Subject;

/// How near, in points, the pointer must be to grab a dot or a part of the gizmo.
const REACH: f32 = 10.0;
/// This near, another block's dot wins over the part of the gizmo that crosses it.
const DOT_PRIORITY_REACH: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Move,
    Rotate,
    Scale,
}

/// The picture that the handles lie over. The camera is in egui's points.
pub struct View<'a> {
    pub area: Rect,
    pub camera: Camera,
    pub playback: &'a Playback,
}

/// What the pointer would grab.
#[derive(Clone, Copy, PartialEq)]
struct Target {
    address: Address,
    grip: Grip,
}

#[derive(Default)]
pub struct Gizmo {
    pub mode: Mode,
    /// Holding Ctrl does the opposite.
    pub snaps: bool,
    /// Whether moving and rotating follow the block's own axes. Scaling always does.
    pub uses_own_axes: bool,
    drag: Option<Drag>,
    /// From a press on a handle until its release, even if the drag is cancelled before.
    holds_pointer: bool,
    hovered: Option<Target>,
}

impl Gizmo {
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// Whether the tools must leave the left button alone.
    pub fn wants_pointer(&self) -> bool {
        self.holds_pointer || self.hovered.is_some()
    }

    /// For a pass in which the handles are hidden. A drag ends where it is.
    pub fn let_go(&mut self) {
        self.drag = None;
        self.holds_pointer = false;
        self.hovered = None;
    }

    /// Takes the events in their order, since on a slow device a whole drag can arrive in one pass.
    pub fn read_input(
        &mut self,
        ui: &Ui,
        view: &View,
        scene: &mut Scene,
        selection: &mut Selection,
    ) {
        // A reload or a refusal has replaced what was being dragged.
        self.drag.take_if(|drag| !drag.is_current(scene));
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton {
                    button: PointerButton::Primary,
                    pos,
                    pressed,
                    modifiers,
                } => {
                    if !pressed {
                        // Ctrl may have been let go since, in the same frame.
                        let snaps = self.snaps != modifiers.command;
                        self.release(pos, snaps, view, scene, selection);
                    } else if is_over_picture(ui, view, pos) {
                        self.press(ui, pos, view, scene, selection);
                    }
                }
                Event::Key {
                    key,
                    modifiers,
                    pressed: true,
                    repeat: false,
                    ..
                } => self.press_key(key, modifiers.shift, scene),
                // This is how X arrives while Ctrl is held to snap.
                Event::Cut => self.press_key(Key::X, ui.input(|i| i.modifiers.shift), scene),
                _ => {}
            }
        }

        let pointer = ui.input(|input| input.pointer.clone());
        if !pointer.primary_down() {
            self.let_go();
        }
        if let Some(drag) = &mut self.drag
            && let Some(at) = pointer.latest_pos()
        {
            let snaps = self.snaps != ui.input(|input| input.modifiers.command);
            drag.follow(at, snaps, view, scene);
        }
        let free_pointer = pointer.hover_pos().filter(|_| !pointer.any_down());
        self.hovered = free_pointer
            .filter(|at| is_over_picture(ui, view, *at))
            .and_then(|at| self.target_at(at, view, scene, selection));
        if self.drag.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        } else if self.hovered.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::Grab);
        }
    }

    fn press(&mut self, ui: &Ui, at: Pos2, view: &View, scene: &Scene, selection: &mut Selection) {
        let Some(Target { address, grip }) = self.target_at(at, view, scene, selection) else {
            return;
        };
        let Some(subject) = Subject::of(scene, address, view) else {
            return;
        };
        let axes = subject.axes(grip.mode(), self.uses_own_axes);
        let mut drag = Drag::new(subject, grip, axes, at, view.camera);
        drag.was_selected = selection.block == Some(address);
        if !drag.was_selected {
            selection.select_block(scene, address);
        }
        self.drag = Some(drag);
        self.holds_pointer = true;
        // The keys now belong to the drag.
        ui.memory_mut(|memory| memory.stop_text_input());
    }

    fn release(
        &mut self,
        at: Pos2,
        snaps: bool,
        view: &View,
        scene: &mut Scene,
        selection: &mut Selection,
    ) {
        let Some(mut drag) = self.drag.take() else {
            return;
        };
        drag.follow(at, snaps, view, scene);
        if drag.is_click_on_dot() && drag.was_selected {
            let next = dots::next_at_same_spot(scene, view, drag.subject.address);
            selection.select_block(scene, next);
        }
    }

    fn press_key(&mut self, key: Key, is_shifted: bool, scene: &mut Scene) {
        if key == Key::Escape {
            if let Some(drag) = self.drag.take() {
                drag.cancel(scene);
            }
        } else if let Some(drag) = &mut self.drag
            && let Some(axis) = [Key::X, Key::Y, Key::Z].iter().position(|own| *own == key)
        {
            drag.toggle_lock(Lock {
                axis,
                is_excluded: is_shifted,
            });
        }
    }

    fn target_at(
        &self,
        at: Pos2,
        view: &View,
        scene: &Scene,
        selection: &Selection,
    ) -> Option<Target> {
        let dot_within = |reach| {
            let address = dots::nearest(scene, view, at, reach, selection.block)?;
            let grip = Grip::Dot;
            Some(Target { address, grip })
        };
        let part = || {
            let address = selection.block?;
            let subject = Subject::of(scene, address, view)?;
            let parts = parts::lay_out(&subject, self.mode, self.uses_own_axes, &view.camera);
            let grip = parts::nearest(&parts, at, REACH)?;
            Some(Target { address, grip })
        };
        dot_within(DOT_PRIORITY_REACH)
            .or_else(part)
            .or_else(|| dot_within(REACH))
    }

    /// Paints the selected block's gizmo and the handle that is pointed at. Returns the other dots.
    pub fn paint(&self, ui: &Ui, view: &View, scene: &Scene, selection: &Selection) -> Dots {
        let painter = ui.painter_at(view.area);
        let hovered = self.hovered.map(|target| target.address);
        let mut lit: Vec<_> = hovered.into_iter().chain(selection.block).collect();
        lit.dedup();
        let mut any_is_lit = false;
        for address in &lit {
            let Some(mut subject) = Subject::of(scene, *address, view) else {
                continue;
            };
            any_is_lit = true;
            let is_selected = selection.block == Some(*address);
            let drag = self.drag.as_ref().filter(|_| is_selected);
            if let Some(place) = drag.and_then(Drag::place) {
                // A body's pose comes back from the GPU some frames late.
                subject.origin = place;
            }
            wireframe::paint(&painter, &view.camera, &subject);
            let mut title = dots::title(scene, *address, &subject.block);
            if is_selected {
                self.paint_gizmo(&painter, &view.camera, &subject);
                if let Some(lack) = subject.lack(self.mode) {
                    title = format!("{title} ({lack})");
                }
            }
            paint::lit_dot(&painter, &view.camera, &subject);
            if drag.is_none_or(|drag| drag.readout().is_none()) {
                paint::title(&painter, &view.camera, &subject, title, is_selected);
            }
        }
        if let Some(readout) = self.drag.as_ref().and_then(Drag::readout)
            && let Some(at) = ui.input(|input| input.pointer.latest_pos())
        {
            paint::readout(&painter, at, readout);
        }
        Dots::new(view.area, lit, any_is_lit)
    }

    fn paint_gizmo(&self, painter: &egui::Painter, camera: &Camera, subject: &Subject) {
        let parts = parts::lay_out(subject, self.mode, self.uses_own_axes, camera);
        let moving = self.drag.as_ref().filter(|drag| drag.readout().is_some());
        let Some(drag) = moving else {
            let hovered = self.hovered.map(|target| target.grip);
            for part in &parts {
                paint::part(painter, part, hovered == Some(part.grip));
            }
            return;
        };
        // Only what acts is shown, so that the rest does not hide the result.
        paint::guide(painter, camera, drag, subject.origin);
        for part in &parts {
            let is_active = part.grip == drag.grip();
            if is_active || matches!(part.grip, Grip::Aim(_)) {
                paint::part(painter, part, is_active);
            }
        }
    }
}

/// Whether a point is in the picture, with no tool bar, menu or dialog over it.
fn is_over_picture(ui: &Ui, view: &View, at: Pos2) -> bool {
    let layer = ui.ctx().layer_id_at(at).unwrap_or(ui.layer_id());
    let has_modal = ui.memory(|memory| memory.top_modal_layer().is_some());
    view.area.contains(at) && layer == ui.layer_id() && !has_modal
}
