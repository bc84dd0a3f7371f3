use std::net::UdpSocket;

use glam::DVec3;
use rosc::{OscMessage, OscPacket, OscType};

use super::{driven, eventually, no_waker, played, scene};
use crate::inputs::Performer;
use crate::inputs::osc::{OscServer, parse_address};
use crate::scene::params::Look;
use crate::scene::{KeySpelling, Place, Scene, Value};
use crate::testing;

const SHOW: &str = "
[[system]]
emitter = [{ kind = 'file', path = 'logo.png' }]
[[system]]

[[force]]
kind = 'gravity'
[[force]]
kind = 'custom'
code = 'return vec3f(Push);'
params = { Push = 1 }

[[collider]]
kind = 'sphere'
density = 500

[[cue]]
name = 'Slow Dawn'
blend = 0
set.look.exposure = -1
[[cue]]
blend = 0
set.look.exposure = 3";

fn message(address: &str, args: Vec<OscType>) -> Vec<u8> {
    let addr = address.into();
    rosc::encoder::encode(&OscPacket::Message(OscMessage { addr, args })).unwrap()
}

fn floats(address: &str, numbers: &[f32]) -> Vec<u8> {
    message(
        address,
        numbers.iter().copied().map(OscType::Float).collect(),
    )
}

fn bundle(elements: &[&[u8]]) -> Vec<u8> {
    let mut bytes = b"#bundle\0\0\0\0\0\0\0\0\x01".to_vec();
    for element in elements {
        bytes.extend((element.len() as u32).to_be_bytes());
        bytes.extend(*element);
    }
    bytes
}

struct Stage {
    scene: Scene,
    performer: Performer,
    server: OscServer,
    client: UdpSocket,
}

impl Stage {
    fn new() -> Self {
        let server = OscServer::open(parse_address("0").unwrap(), no_waker()).unwrap();
        let client = UdpSocket::bind("127.0.0.1:0").unwrap();
        client.connect(server.address()).unwrap();
        Self {
            scene: scene(SHOW),
            performer: Performer::default(),
            server,
            client,
        }
    }

    /// Waits until the server has counted so many more messages and malformed packets.
    fn send(&self, packet: &[u8], count: u64) {
        let total = || self.server.counts().messages + self.server.counts().malformed;
        let expected = total() + count;
        self.client.send(packet).unwrap();
        eventually("the packet", || total() >= expected);
    }

    /// Sends one message and runs a frame. Returns why it was refused, if it was.
    fn play(&mut self, packet: &[u8]) -> Option<String> {
        let before = self.server.counts().refused;
        self.send(packet, 1);
        let mut refusal = None;
        for received in self.server.take() {
            let refused = self
                .performer
                .command(&self.scene, received.command, 0.0)
                .err();
            refusal = refused.map(|command| Performer::explain(&self.scene, &command));
        }
        self.performer.advance(&self.scene, None, 1.0 / 60.0, 0.0);
        let counts = self.server.counts();
        refusal.or(counts.last_refusal.filter(|_| counts.refused > before))
    }

    fn value(&self, key: &str) -> DVec3 {
        played(&self.scene, &self.performer, key)
    }
}

#[test]
fn a_port_alone_is_on_loopback_and_one_in_use_is_named() {
    assert_eq!(parse_address("9000").unwrap().to_string(), "127.0.0.1:9000");
    assert_eq!(
        parse_address("0.0.0.0:9000").unwrap().to_string(),
        "0.0.0.0:9000"
    );
    assert_eq!(
        parse_address("[::1]:9000").unwrap().to_string(),
        "[::1]:9000"
    );
    for wrong in ["", "65536", "127.0.0.1", "9000:x"] {
        assert!(parse_address(wrong).is_err(), "{wrong}");
    }
    let first = Stage::new();
    let address = first.server.address();
    let refusal = OscServer::open(address, no_waker())
        .err()
        .unwrap()
        .to_string();
    assert!(refusal.contains(&format!("another program has port {}", address.port())));
    drop(first);
    OscServer::open(address, no_waker()).expect("the port is free at once");
}

#[test]
fn every_live_value_is_set_by_its_key_with_slashes() {
    let mut stage = Stage::new();
    let scene = stage.scene.clone();
    let mut count = 0;
    for (address, block) in scene.blocks() {
        for entry in block
            .entries
            .iter()
            .filter(|entry| block.check_live(entry).is_ok())
        {
            let key = KeySpelling::of(&scene).key(&Place::of(address, entry));
            let (numbers, text) = match entry.value {
                Value::Vector(_) => (&[1.0, 0.5, 0.25][..], "[1, 0.5, 0.25]"),
                _ => (&[1.0][..], "1"),
            };
            let address = format!("/{}", key.replace('.', "/"));
            assert_eq!(stage.play(&floats(&address, numbers)), None, "{address}");
            // `--set` has the last word on what a key means.
            let set = scene.with_settings(&[format!("{key}={text}")]).unwrap();
            assert_eq!(
                stage.value(&key),
                played(&set, &Performer::default(), &key),
                "{key}"
            );
            count += 1;
        }
    }
    assert!(count > 80);
    assert!(driven(&scene, &stage.performer).to_toml() == scene.to_toml());
}

#[test]
fn axes_one_systems_look_cues_and_the_crossfader_have_addresses() {
    let mut stage = Stage::new();
    stage.play(&message("/force/0/acceleration/x", vec![OscType::Int(3)]));
    assert_eq!(
        stage.value("force.0.acceleration"),
        DVec3::new(3.0, -9.81, 0.0)
    );
    stage.play(&message("/system/1/look/size", vec![OscType::Double(0.1)]));
    let scene = driven(&stage.scene, &stage.performer);
    assert_eq!(
        [0, 1].map(|system| scene.look_of(system).get(Look::SIZE)),
        [0.0, 0.1]
    );

    for (packet, exposure) in [
        (message("/cue", vec![OscType::Int(1)]), 3.0),
        (message("/cue", vec!["Slow Dawn".into()]), -1.0),
        (floats("/cue/1", &[0.0]), -1.0),
        (floats("/cue/1", &[1.0]), 3.0),
        (floats("/cue/slow-dawn", &[]), -1.0),
        (floats("/cue/next", &[]), 3.0),
        (floats("/cue/previous", &[]), -1.0),
        (floats("/crossfader", &[0.25]), 0.0),
        (floats("/crossfader", &[7.0]), 3.0),
    ] {
        assert_eq!(stage.play(&packet), None);
        assert_eq!(stage.value("look.exposure").x, exposure);
    }
}

#[test]
fn it_names_no_file_sets_no_code_and_keeps_within_a_files_limits() {
    let mut stage = Stage::new();
    let text = || vec![OscType::String("other.toml".into())];
    for (packet, reason) in [
        (message("/emitter/0/path", text()), "takes only numbers"),
        (message("/audio/path", text()), "takes only numbers"),
        (message("/force/1/code", text()), "takes only numbers"),
        (floats("/emitter/0/path", &[1.0]), "cannot be set live"),
        (floats("/force/1/code", &[1.0]), "names no value"),
        (floats("/particles/count", &[4e9]), "cannot be set live"),
        (floats("/time/dt", &[1.0]), "cannot be set live"),
        (floats("/collider/0/radius", &[1.0]), "in a rigid body"),
        (floats("/emitter/0/lifetime", &[1.0]), "switched off by a 0"),
        (floats("/system/1/look/bloom", &[1.0]), "names no value"),
        (floats("/force/2/strength", &[1.0]), "is not in this scene"),
        (
            floats("/system/99999999999/look/size", &[1.0]),
            "is not in this scene",
        ),
        (floats("/look/exposur", &[1.0]), "did you mean `exposure`"),
        (floats("/look/exposure", &[f32::NAN]), "only finite numbers"),
        (floats("/look/exposure", &[1.0; 3]), "is one number"),
        (floats("/look/background", &[1.0]), "needs three numbers"),
        (floats("/cue", &[2.0]), "they are numbered from 0 to 1"),
        (floats("/", &[1.0]), "names no value"),
    ] {
        let refusal = stage.play(&packet).unwrap_or_default();
        assert!(refusal.contains(reason), "{reason}: {refusal}");
    }
    assert!(stage.performer.values().is_empty());
    stage.play(&floats("/look/bloom", &[1e30]));
    stage.play(&floats("/camera/distance", &[-1.0]));
    assert_eq!(
        [
            stage.value("look.bloom").x,
            stage.value("camera.distance").x
        ],
        [1.0, 1e-9]
    );
}

#[test]
fn malformed_packets_are_counted_and_dropped_and_deep_ones_do_no_harm() {
    let mut stage = Stage::new();
    let good = floats("/look/exposure", &[2.0]);
    let cut_in_bundle = bundle(&[&good, &good[..good.len() - 4]]);
    for packet in [
        &[][..],
        b"hello",
        b"/look/exposure",
        &good[..good.len() - 1],
        &cut_in_bundle,
    ] {
        stage.send(packet, 1);
    }
    assert_eq!(stage.server.counts().malformed, 5);
    assert!(stage.server.take().is_empty());

    let nested = (0..3000).fold(good.clone(), |inner, _| bundle(&[&inner]));
    stage.play(&nested);
    assert_eq!(stage.value("look.exposure").x, 2.0);
    let arrays = format!("/a\0\0,{}{}\0\0\0", "[".repeat(30_000), "]".repeat(30_000));
    assert!(stage.play(arrays.as_bytes()).is_some());
    let mut numbers = testing::numbers(2);
    for _ in 0..300 {
        let mut damaged = good.clone();
        let bits = numbers.next().unwrap();
        damaged[(bits >> 8) as usize % good.len()] = bits as u8;
        stage.play(&damaged);
    }
    assert_eq!(stage.play(&floats("/look/exposure", &[5.0])), None);
    assert_eq!(stage.value("look.exposure").x, 5.0);
}

#[test]
fn a_flood_leaves_one_message_an_address_and_no_more_than_a_bound() {
    let stage = Stage::new();
    let send_all = |address: &dyn Fn(u32) -> String| {
        for hundred in 0..100 {
            let numbers = 100 * hundred..100 * (hundred + 1);
            let messages: Vec<_> = numbers.map(|n| floats(&address(n), &[n as f32])).collect();
            stage.send(
                &bundle(&messages.iter().map(Vec::as_slice).collect::<Vec<_>>()),
                100,
            );
        }
        stage.server.take()
    };
    let [only] = &send_all(&|_| "/camera/yaw".into())[..] else {
        panic!("one address leaves one message");
    };
    let last = crate::inputs::Command::Set(super::place("camera.yaw"), 9999.0.into());
    assert_eq!(only.command, last);
    assert_eq!(
        send_all(&|number| format!("/force/{number}/strength")).len(),
        1024
    );
    assert_eq!(stage.server.counts().refused, 10_000 - 1024);
}
