use std::sync::{Arc, Mutex, Weak};

use anyhow::{Result, ensure};

use super::{eventually, no_waker, played, scene};
use crate::inputs::Performer;
use crate::inputs::midi::{MidiInput, MidiMessage, Port, Ports};
use crate::scene::Scene;
use crate::testing;

const SHOW: &str = "
[[force]]
kind = 'vortex'
strength = 2
animate.strength = { input = 'ch2.cc7', amount = 10, rest = 0.2, smoothing = 0 }
animate.lift = { input = 'note60', amount = 1, smoothing = 0 }

[[cue]]
name = 'Near'
blend = 0
midi = 'note36'
set.camera.distance = 2

[[cue]]
name = 'Far'
blend = 0
midi = 'program5'
set.camera.distance = 10

[crossfader]
midi = 'cc1'";

/// One frame, in which these bytes have come.
fn frame(performer: &mut Performer, scene: &Scene, messages: &[&[u8]]) {
    for message in messages
        .iter()
        .filter_map(|bytes| MidiMessage::parse(bytes))
    {
        performer.midi(scene, message, 0.0);
    }
    performer.advance(scene, None, 1.0 / 60.0, 0.0);
}

#[test]
fn bytes_read_as_the_standard_says() {
    for (bytes, name, value) in [
        (&[0xb0, 7, 127][..], "ch1.cc7", 1.0),
        (&[0xbf, 0, 0], "ch16.cc0", 0.0),
        (&[0x99, 36, 127], "ch10.note36", 1.0),
        (&[0x99, 36, 0], "ch10.note36", 0.0),
        (&[0x89, 36, 64], "ch10.note36", 0.0),
        (&[0xc2, 5], "ch3.program5", 1.0),
        (&[0xe0, 0, 0x40], "ch1.bend", 0.5),
        (&[0xe0, 0, 0x20], "ch1.bend", 0.25),
    ] {
        let message = MidiMessage::parse(bytes).unwrap();
        assert_eq!(
            (message.control.to_string().as_str(), message.value),
            (name, value)
        );
    }
    let clock = &[0xf8][..];
    let all_notes_off = &[0xb0, 123, 0];
    for bytes in [
        clock,
        all_notes_off,
        &[],
        &[0xb0, 7],
        &[0xb0, 7, 200],
        &[7, 7, 7],
        &[0xf0, 1, 0xf7],
    ] {
        assert_eq!(MidiMessage::parse(bytes), None);
    }
    for bits in testing::numbers(1).take(5000) {
        let message = MidiMessage::parse(&bits.to_le_bytes()[..bits as usize % 5]);
        assert!(message.is_none_or(|message| (0.0..=1.0).contains(&message.value)));
    }
}

#[test]
fn a_knob_plays_its_value_once_it_moves_and_only_on_its_channel() {
    let scene = scene(SHOW);
    let mut performer = Performer::default();
    for (messages, strength) in [
        (&[][..], 2.0),
        (&[&[0xb0, 7, 127][..]], 2.0),
        (&[&[0xb1, 7, 5], &[0xb1, 7, 127]], 10.0),
        (&[], 10.0),
        (&[&[0xb1, 7, 0]], 0.0),
    ] {
        frame(&mut performer, &scene, messages);
        assert_eq!(played(&scene, &performer, "force.0.strength").x, strength);
    }
    // A key that is struck between two frames shows in one.
    frame(&mut performer, &scene, &[&[0x90, 60, 127], &[0x80, 60, 0]]);
    assert_eq!(played(&scene, &performer, "force.0.lift").x, 1.0);
    assert!(performer.is_moving());
    frame(&mut performer, &scene, &[]);
    assert_eq!(played(&scene, &performer, "force.0.lift").x, 0.0);
    assert!(!performer.is_moving());
}

#[test]
fn pads_recall_cues_and_a_fader_blends_them() {
    let scene = scene(SHOW);
    let mut performer = Performer::default();
    for (bytes, distance) in [
        (&[0x89, 36, 0][..], 4.0),
        (&[0x99, 36, 90], 2.0),
        (&[0xc0, 5], 10.0),
        (&[0x99, 36, 0], 10.0),
        (&[0xb0, 1, 32], 2.0 + 8.0 * (32.0 / 127.0)),
    ] {
        frame(&mut performer, &scene, &[bytes]);
        assert_eq!(played(&scene, &performer, "camera.distance").x, distance);
    }
}

type Receiver = Mutex<Box<dyn FnMut(&[u8]) + Send>>;

/// A controller on a cable that can be pulled.
#[derive(Default)]
struct Socket {
    is_plugged_in: bool,
    is_busy: bool,
    receiver: Option<Weak<Receiver>>,
}

#[derive(Clone, Default)]
struct Controller(Arc<Mutex<Socket>>);

impl Controller {
    /// Returns whether anything listens.
    fn send(&self, bytes: &[u8]) -> bool {
        let receiver = self
            .0
            .lock()
            .unwrap()
            .receiver
            .as_ref()
            .and_then(Weak::upgrade);
        receiver
            .map(|receiver| receiver.lock().unwrap()(bytes))
            .is_some()
    }
}

impl Ports for Controller {
    type Connection = Arc<Receiver>;

    fn list(&mut self) -> Result<Vec<Port>> {
        let port = Port {
            id: "20:0".into(),
            name: "Pads".into(),
            is_device: true,
        };
        Ok(self
            .0
            .lock()
            .unwrap()
            .is_plugged_in
            .then_some(port)
            .into_iter()
            .collect())
    }

    fn connect(
        &mut self,
        _: &Port,
        receive: impl FnMut(&[u8]) + Send + 'static,
    ) -> Result<Arc<Receiver>> {
        let mut socket = self.0.lock().unwrap();
        ensure!(!socket.is_busy, "it is in use");
        let receiver: Arc<Receiver> = Arc::new(Mutex::new(Box::new(receive)));
        socket.receiver = Some(Arc::downgrade(&receiver));
        Ok(receiver)
    }
}

#[test]
fn a_controller_can_be_unplugged_and_plugged_in_again() {
    let controller = Controller::default();
    let ports = controller.clone();
    let input = MidiInput::with_ports(|| ports, no_waker());
    let says = |words: &str| {
        input
            .status()
            .problem
            .is_some_and(|text| text.contains(words))
    };
    let values = || -> Vec<_> { input.take().iter().map(|message| message.value).collect() };
    eventually("no port", || says("there is no MIDI port"));

    *controller.0.lock().unwrap() = Socket {
        is_plugged_in: true,
        is_busy: true,
        receiver: None,
    };
    eventually("a port in use", || {
        says("Pads cannot be opened (it is in use)")
    });
    controller.0.lock().unwrap().is_busy = false;
    for _ in 0..2 {
        controller.0.lock().unwrap().is_plugged_in = true;
        eventually("the port", || input.status().ports == ["Pads"]);
        assert_eq!(input.status().problem, None);
        assert!(controller.send(&[0x90, 60, 127]));
        assert_eq!(values(), [1.0]);

        controller.0.lock().unwrap().is_plugged_in = false;
        eventually("the port to go", || input.status().ports.is_empty());
        assert!(!controller.send(&[0x90, 61, 127]));
        assert_eq!(values(), [0.0], "the key that was down is let go");
    }
}
