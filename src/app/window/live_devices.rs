//! The sound, MIDI and OSC devices. Each is open only while the scene or the user wants it, and one that
//! fails says so once.

use std::net::SocketAddr;
use std::sync::Arc;

use crate::app::ui::{LiveStatus, Workspace};
use crate::console;
use crate::engine::Engine;
use crate::error::describe;
use crate::inputs::midi::MidiInput;
use crate::inputs::osc::OscServer;
use crate::inputs::sound::{Capture, Listener, Player};
use crate::inputs::{Performer, Waker};
use crate::scene::params::{Audio, AudioSource};

pub struct LiveDevices {
    pub listener: Option<Listener>,
    pub player: Option<Player>,
    pub midi: Option<MidiInput>,
    pub osc: Option<OscServer>,
    /// The address that was last tried, and why it could not be had.
    osc_address: Option<SocketAddr>,
    osc_problem: Option<String>,
    /// The problems that the user has been told of, and that still hold.
    told: Vec<String>,
    waker: Waker,
}

impl LiveDevices {
    pub fn new(waker: Waker) -> Self {
        Self {
            listener: None,
            player: None,
            midi: None,
            osc: None,
            osc_address: None,
            osc_problem: None,
            told: Vec::new(),
            waker,
        }
    }

    pub fn follow(&mut self, workspace: &mut Workspace, engine: &Engine) {
        let scene = &workspace.document.scene;
        let capture = match scene.audio.get(Audio::SOURCE) {
            AudioSource::Track => None,
            AudioSource::Microphone => Some(Capture::Microphone),
            AudioSource::System => Some(Capture::SystemOutput),
        };
        if self.listener.as_ref().map(|listener| listener.capture) != capture {
            self.listener = capture.map(Listener::open);
        }

        let track = engine.world.drive().track.as_ref();
        let playing = self.player.as_ref().map(|player| &player.track);
        if playing.map(Arc::as_ptr) != track.map(Arc::as_ptr) {
            self.player = track.cloned().map(Player::open);
        }

        // It stays open once it has been, so that the knobs' positions are known.
        let needs_midi = workspace.live.learning.is_some() || Performer::wants_midi(scene);
        if self.midi.is_none() && (needs_midi || workspace.shows_live_tab()) {
            self.midi = Some(MidiInput::open(self.waker.clone()));
        }

        if self.osc_address != workspace.live.osc_address {
            self.open_osc(workspace.live.osc_address);
        }
        self.tell_problems(workspace, engine, needs_midi);
    }

    fn open_osc(&mut self, address: Option<SocketAddr>) {
        self.osc_address = address;
        self.osc = None;
        self.osc_problem = None;
        match address.map(|address| OscServer::open(address, self.waker.clone())) {
            Some(Ok(server)) => {
                console::message!("note: listening for OSC on {}", server.address());
                self.osc = Some(server);
            }
            Some(Err(error)) => self.osc_problem = Some(describe(&error)),
            None => {}
        }
    }

    fn sound_problems(&self, engine: &Engine) -> Vec<String> {
        let of_player = self.player.as_ref().and_then(Player::problem);
        let of_listener = self.listener.as_ref().and_then(Listener::problem);
        let all = [engine.track_problem(), of_player, of_listener];
        all.into_iter().flatten().collect()
    }

    fn tell_problems(&mut self, workspace: &mut Workspace, engine: &Engine, needs_midi: bool) {
        let mut problems = self.sound_problems(engine);
        let midi = self.midi.as_ref().filter(|_| needs_midi);
        problems.extend(midi.and_then(|midi| midi.status().problem));
        problems.extend(self.osc_problem.clone());
        for problem in problems
            .iter()
            .filter(|problem| !self.told.contains(problem))
        {
            workspace.notices.warning(problem.clone());
        }
        for mended in self.told.iter().filter(|told| !problems.contains(told)) {
            workspace.notices.withdraw(mended);
        }
        self.told = problems;
    }

    pub fn status(&self, engine: &Engine) -> LiveStatus {
        let osc = self.osc.as_ref();
        LiveStatus {
            sound_problems: self.sound_problems(engine),
            midi: self
                .midi
                .as_ref()
                .map(MidiInput::status)
                .unwrap_or_default(),
            osc: osc.map(|server| (server.address(), server.counts())),
            osc_problem: self.osc_problem.clone(),
            ..LiveStatus::default()
        }
    }
}

/// A script that drove the window can see what became of its messages.
impl Drop for LiveDevices {
    fn drop(&mut self) {
        let Some(counts) = self.osc.as_ref().map(OscServer::counts) else {
            return;
        };
        let last = counts.last_refusal.as_ref();
        let last = last.map_or(String::new(), |refusal| format!("; the last: {refusal}"));
        console::message!("note: OSC: {counts}{last}");
    }
}
