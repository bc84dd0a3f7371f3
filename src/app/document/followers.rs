//! First amounts for a value that is to follow a signal, and the choice of such values for a whole scene.

use glam::DVec3;

use super::new_system::three_digits;
use crate::engine::LoadedScene;
use crate::scene::params::{
    Attractor, Audio, AudioSource, Camera, Emitter, EmitterMode, EmitterTrigger, Flock, ForceKind,
    Gravity, Life, Look, Lorenz, ModelKind, Smoke, Time, Turbulence, Vortex, Wind,
};
use crate::scene::{
    Animation, Block, Entry, Envelope, Follower, Key, MidiControl, MidiKind, Scene, Signal,
    SoundSignal, Type, Value, round_time,
};
use crate::sim::solvers;

/// It hides the 128 steps of a knob.
const KNOB_SECONDS: f64 = 0.03;
/// A knob is linear, so over a logarithmic slider it reaches only so many times the present value.
const LOGARITHMIC_REACH: f64 = 4.0;

/// About doubles the value at a full signal, or else moves it by a part of its slider.
pub fn follower_of(entry: &Entry, signal: Signal) -> Follower {
    let [low, high] = entry.param.range;
    let value = entry.value.vector();
    let tenth = 0.1 * (high - low);
    let amount = match (&entry.param.ty, &entry.value) {
        (Type::Color, _) => 0.4 * (DVec3::ONE - value),
        (Type::Vector, _) if value != DVec3::ZERO => value,
        (_, Value::Vector(_)) => tenth * DVec3::Y,
        _ if value.x >= entry.param.limit[1] => -0.5 * value,
        _ if value.x != 0.0 && (entry.param.logarithmic || low >= 0.0) => value,
        _ => DVec3::splat(tenth),
    };
    Follower {
        envelope: Envelope::of(signal),
        amount: amount.map(three_digits),
        rest: 0.0,
    }
}

/// A knob sweeps a number's slider, and leaves the value as it is until it is turned.
pub fn follower_of_control(entry: &Entry, control: MidiControl) -> Follower {
    let follower = follower_of(entry, Signal::Midi(control));
    if matches!(control.kind, MidiKind::Note(_) | MidiKind::Program(_)) {
        return follower;
    }
    let envelope = Envelope {
        attack: KNOB_SECONDS,
        smoothing: KNOB_SECONDS,
        ..follower.envelope
    };
    let Value::Number(value) = entry.value else {
        // The written value is then in the middle of the knob's travel.
        return Follower {
            envelope,
            amount: 2.0 * follower.amount,
            rest: 0.5,
        };
    };
    let [mut low, mut high] = entry.param.range;
    if entry.param.logarithmic && value != 0.0 {
        let reach = LOGARITHMIC_REACH * value.abs();
        low = low.max(-reach);
        high = high.min(reach);
    }
    low = low.min(value);
    high = high.max(value);
    Follower {
        envelope,
        amount: DVec3::splat(high - low),
        rest: (value - low) / (high - low),
    }
}

pub fn has_sound(scene: &Scene) -> bool {
    let audio = Audio::of(&scene.audio);
    audio.source != AudioSource::Track || !audio.path.is_empty()
}

pub fn follows_sound(scene: &Scene) -> bool {
    let mut entries = scene.blocks().flat_map(|(_, block)| &block.entries);
    let mut emitters = scene.systems.iter().flat_map(|system| &system.emitters);
    let is_of_sound = |follower: &Follower| matches!(follower.envelope.signal, Signal::Sound(_));
    entries.any(|entry| entry.follower().is_some_and(is_of_sound))
        || emitters.any(|emitter| emitter.get(Emitter::TRIGGER) == EmitterTrigger::Beat)
}

/// Gives a scene a track that begins as the scene is first seen, and something to do with it.
/// Particles that were loaded from a file have no warm-up.
pub fn set_track(scene: &mut Scene, warms_up: bool, path: String) {
    let time = Time::of(&scene.time);
    let warmup = if warms_up { time.warmup } else { 0.0 };
    scene.audio.set(Audio::SOURCE, AudioSource::Track);
    scene.audio.set(Audio::PATH, path);
    scene.audio.set(Audio::START, time.start + warmup);
    // The track runs in simulated time.
    scene.time.set(Time::SCALE, 1.0);
    react_to_sound(scene);
}

/// Hands a scene's sound to the next one, unless that has its own. A track goes on from `position` seconds.
pub fn pass_sound_on(from: &Scene, position: f64, to: &mut LoadedScene) {
    if !has_sound(from) || has_sound(&to.scene) {
        return;
    }
    let audio = Audio::of(&from.audio);
    let warms_up = !to.has_loaded_particles();
    let scene = &mut to.scene;
    scene.audio.set(Audio::SOURCE, audio.source);
    if audio.source == AudioSource::Track {
        let path = from.resolve(&audio.path).display().to_string();
        set_track(scene, warms_up, path);
        let start = scene.audio.get(Audio::START) - position;
        scene.audio.set(Audio::START, round_time(start));
        scene.audio.set(Audio::REPEAT, audio.repeat);
        scene.audio.set(Audio::VOLUME, audio.volume);
    }
    react_to_sound(scene);
}

/// Whether `scene` is `saved` with sound put to it, which the next preset would get too.
pub fn differs_only_in_sound(scene: &Scene, saved: &Scene) -> bool {
    let mut with_sound = saved.clone();
    with_sound.audio = scene.audio.clone();
    if scene.track_file().is_some() {
        with_sound.time.set(Time::SCALE, 1.0);
    }
    react_to_sound(&mut with_sound);
    has_sound(scene) && with_sound.equals_but_for_the_camera(scene)
}

/// Makes a scene react to a microphone or to the system's output.
pub fn listen(scene: &mut Scene, source: AudioSource) {
    scene.audio.set(Audio::SOURCE, source);
    react_to_sound(scene);
}

/// How one value reacts.
#[derive(Clone, Copy)]
struct Reaction {
    signal: SoundSignal,
    attack: f64,
    smoothing: f64,
    rest: f64,
}

impl Reaction {
    const KICK: Self = Self {
        signal: SoundSignal::Beat,
        attack: 0.0,
        smoothing: 0.08,
        rest: 0.0,
    };
    const FLASH: Self = Self {
        smoothing: 0.18,
        rest: 0.25,
        ..Self::KICK
    };
    const PUMP: Self = Self {
        signal: SoundSignal::Bass,
        attack: 0.02,
        smoothing: 0.15,
        rest: 0.3,
    };
    const SWELL: Self = Self {
        signal: SoundSignal::Mid,
        attack: 0.1,
        smoothing: 0.4,
        rest: 0.4,
    };

    /// It leaves alone a value that is animated already, or that the block has not got.
    fn add<T>(self, block: &mut Block, key: Key<T>, amount_for: impl Fn(DVec3) -> DVec3) {
        let entry = block.entry_mut(key.name);
        let Some(entry) = entry.filter(|entry| entry.animation.is_none()) else {
            return;
        };
        let amount = amount_for(entry.value.vector()).map(three_digits);
        if amount != DVec3::ZERO {
            entry.animation = Some(Animation::Input(Follower {
                envelope: Envelope {
                    signal: Signal::Sound(self.signal),
                    attack: self.attack,
                    smoothing: self.smoothing,
                },
                amount,
                rest: self.rest,
            }));
        }
    }

    /// A full signal adds so many times the value.
    fn scale<T>(self, block: &mut Block, key: Key<T>, factor: f64) {
        self.add(block, key, |value| factor * value);
    }
}

/// Makes the picture and the motion follow the sound, unless something in the scene does already.
pub fn react_to_sound(scene: &mut Scene) {
    if follows_sound(scene) {
        return;
    }
    react_in_picture(scene);
    react_in_forces(scene);
    for system in &mut scene.systems {
        react_in_model(&mut system.model);
        for emitter in &mut system.emitters {
            react_in_emitter(emitter);
        }
    }
}

fn react_in_picture(scene: &mut Scene) {
    // Surfaces wash out where glows only shine.
    let has_surfaces = scene.extent().is_some();
    let stops = DVec3::splat(if has_surfaces { 0.4 } else { 1.0 });
    let own_looks = scene.systems.iter_mut().map(|system| &mut system.look);
    for look in own_looks.chain([&mut scene.look]) {
        Reaction::FLASH.add(look, Look::EXPOSURE, |_| stops);
    }
    Reaction::PUMP.add(&mut scene.look, Look::BLOOM, |_| DVec3::splat(0.2));
    Reaction::PUMP.scale(&mut scene.camera, Camera::DISTANCE, -0.05);
}

fn react_in_forces(scene: &mut Scene) {
    let is_packed = |system| solvers::properties(system, false).packing.is_some();
    let can_slosh = scene.system_views().any(is_packed);
    // Without drag, orbits would keep every kick, and the scene would fly apart.
    let mut kinds = scene.forces.iter().map(ForceKind::of);
    let recovers = kinds.any(|kind| kind == ForceKind::Drag);
    for force in &mut scene.forces {
        match ForceKind::of(force) {
            ForceKind::Turbulence => Reaction::PUMP.scale(force, Turbulence::STRENGTH, 2.5),
            ForceKind::Vortex => Reaction::SWELL.scale(force, Vortex::STRENGTH, 1.0),
            ForceKind::Wind => Reaction::SWELL.scale(force, Wind::VELOCITY, 1.0),
            ForceKind::Attractor if recovers => {
                Reaction::FLASH.scale(force, Attractor::STRENGTH, -1.5)
            }
            // They all name their speed alike.
            ForceKind::Lorenz | ForceKind::Thomas | ForceKind::Aizawa | ForceKind::Halvorsen => {
                Reaction::PUMP.scale(force, Lorenz::SPEED, 2.0);
            }
            // As on a loudspeaker's cone that is a little tilted.
            ForceKind::Gravity if can_slosh => {
                let jolt = |down: DVec3| -1.3 * down + 0.2 * down.length() * DVec3::X;
                Reaction::KICK.add(force, Gravity::ACCELERATION, jolt);
            }
            _ => {}
        }
    }
}

fn react_in_model(model: &mut Block) {
    match ModelKind::of(model) {
        ModelKind::Smoke => Reaction::PUMP.scale(model, Smoke::BUOYANCY, 1.5),
        ModelKind::Life => Reaction::PUMP.scale(model, Life::STRENGTH, 1.2),
        ModelKind::Flock => {
            Reaction::PUMP.scale(model, Flock::MIN_SPEED, 1.0);
            Reaction::PUMP.scale(model, Flock::MAX_SPEED, 1.0);
            Reaction::KICK.scale(model, Flock::SEPARATION, 2.0);
        }
        _ => {}
    }
}

fn react_in_emitter(emitter: &mut Block) {
    let values = Emitter::of(emitter);
    match values.mode {
        EmitterMode::Burst => emitter.set(Emitter::TRIGGER, EmitterTrigger::Beat),
        EmitterMode::Steady if values.lifetime == 0.0 => {}
        _ => Reaction::PUMP.scale(emitter, Emitter::SPEED, 0.3),
    }
}
