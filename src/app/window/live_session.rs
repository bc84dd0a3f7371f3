//! The window's side of a live performance. Once a frame it gathers what has been played, and drives the engine.

use anyhow::Result;

use super::live_devices::LiveDevices;
use crate::app::ui::{LiveStatus, Workspace};
use crate::engine::Engine;
use crate::inputs::sound::{SoundLevels, Transport};
use crate::inputs::{Drive, Performer, Waker};
use crate::scene::SoundSignal;
use crate::scene::params::{Audio, Time};

/// Measures how much of real time a slow device keeps, so that the track can slow down with it. Left at its
/// own speed, the track would be pulled back several times a second.
#[derive(Default)]
struct Pace {
    /// The simulated seconds that were due in this stretch, and those that passed.
    due: f64,
    advanced: f64,
    wall_seconds: f64,
    last_time: f64,
    /// What the last two stretches lost. A single stall is in only one of them.
    losses: [f64; 2],
}

impl Pace {
    const STRETCH_SECONDS: f64 = 0.5;
    /// Any less is made up for without a change of pitch.
    const MIN_LOSS: f64 = 0.05;

    /// `speed` is the one that was wanted for the last `seconds`, and 0 while the clock stood or jumped.
    fn observe(&mut self, time: f64, speed: f64, seconds: f64) -> f64 {
        let advanced = time - std::mem::replace(&mut self.last_time, time);
        if speed > 0.0 && advanced >= 0.0 {
            self.due += speed * seconds;
            self.advanced += advanced;
            self.wall_seconds += seconds;
        }
        if self.wall_seconds >= Self::STRETCH_SECONDS {
            *self = Self {
                losses: [self.losses[1], 1.0 - self.advanced / self.due],
                last_time: time,
                ..Self::default()
            };
        }
        match self.losses[0].min(self.losses[1]) {
            loss if loss >= Self::MIN_LOSS => 1.0 - loss,
            _ => 1.0,
        }
    }
}

pub struct LiveSession {
    performer: Performer,
    devices: LiveDevices,
    waker: Waker,
    /// The document's, when it was last looked at.
    generation: u64,
    heard: SoundLevels,
    pace: Pace,
    /// Whether a control or live sound has been played in this lap of a loop.
    is_lap_played: bool,
}

impl LiveSession {
    pub fn new(waker: Waker) -> Self {
        Self {
            performer: Performer::default(),
            devices: LiveDevices::new(waker.clone()),
            waker,
            generation: 0,
            heard: SoundLevels::default(),
            pace: Pace::default(),
            is_lap_played: false,
        }
    }

    /// Whether it needs a frame, even while the scene is paused.
    pub fn is_animating(&self) -> bool {
        self.waker.has_news() || self.performer.is_moving()
    }

    /// After the frame's edits and before its steps, so that what it reads is as fresh as it can be.
    pub fn play(
        &mut self,
        workspace: &mut Workspace,
        engine: &mut Engine,
        seconds: f64,
    ) -> Result<()> {
        self.waker.clear();
        self.devices.follow(workspace, engine);
        engine.is_remote_controlled = self.devices.osc.is_some();
        let generation = workspace.document.generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.performer.forget_scene();
        }
        let time = engine.world.next_batch_time();
        self.read_midi(workspace, time);
        self.read_osc(workspace, time);
        let scene = &workspace.document.scene;
        for command in workspace.live.commands.drain(..) {
            if self.performer.command(scene, command, time).is_err() {
                workspace
                    .notices
                    .info("This scene has no cues. The Live tab makes them.");
            }
        }
        let listener = self.devices.listener.as_ref();
        self.heard = listener.map(|listener| listener.take()).unwrap_or_default();
        let heard = (!workspace.controls.paused).then_some(&self.heard);
        self.performer.advance(scene, heard, seconds, time);

        if self.performer.take_has_acted() {
            engine.take_over();
            self.is_lap_played = true;
        }
        self.is_lap_played |= listener.is_some() && !engine.is_replaying();
        // Until an edit that adds or removes a block is running, a place means another value there.
        let running = engine.world.scene();
        let is_current = !engine.is_changing() || scene.has_same_places(running);
        let values = is_current.then(|| Drive::rescale(&self.performer.values(), scene, running));
        engine.drive(values, self.performer.signals())
    }

    /// Returns whether the next lap is to be played live too, instead of repeating this one.
    pub fn end_lap(&mut self) -> bool {
        std::mem::take(&mut self.is_lap_played)
    }

    fn read_midi(&mut self, workspace: &mut Workspace, time: f64) {
        for message in self.devices.midi.iter().flat_map(|midi| midi.take()) {
            workspace.live.status.last_midi = Some(message);
            // A key that is let go is not the one that the user means.
            if workspace.live.learning.is_some() && message.value > 0.0 {
                workspace.learn(message.control);
                self.performer.note_position(message);
            } else {
                self.performer
                    .midi(&workspace.document.scene, message, time);
            }
        }
    }

    fn read_osc(&mut self, workspace: &Workspace, time: f64) {
        let Some(server) = &self.devices.osc else {
            return;
        };
        let scene = &workspace.document.scene;
        let mut refusals = 0;
        let mut last_refused = None;
        for received in server.take() {
            if let Err(command) = self.performer.command(scene, received.command, time) {
                refusals += 1;
                last_refused = Some((received.address, command));
            }
        }
        if let Some((address, command)) = last_refused {
            server.note_refusals(refusals, &address, &Performer::explain(scene, &command));
        }
    }

    /// After the frame's steps: tells the track where the picture is.
    pub fn follow_picture(&mut self, engine: &Engine, is_playing: bool, seconds: f64) {
        let scene = engine.world.scene();
        let is_running = is_playing && !engine.is_jumping() && !engine.is_warming_up();
        let speed = f64::from(is_running) * scene.time.get(Time::SCALE);
        let pace = self.pace.observe(engine.time(), speed, seconds);
        if let Some(player) = &self.devices.player
            && let Some((_, timing)) = engine.world.drive().timing_in(scene)
        {
            player.follow(Transport {
                timing,
                time: engine.time(),
                speed: speed * pace,
                volume: scene.audio.get_at(Audio::VOLUME, Some(engine.time())),
            });
        }
    }

    /// What drives the running scene, in the document's terms.
    pub fn drive_for_panel(workspace: &Workspace, engine: &Engine) -> Drive {
        let drive = engine.world.drive();
        let scene = &workspace.document.scene;
        Drive {
            values: Drive::rescale(&drive.values, engine.world.scene(), scene),
            ..drive.clone()
        }
    }

    pub fn publish(&self, workspace: &mut Workspace, engine: &Engine) {
        let scene = &workspace.document.scene;
        let track = engine.world.drive().timing_in(scene);
        let level = |signal: SoundSignal| match &track {
            Some((track, timing)) => {
                let position = timing.position(engine.time());
                position.map_or(0.0, |position| track.signal(signal).at(position))
            }
            None => self.heard.level(signal),
        };
        workspace.live.status = LiveStatus {
            levels: SoundSignal::ALL.map(level),
            cue: self.performer.cue_in(scene),
            crossfader: self.performer.crossfader(),
            last_midi: workspace.live.status.last_midi,
            ..self.devices.status(engine)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_track_slows_with_a_slow_device_but_not_for_one_stall() {
        let paces = |simulated_in_frame: fn(u32) -> (f64, f64)| -> Vec<f64> {
            let mut pace = Pace::default();
            let mut time = 0.0;
            let observe = |frame| {
                let (advanced, seconds) = simulated_in_frame(frame);
                time += advanced;
                pace.observe(time, 1.0, seconds)
            };
            (0..200).map(observe).collect()
        };
        let stalled = paces(|frame| {
            if frame == 90 {
                (0.1, 2.0)
            } else {
                (0.02, 0.02)
            }
        });
        assert!(stalled.iter().all(|pace| *pace == 1.0));
        let slow = paces(|_| (0.012, 0.02));
        assert!((slow[199] - 0.6).abs() < 1e-9);
    }
}
