//! The gizmos, against closed forms.

use glam::{DQuat, DVec3};

use super::*;
use crate::app::ui::handles::Mode;
use crate::scene::params::{Emitter, Gravity, Vortex, Wind};
use crate::scene::{Animation, Block};
use crate::shader_params::quaternion;
use crate::sim::colliders::body_state::Pose;
use crate::sim::colliders::shape::Shape;
use crate::sim::colliders::shown_bodies::LiveBody;

const BOX: &str = "collider = [{ kind = 'box', size = [1, 2, 3] }]";
/// Half of the step to which a dragged length is rounded, and a little for the pointer's f32.
const ROUNDING: f64 = 6e-4;

/// A scene whose first block of a section is selected, seen from above and to the right.
struct Editor {
    window: Window,
    section: Section,
}

impl Editor {
    fn new(section: Section, text: &str) -> Self {
        let mut text = text.to_owned();
        if !text.contains("camera") {
            text += "\ncamera = { distance = 5, yaw = 30, pitch = 25 }";
        }
        if !text.contains("emitter") {
            text += "\nemitter = [{ position = [0, 50, 0] }]";
        }
        let mut window = window("nebula");
        let loaded = LoadedScene::new("test", Scene::parse(&text, "test").unwrap());
        workspace(&mut window).document = Document::new(loaded);
        select(&mut window, section);
        Self { window, section }
    }

    fn state(&mut self) -> &mut Workspace {
        workspace(&mut self.window)
    }

    fn block(&mut self) -> Block {
        let system = self.section.belongs_to_system().then_some(0);
        scene(&mut self.window).section(system, self.section)[0].clone()
    }

    fn camera(&mut self) -> Camera {
        let state = self.state();
        state.viewport.camera(&state.document, &state.playback)
    }

    /// Of the gizmo's axes, in the scene, at the camera's target.
    fn axis_length(&mut self) -> f64 {
        let camera = self.camera();
        84.0 * camera.distance / camera.focal
    }

    fn on_screen(&mut self, point: DVec3) -> Pos2 {
        let pixel = self.camera().project(point).unwrap().as_vec2();
        pos2(pixel.x, pixel.y)
    }

    fn key(&mut self, key: Key) {
        press(&mut self.window, Modifiers::NONE, key);
    }

    /// Presses over the first point of the scene, and goes over the others.
    fn hold(&mut self, path: &[DVec3]) {
        let start = self.on_screen(path[0]);
        self.window.hover_at(start);
        self.window.drag_at(start);
        for point in &path[1..] {
            let at = self.on_screen(*point);
            self.window.hover_at(at);
        }
        self.window.step();
    }

    fn release(&mut self) {
        self.window.event(Event::PointerButton {
            pos: self.window.ctx.pointer_latest_pos().unwrap(),
            button: egui::PointerButton::Primary,
            pressed: false,
            modifiers: self.window.ctx.input(|input| input.modifiers),
        });
        self.window.run_steps(2);
    }

    fn drag(&mut self, path: &[DVec3]) {
        self.hold(path);
        self.release();
    }

    /// Along the ring about an axis, from a spoke.
    fn turn(&mut self, axis: DVec3, spoke: DVec3, degrees: f64) {
        let start = spoke.normalize() * self.axis_length();
        let point = |part: f64| DQuat::from_axis_angle(axis, (part * degrees).to_radians()) * start;
        self.drag(&[0.0, 0.25, 0.5, 0.75, 1.0].map(point));
    }

    fn shows(&self, text: &str) -> bool {
        self.window.output().shapes.iter().any(|clipped| {
            matches!(&clipped.shape, egui::Shape::Text(shown) if shown.galley.text().contains(text))
        })
    }
}

#[track_caller]
fn assert_near(found: DVec3, expected: DVec3, tolerance: f64) {
    assert!(
        found.abs_diff_eq(expected, tolerance),
        "{found}, not {expected}"
    );
}

#[test]
fn arrows_and_squares_move_along_their_axes_and_each_drag_is_one_undo() {
    let mut editor = Editor::new(Section::Collider, BOX);
    let length = editor.axis_length();
    for axis in DVec3::AXES {
        let plane = DVec3::ONE - axis;
        for (handle, offset) in [
            (0.9 * length * axis, 0.75 * axis),
            (0.42 * length * plane, plane * DVec3::new(0.3, -0.4, 0.5)),
        ] {
            editor.drag(&[handle, handle + 0.5 * offset, handle + offset]);
            assert_eq!(editor.block().get(Collider::POSITION), offset);
            undo(&mut editor.window);
            assert!(!editor.state().document.is_unsaved());
            assert!(!editor.state().document.can_undo());
        }
    }
}

#[test]
fn a_drag_that_arrives_in_one_frame_moves_the_dot_and_a_click_picks_the_next() {
    let text = "collider = [{ kind = 'box' }, { kind = 'sphere' }]";
    let mut editor = Editor::new(Section::Collider, text);
    editor.drag(&[DVec3::ZERO]);
    assert_eq!(editor.state().selection.block.unwrap().index, 1);
    editor.drag(&[DVec3::ZERO]);
    assert_eq!(editor.state().selection.block.unwrap().index, 0);
    assert!(!editor.state().document.is_unsaved());

    let target = editor.camera().axes * DVec3::new(0.6, 0.3, 0.0);
    let [from, to] = [DVec3::ZERO, target].map(|point| editor.on_screen(point));
    let events = [
        button(from, true),
        Event::PointerMoved(to),
        button(to, false),
    ];
    in_one_frame(&mut editor.window, events);
    assert_near(editor.block().get(Collider::POSITION), target, ROUNDING);
}

#[test]
fn keys_lock_a_drag_to_an_axis_or_a_plane_and_escape_cancels_it() {
    let mut editor = Editor::new(Section::Collider, BOX);
    let position = |editor: &mut Editor| editor.block().get(Collider::POSITION);
    editor.hold(&[DVec3::ZERO, DVec3::Z]);
    let free = position(&mut editor);
    editor.key(Key::Z);
    assert_eq!(position(&mut editor), DVec3::Z);
    assert!(editor.shows("1 m along Z"));
    editor.key(Key::Z);
    assert_eq!(position(&mut editor), free);

    let in_plane = DVec3::new(0.5, 0.0, -0.8);
    let at = editor.on_screen(in_plane);
    editor.window.hover_at(at);
    press(&mut editor.window, Modifiers::SHIFT, Key::Y);
    assert_eq!(position(&mut editor), in_plane);

    editor.key(Key::Delete);
    editor.key(Key::Escape);
    editor.window.hover_at(at + vec2(30.0, 0.0));
    editor.window.step();
    assert_eq!(editor.state().viewport.pointer.pull, 0.0);
    editor.release();
    let state = editor.state();
    assert!(!state.document.is_unsaved() && !state.document.can_undo());
    assert!(state.selection.block.is_some() && state.actions.is_empty());
}

#[test]
fn the_switch_snaps_every_mode_and_ctrl_does_the_opposite() {
    let mut editor = Editor::new(Section::Collider, BOX);
    let handle = editor.axis_length() * DVec3::X;
    let mut move_with = |modifiers| {
        editor.window.event(Event::ModifiersChanged(modifiers));
        editor.drag(&[handle, handle + 0.437 * DVec3::X]);
        let x = editor.block().get(Collider::POSITION).x;
        undo(&mut editor.window);
        click(&mut editor.window, "Snap to steps");
        x
    };
    let [ctrl, none] = [Modifiers::COMMAND, Modifiers::NONE];
    assert_eq!(
        [ctrl, ctrl, none, none].map(&mut move_with),
        [0.4, 0.437, 0.437, 0.4]
    );

    editor.key(Key::M);
    editor.key(Key::N);
    editor.drag(&[handle, 1.53 * handle]);
    assert_eq!(
        editor.block().get(Collider::SIZE),
        DVec3::new(1.5, 2.0, 3.0)
    );
    editor.key(Key::B);
    editor.turn(DVec3::Y, DVec3::new(1.0, 0.0, 2.0), 49.0);
    assert_eq!(editor.block().get(Collider::ROTATION), 45.0 * DVec3::Y);
}

#[test]
fn rings_turn_about_their_axes_and_the_angles_stay_continuous() {
    let mut editor = Editor::new(Section::Collider, BOX);
    click(&mut editor.window, "Rotate it");
    assert_eq!(editor.state().viewport.gizmo.mode, Mode::Rotate);
    for axis in DVec3::AXES {
        for degrees in [-40.0, 90.0, 250.0] {
            editor.turn(axis, DVec3::ONE - axis, degrees);
            assert_eq!(editor.block().get(Collider::ROTATION), degrees * axis);
            undo(&mut editor.window);
        }
    }
    // The second turn begins in gimbal lock.
    editor.turn(DVec3::Y, DVec3::new(1.0, 0.0, 1.0), 90.0);
    editor.turn(DVec3::Z, DVec3::new(1.0, 1.0, 0.0), 30.0);
    let expected = DQuat::from_rotation_z(30f64.to_radians()) * quaternion(90.0 * DVec3::Y);
    let found = quaternion(editor.block().get(Collider::ROTATION));
    assert!(found.angle_between(expected) < 1e-6);
}

#[test]
fn a_ring_that_is_seen_from_its_edge_rolls() {
    let text = format!("{BOX}\ncamera = {{ distance = 5, yaw = 0, pitch = 0 }}");
    let mut editor = Editor::new(Section::Collider, &text);
    editor.key(Key::B);
    let radius = editor.axis_length() * DVec3::X;
    editor.drag(&[0.3 * radius, 0.8 * radius]);
    let half_a_radian = 28.6 * DVec3::Y;
    assert_eq!(editor.block().get(Collider::ROTATION), half_a_radian);
}

#[test]
fn local_axes_follow_the_block() {
    let text = "collider = [{ kind = 'box', rotation = [0, 0, 30] }]";
    let mut editor = Editor::new(Section::Collider, text);
    editor.key(Key::C);
    let own_x = DVec3::new(0.75f64.sqrt(), 0.5, 0.0);
    let handle = editor.axis_length() * own_x;
    editor.drag(&[handle, handle + own_x]);
    assert_near(editor.block().get(Collider::POSITION), own_x, ROUNDING);
}

#[test]
fn scaling_changes_the_lengths_that_each_kind_has() {
    let cases = [
        (
            Section::Collider,
            "collider = [{ kind = 'capsule' }]",
            DVec3::Y,
            "height",
            1.5,
        ),
        (
            Section::Collider,
            "collider = [{ kind = 'capsule' }]",
            DVec3::Z,
            "radius",
            0.75,
        ),
        (
            Section::Collider,
            "collider = [{ kind = 'torus' }]",
            DVec3::Y,
            "thickness",
            0.3,
        ),
        (
            Section::Collider,
            "collider = [{ kind = 'mesh' }]",
            DVec3::Y,
            "width",
            1.5,
        ),
        (
            Section::Emitter,
            "emitter = [{ kind = 'text' }]",
            DVec3::X,
            "width",
            3.0,
        ),
        (
            Section::Force,
            "force = [{ kind = 'attractor', range = 2 }]",
            DVec3::X,
            "range",
            3.0,
        ),
    ];
    for (section, text, axis, name, expected) in cases {
        let mut editor = Editor::new(section, text);
        editor.key(Key::N);
        let mut block = editor.block();
        let handle = editor.axis_length() * axis;
        editor.drag(&[handle, 1.5 * handle]);
        block.entry_mut(name).unwrap().value = f64::into(expected);
        assert_eq!(editor.block(), block, "{text}");
    }
}

#[test]
fn the_outer_ring_scales_the_whole_unless_an_axis_is_locked() {
    let scale = |section, text: &str, lock: Option<Key>| {
        let mut editor = Editor::new(section, text);
        editor.key(Key::N);
        let handle = -1.2 * editor.axis_length() * editor.camera().axes.x_axis;
        editor.hold(&[handle, 2.0 * handle]);
        if let Some(key) = lock {
            editor.key(key);
        }
        editor.release();
        editor.block()
    };
    let size = |lock| scale(Section::Collider, BOX, lock).get(Collider::SIZE);
    assert_eq!(size(None), DVec3::new(2.0, 4.0, 6.0));
    assert_eq!(size(Some(Key::Y)), DVec3::new(1.0, 4.0, 3.0));
    let cone = Emitter::of(&scale(
        Section::Emitter,
        "emitter = [{ kind = 'cone' }]",
        None,
    ));
    assert_eq!([cone.radius, cone.height], [2.0, 2.0]);
    let wind = scale(Section::Force, "force = [{ kind = 'wind' }]", None);
    assert_eq!(wind.get(Wind::VELOCITY), 4.0 * DVec3::X);
}

#[test]
fn an_arrow_points_where_its_tip_is_dragged_and_keeps_its_strength() {
    let aim = |section, text: &str, from: DVec3| {
        let text = format!("{text}\ncamera = {{ distance = 5, yaw = 0, pitch = 0 }}");
        let mut editor = Editor::new(section, &text);
        let tip = 1.6 * editor.axis_length() * from;
        editor.drag(&[tip, DVec3::new(-0.6, 0.8, 0.0)]);
        editor.block()
    };
    let wanted = DVec3::new(-0.6, 0.8, 0.0);
    let gravity = aim(
        Section::Force,
        "force = [{ kind = 'gravity' }]",
        DVec3::NEG_Y,
    );
    assert_near(gravity.get(Gravity::ACCELERATION), 9.81 * wanted, ROUNDING);
    let wind = aim(Section::Force, "force = [{ kind = 'wind' }]", DVec3::X);
    assert_near(wind.get(Wind::VELOCITY), 2.0 * wanted, ROUNDING);
    let vortex = aim(Section::Force, "force = [{ kind = 'vortex' }]", DVec3::Y);
    assert_near(vortex.get(Vortex::AXIS), wanted, ROUNDING);
    let plane = aim(
        Section::Collider,
        "collider = [{ kind = 'plane' }]",
        DVec3::Y,
    );
    assert_eq!(plane.get(Collider::ROTATION), 36.87 * DVec3::Z);
    let jet = aim(Section::Emitter, "emitter = [{ speed = -2 }]", DVec3::NEG_Y);
    assert_near(
        quaternion(jet.get(Emitter::ROTATION)) * DVec3::NEG_Y,
        wanted,
        ROUNDING,
    );
}

#[test]
fn rings_turn_a_direction_where_there_is_no_rotation() {
    let mut editor = Editor::new(Section::Force, "force = [{ kind = 'vortex' }]");
    editor.key(Key::B);
    editor.turn(DVec3::Z, DVec3::new(1.0, 1.0, 0.0), -90.0);
    assert_eq!(editor.block().get(Vortex::AXIS), DVec3::X);
}

#[test]
fn a_drag_sets_one_key_or_moves_an_oscillators_centre() {
    let keyed = "[[collider]]\nkind = 'box'\nanimate.position = { keys = [[0, [-1, 0, 0]], [2, [1, 0, 0]]] }";
    let swung = "[[collider]]\nkind = 'box'\nposition = [-1, 0, 0]\nanimate.position = { amplitude = [1, 0, 0], period = 4 }";
    let lift = |text: &str| {
        let top = "camera = { distance = 5 }\nemitter = [{ position = [0, 50, 0] }]";
        let mut editor = Editor::new(Section::Collider, &format!("{top}\n{text}"));
        editor.state().playback.time = 1.0;
        let handle = editor.axis_length() * DVec3::Y;
        editor.hold(&[handle, handle + 0.2 * DVec3::Y, handle + 0.5 * DVec3::Y]);
        // The scene plays on during a drag.
        editor.state().playback.time = 1.7;
        editor.window.step();
        editor.release();
        let block = editor.block();
        assert_near(
            block.get_at(Collider::POSITION, Some(1.0)),
            0.5 * DVec3::Y,
            1e-12,
        );
        undo(&mut editor.window);
        assert!(!editor.state().document.is_unsaved());
        block
    };
    let block = lift(keyed);
    let Some(Animation::Keyframes { keys, .. }) = block.animation(Collider::POSITION) else {
        panic!("it has keys");
    };
    let keys: Vec<_> = keys.iter().map(|key| (key.time, key.value)).collect();
    assert_eq!(
        keys,
        [(0.0, DVec3::NEG_X), (1.0, 0.5 * DVec3::Y), (2.0, DVec3::X)]
    );
    assert_eq!(block.get(Collider::POSITION), DVec3::ZERO);
    assert_near(
        lift(swung).get(Collider::POSITION),
        DVec3::new(-1.0, 0.5, 0.0),
        1e-12,
    );
}

#[test]
fn a_bodys_gizmo_starts_from_where_the_body_is() {
    let text = "collider = [{ kind = 'sphere', density = 500, position = [0, 9, 0] }]";
    let mut editor = Editor::new(Section::Collider, text);
    let pose = Pose {
        position: DVec3::ZERO,
        velocity: DVec3::ZERO,
        rotation: quaternion(20.0 * DVec3::Y),
        angular_velocity: DVec3::ZERO,
    };
    let shape = Shape::Sphere { radius: 0.5 };
    editor.state().playback.bodies = vec![Some(LiveBody { pose, shape })];
    let handle = 0.5 * editor.axis_length() * DVec3::X;
    editor.hold(&[handle, handle + DVec3::X]);
    assert!(editor.state().viewport.pointer.grab.is_none());
    editor.release();
    assert_eq!(editor.block().get(Collider::POSITION), DVec3::X);
    editor.key(Key::B);
    editor.turn(DVec3::Y, DVec3::new(1.0, 0.0, 1.0), 30.0);
    assert_eq!(editor.block().get(Collider::ROTATION), 50.0 * DVec3::Y);
}

#[test]
fn nothing_leaves_a_flat_scenes_plane() {
    let mut editor = Editor::new(Section::Collider, &format!("{BOX}\nparticles.flat = true"));
    assert!(scene(&mut editor.window).is_flat());
    editor.key(Key::B);
    editor.turn(DVec3::Y, DVec3::NEG_Z, 70.0);
    assert_eq!(editor.block().get(Collider::ROTATION), 70.0 * DVec3::Y);
    let spoke = editor.axis_length() * DVec3::NEG_Z;
    editor.hold(&[spoke, DQuat::from_rotation_y(0.5) * spoke]);
    editor.key(Key::X);
    editor.release();
    let rotation = editor.block().get(Collider::ROTATION);
    assert_near(quaternion(rotation) * DVec3::Y, DVec3::Y, 1e-9);
    let target = DVec3::new(0.5, 0.0, -0.7);
    editor.hold(&[DVec3::ZERO, target]);
    editor.key(Key::Y);
    editor.release();
    assert_eq!(editor.block().get(Collider::POSITION), target);
}

#[test]
fn there_are_no_handles_on_the_play_tab_or_under_the_export_dialog() {
    let mut window = window("galaxy");
    let state = workspace(&mut window);
    let camera = state.viewport.camera(&state.document, &state.playback);
    let core = camera.project(DVec3::ZERO).unwrap().as_vec2();
    window.hover_at(pos2(core.x, core.y));
    window.drag_at(pos2(core.x, core.y));
    window.hover_at(pos2(core.x + 40.0, core.y));
    window.step();
    let state = workspace(&mut window);
    assert!(state.viewport.pointer.pull > 0.0 && !state.document.is_unsaved());
    assert!(state.underlay().is_empty());

    let mut editor = Editor::new(Section::Collider, BOX);
    assert!(editor.state().has_moving_overlay());
    press(
        &mut editor.window,
        Modifiers::COMMAND | Modifiers::SHIFT,
        Key::E,
    );
    editor.state().viewport.frame_aspect.get_or_insert(1.0);
    editor.window.run_steps(2);
    assert!(editor.state().dots.is_none());
    assert!(editor.window.query_by_label("Attract").is_none());
    editor.key(Key::Escape);
    assert!(editor.state().selection.block.is_some());
}

#[test]
fn the_other_dots_follow_the_camera_without_a_pass_of_the_panel() {
    let text = "force = [{ kind = 'drag' }]\ncollider = [{ kind = 'box', position = [1, 0, 0] }]";
    let mut editor = Editor::new(Section::Force, text);
    let dots = |editor: &mut Editor| -> Vec<_> {
        let shapes = editor.state().underlay().into_iter();
        shapes
            .map(|dot| dot.shape.visual_bounding_rect().center())
            .collect()
    };
    let state = editor.state();
    let camera = &mut state.document.scene.camera;
    camera.set(crate::scene::params::Camera::ORBIT, 10.0);
    state.playback.time = 1.0;
    assert!(!state.has_moving_overlay());
    let at = editor.on_screen(DVec3::X);
    assert!(matches!(dots(&mut editor)[..], [dot] if dot.distance(at) < 0.01));

    // A dot that is pointed at has an outline and a label, which only a pass paints.
    editor.window.hover_at(at);
    editor.window.run_steps(2);
    assert!(editor.state().has_moving_overlay() && editor.shows("Box"));
    assert_eq!(dots(&mut editor), []);
}

#[test]
fn no_drag_of_any_kind_makes_a_scene_that_cannot_be_read_back() {
    let mut numbers = crate::testing::numbers(7);
    let mut pick = |count: u32| numbers.next().unwrap() % count;
    for section in [Section::Force, Section::Emitter, Section::Collider] {
        let mut editor = Editor::new(section, &format!("{BOX}\nforce = [{{ kind = 'drag' }}]"));
        let address = editor.state().selection.block.unwrap();
        let centre = editor.on_screen(DVec3::ZERO);
        let axis_end = editor.axis_length() * DVec3::X;
        let on_arrow = editor.on_screen(axis_end);
        let on_outer_ring = centre - vec2(100.0, 0.0);
        // Whitewater needs a liquid to carry it.
        let kinds = section
            .kinds()
            .iter()
            .filter(|kind| kind.name != "whitewater");
        for kind in kinds {
            for (mode, from) in [
                (Mode::Move, on_arrow),
                (Mode::Rotate, on_outer_ring),
                (Mode::Scale, on_arrow),
                (Mode::Scale, on_outer_ring),
            ] {
                let state = editor.state();
                *state.document.scene.block_mut(address).unwrap() = Block::new(kind);
                state.viewport.gizmo.mode = mode;
                state.viewport.gizmo.snaps = pick(2) == 0;
                let to =
                    [centre, pos2(pick(4000) as f32, pick(3000) as f32 - 1500.0)][pick(2) as usize];
                let events = [
                    button(from, true),
                    Event::PointerMoved(to),
                    button(to, false),
                ];
                editor.window.input_mut().events.extend(events);
                editor.window.step();
                let scene = scene(&mut editor.window);
                assert_eq!(Scene::parse(&scene.to_toml(), "saved").unwrap(), scene);
            }
        }
        assert!(editor.state().document.can_undo());
    }
}
