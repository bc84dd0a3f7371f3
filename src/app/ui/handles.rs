//! Handles in the viewport, to pick, move and resize forces, emitters and colliders.

use std::f64::consts::TAU;

use egui::epaint::{CircleShape, ClippedShape};
use egui::{
    Align2, Color32, CursorIcon, FontId, Id, Painter, Pos2, Rect, Sense, Shape, Stroke, Ui, Vec2,
    vec2,
};
use glam::{DQuat, DVec2, DVec3};

use super::status::Playback;
use super::theme;
use super::view_state::{Selection, Tab};
use super::viewport::to_glam;
use crate::render::Camera;
use crate::scene::params::{Emitter, Vortex};
use crate::scene::{Address, Animation, Block, Scene, Section, is_event_driven};
use crate::shader_params::quaternion;
use crate::sim::colliders::body_state::Pose;

/// How near, in points, the pointer must be to grab a handle.
const REACH: f32 = 11.0;
const DOT_RADIUS: f32 = 4.0;
const LIT_DOT_RADIUS: f32 = 6.0;
const CIRCLE_SEGMENTS: u32 = 64;
// Forces, emitters and colliders give these parameters the same names.
const POSITION: &str = Emitter::POSITION.name;
const ROTATION: &str = Emitter::ROTATION.name;
const RADIUS: &str = Emitter::RADIUS.name;
const SIZE: &str = Emitter::SIZE.name;
const RANGE: &str = Vortex::RANGE.name;
const AXIS: &str = Vortex::AXIS.name;
const SPHERICAL_KINDS: [&str; 4] = ["ball", "shell", "sphere", "plummer"];
/// As parts of the camera's distance.
const MIN_SIZE: f64 = 0.002;
const AXIS_LENGTH: f64 = 0.12;

#[derive(Clone, Copy)]
struct Handle {
    address: Address,
    in_world: DVec3,
    on_screen: Pos2,
}

/// The dots of the handles that are neither selected nor pointed at. They are painted apart from the
/// UI's pass, so that they can follow the picture in frames that run none.
pub struct Dots {
    area: Rect,
    /// From the bottom to the top.
    fills: Vec<(Address, Color32)>,
    /// Whether the pass has painted a handle itself, with its outline.
    pub any_is_lit: bool,
}

impl Dots {
    pub fn shapes(&self, scene: &Scene, playback: &Playback, camera: &Camera) -> Vec<ClippedShape> {
        let handles = visible_handles(scene, playback, camera, self.area);
        let mut shapes = Vec::new();
        for (address, fill) in &self.fills {
            if let Some(handle) = handles.iter().find(|handle| handle.address == *address) {
                shapes.push(ClippedShape {
                    clip_rect: self.area,
                    shape: dot(handle.on_screen, DOT_RADIUS, *fill),
                });
            }
        }
        shapes
    }
}

fn dot(center: Pos2, radius: f32, fill: Color32) -> Shape {
    Shape::Circle(CircleShape {
        center,
        radius,
        fill,
        stroke: Stroke::new(1.5, Color32::from_black_alpha(170)),
    })
}

fn to_egui(point: DVec2) -> Pos2 {
    Pos2::new(point.x as f32, point.y as f32)
}

/// Keeps saved numbers short: about a ten-thousandth of the view.
fn round_for_view(value: f64, camera: &Camera) -> f64 {
    let steps = 10f64.powi(3 - camera.distance.log10().floor() as i32);
    (value * steps).round() / steps
}

/// Where a block really is, if it is a rigid body.
fn live_pose(address: Address, playback: &Playback) -> Option<Pose> {
    let body = playback
        .body(address.index)
        .filter(|_| address.section == Section::Collider);
    body.map(|body| body.pose)
}

/// In the scene's order.
fn visible_handles(scene: &Scene, playback: &Playback, camera: &Camera, area: Rect) -> Vec<Handle> {
    let locate = |(address, block): (Address, &Block)| {
        // An event emitter's position is an offset from each event, and no place in the scene.
        if address.section == Section::Emitter && is_event_driven(block) {
            return None;
        }
        let in_world = match live_pose(address, playback) {
            Some(pose) => pose.position,
            None => block.at(playback.time).entry(POSITION)?.value.vector(),
        };
        let on_screen = to_egui(camera.project(in_world)?);
        let handle = Handle {
            address,
            in_world,
            on_screen,
        };
        area.contains(on_screen).then_some(handle)
    };
    scene.blocks().filter_map(locate).collect()
}

/// The next block whose handle is at the same spot, or else the handle's own.
fn next_at_same_spot(handles: &[Handle], current: Handle) -> Address {
    let mut stack = handles.to_vec();
    stack.retain(|other| other.on_screen.distance(current.on_screen) < REACH);
    let index = stack
        .iter()
        .position(|other| other.address == current.address);
    index.map_or(current.address, |index| {
        stack[(index + 1) % stack.len()].address
    })
}

fn is_in_open_tab(selection: &Selection, address: Address) -> bool {
    selection.tab == Tab::List(address.section)
        && address.system == selection.owner_of(address.section)
}

pub fn show(
    ui: &Ui,
    area: Rect,
    camera: &Camera,
    playback: &Playback,
    scene: &mut Scene,
    selection: &mut Selection,
) -> Dots {
    let mut dots = Dots {
        area,
        fills: Vec::new(),
        any_is_lit: false,
    };
    let painter = ui.painter().with_clip_rect(area);
    let handles = visible_handles(scene, playback, camera, area);
    // The last is on top: the selected one, or else one of the open tab's.
    let mut bottom_to_top = handles.clone();
    bottom_to_top.sort_by_key(|handle| {
        let is_selected = selection.block == Some(handle.address);
        let is_in_tab = is_in_open_tab(selection, handle.address);
        (is_selected, is_in_tab)
    });
    for handle in bottom_to_top {
        let address = handle.address;
        let target = Rect::from_center_size(handle.on_screen, Vec2::splat(2.0 * REACH));
        let response = ui.interact(target, Id::new(address), Sense::CLICK | Sense::DRAG);
        let response = response.on_hover_cursor(CursorIcon::Grab);
        let is_selected = selection.block == Some(address);
        if response.clicked() || response.drag_started() {
            // Another click on the same spot picks the next handle under it.
            let picked = if is_selected && response.clicked() {
                next_at_same_spot(&handles, handle)
            } else {
                address
            };
            selection.select_block(scene, picked);
        }
        let prefix = match address.system {
            Some(index) if scene.systems.len() > 1 => format!("{}: ", scene.systems[index].name),
            _ => String::new(),
        };
        let Some(block) = scene.block_mut(address) else {
            continue;
        };
        let pose = live_pose(address, playback);
        if pose.is_some() && response.drag_started() {
            block.set(Emitter::POSITION, handle.in_world);
        }
        if response.dragged() {
            let drag = to_glam(response.drag_delta().to_pos2()).extend(0.0);
            let offset = camera.axes * drag * camera.depth_of(handle.in_world) / camera.focal;
            translate(block, offset, camera);
        }

        let is_lit = is_selected || response.hovered();
        let is_in_tab = is_in_open_tab(selection, address);
        let brightness = if is_lit || is_in_tab { 1.0 } else { 0.45 };
        let color = theme::section_color(address.section).gamma_multiply(brightness);
        let fill = if block.muted { theme::WELL } else { color };
        if !is_lit {
            dots.fills.push((address, fill));
            continue;
        }
        dots.any_is_lit = true;
        let stroke = Stroke::new(1.0, color.gamma_multiply(0.7));
        outline(&painter, camera, &block.at(playback.time), pose, stroke);
        let corner = handle.on_screen + vec2(10.0, -8.0);
        let font = FontId::proportional(13.0);
        let title = prefix + &block.title();
        painter.text(corner, Align2::LEFT_BOTTOM, title, font, color);
        painter.add(dot(handle.on_screen, LIT_DOT_RADIUS, fill));
        if is_selected {
            size_handle(ui, &painter, camera, block, handle.in_world, color);
        }
    }
    dots
}

/// Moves the block's position, and with it any keyframes of it.
fn translate(block: &mut Block, offset: DVec3, camera: &Camera) {
    let entry = block.entry_mut(POSITION).expect("it has a handle");
    let moved = |point: DVec3| {
        let rounded = (point + offset).map(|value| round_for_view(value, camera));
        entry.param.clamp(rounded.into())
    };
    entry.value = moved(entry.value.vector());
    if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
        for key in keys {
            key.value = moved(key.value).vector();
        }
    }
}

/// The parameter that gives the block's extent, if it has one.
fn size_name(block: &Block) -> Option<&'static str> {
    [RANGE, RADIUS].into_iter().find(|name| {
        let entry = block.entry(name);
        entry.is_some_and(|entry| entry.value.vector().x > 0.0)
    })
}

fn size_handle(
    ui: &Ui,
    painter: &Painter,
    camera: &Camera,
    block: &mut Block,
    centre: DVec3,
    color: Color32,
) {
    let Some(entry) = size_name(block).and_then(|name| block.entry_mut(name)) else {
        return;
    };
    let size = entry.value.vector().x;
    let edge = centre + camera.axes.x_axis * size;
    let Some(at) = camera.project(edge).map(to_egui) else {
        return;
    };
    let target = Rect::from_center_size(at, Vec2::splat(REACH));
    let response = ui.interact(target, Id::new("size handle"), Sense::DRAG);
    let response = response.on_hover_cursor(CursorIcon::ResizeHorizontal);
    painter.rect_filled(Rect::from_center_size(at, vec2(7.0, 7.0)), 1.0, color);
    if response.dragged() {
        let growth = f64::from(response.drag_delta().x) * camera.depth_of(centre) / camera.focal;
        let size = (size + growth).max(MIN_SIZE * camera.distance);
        entry.value = entry.param.clamp(round_for_view(size, camera).into());
    }
}

fn orientation(block: &Block) -> Option<DQuat> {
    if let Some(rotation) = block.entry(ROTATION) {
        return Some(quaternion(rotation.value.vector()));
    }
    let axis = block.entry(AXIS)?.value.vector().normalize_or(DVec3::Y);
    Some(DQuat::from_rotation_arc(DVec3::Y, axis))
}

/// A wireframe of the block's extent.
fn outline(painter: &Painter, camera: &Camera, block: &Block, pose: Option<Pose>, stroke: Stroke) {
    let orientation = pose.map(|pose| pose.rotation).or(orientation(block));
    let wireframe = Wireframe {
        painter,
        camera,
        stroke,
        centre: pose.map_or(block.get(Emitter::POSITION), |pose| pose.position),
        rotation: orientation.unwrap_or_default(),
    };
    if let Some(name) = size_name(block)
        && let Some(entry) = block.entry(name)
    {
        let radius = entry.value.vector().x;
        wireframe.circle(radius, DVec3::X, DVec3::Z);
        if name == RANGE || SPHERICAL_KINDS.contains(&block.kind.name.as_str()) {
            wireframe.circle(radius, DVec3::X, DVec3::Y);
            wireframe.circle(radius, DVec3::Z, DVec3::Y);
        }
    }
    if block.kind.section != Section::Force
        && let Some(size) = block.entry(SIZE)
    {
        wireframe.cuboid(size.value.vector());
    }
    if orientation.is_some() {
        wireframe.line(DVec3::ZERO, DVec3::Y * AXIS_LENGTH * camera.distance);
    }
}

/// Draws lines that are given in a block's own space.
struct Wireframe<'a> {
    painter: &'a Painter,
    camera: &'a Camera,
    stroke: Stroke,
    centre: DVec3,
    rotation: DQuat,
}

impl Wireframe<'_> {
    fn line(&self, from: DVec3, to: DVec3) {
        let project = |point: DVec3| self.camera.project(self.centre + self.rotation * point);
        if let Some(from) = project(from)
            && let Some(to) = project(to)
        {
            let ends = [to_egui(from), to_egui(to)];
            self.painter.line_segment(ends, self.stroke);
        }
    }

    /// In the plane of the axes `u` and `v`.
    fn circle(&self, radius: f64, u: DVec3, v: DVec3) {
        let point = |segment: u32| {
            let angle = f64::from(segment) * TAU / f64::from(CIRCLE_SEGMENTS);
            radius * (u * angle.cos() + v * angle.sin())
        };
        for segment in 0..CIRCLE_SEGMENTS {
            self.line(point(segment), point(segment + 1));
        }
    }

    fn cuboid(&self, size: DVec3) {
        // A corner's number has a bit for each axis, which is set on the positive side.
        const AXIS_BITS: [u32; 3] = [1, 2, 4];
        let position = |corner: u32| {
            let unit = DVec3::from(AXIS_BITS.map(|bit| f64::from(corner & bit != 0)));
            size * (unit - 0.5)
        };
        for corner in 0..8 {
            for bit in AXIS_BITS {
                if corner & bit == 0 {
                    self.line(position(corner), position(corner | bit));
                }
            }
        }
    }
}
