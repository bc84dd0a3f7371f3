//! MIDI input from every port that the system has, whenever it is plugged in.

mod message;
#[cfg(any(feature = "alsa", not(target_os = "linux")))]
mod system_ports;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
pub use message::MidiMessage;

use super::inbox::{Inbox, Sender, Waker};
use crate::error::describe;
use crate::scene::MidiKind;

/// The systems announce no new port in a common way, so the list is read this often.
const SCAN_INTERVAL: Duration = Duration::from_millis(250);
/// A cable carries about a thousand in a second.
const MAX_WAITING: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// Tells two devices of one make apart.
    pub id: String,
    pub name: String,
    /// As against a port that the system always has.
    pub is_device: bool,
}

/// The system's side of MIDI.
pub trait Ports {
    /// It receives until it is dropped.
    type Connection;

    fn list(&mut self) -> Result<Vec<Port>>;

    /// `receive` is given one whole message at a time, on any thread.
    fn connect(
        &mut self,
        port: &Port,
        receive: impl FnMut(&[u8]) + Send + 'static,
    ) -> Result<Self::Connection>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MidiStatus {
    /// The names of the ports that are connected.
    pub ports: Vec<String>,
    pub problem: Option<String>,
}

#[derive(Default)]
struct Waiting {
    messages: VecDeque<MidiMessage>,
    /// The notes that are down, each with its port's id.
    held_notes: Vec<(String, MidiMessage)>,
    status: MidiStatus,
}

impl Waiting {
    fn add(&mut self, port: &str, message: MidiMessage) {
        if self.messages.len() == MAX_WAITING {
            self.messages.pop_front();
        }
        self.messages.push_back(message);
        let is_same =
            |(id, held): &(String, MidiMessage)| id == port && held.control == message.control;
        self.held_notes.retain(|note| !is_same(note));
        if matches!(message.control.kind, MidiKind::Note(_)) && message.value > 0.0 {
            self.held_notes.push((port.into(), message));
        }
    }

    /// A key that is down when its cable is pulled would never be let go.
    fn release_notes_of(&mut self, port: &str) {
        let notes = self.held_notes.extract_if(.., |(id, _)| id == port);
        for (_, note) in notes.collect::<Vec<_>>() {
            self.add(port, MidiMessage { value: 0.0, ..note });
        }
    }
}

/// It listens until it is dropped.
pub struct MidiInput {
    inbox: Inbox<Waiting>,
}

impl MidiInput {
    #[cfg(any(feature = "alsa", not(target_os = "linux")))]
    pub fn open(waker: Waker) -> Self {
        Self::with_ports(system_ports::SystemPorts::default, waker)
    }

    #[cfg(not(any(feature = "alsa", not(target_os = "linux"))))]
    pub fn open(waker: Waker) -> Self {
        Self::with_ports(|| NoPorts, waker)
    }

    /// The ports are made on the thread that uses them.
    pub fn with_ports<P: Ports>(ports: impl FnOnce() -> P + Send + 'static, waker: Waker) -> Self {
        let inbox = Inbox::default();
        let sender = inbox.sender();
        std::thread::spawn(move || {
            let mut patchbay = Patchbay {
                ports: ports(),
                connections: Vec::new(),
                sender,
                waker,
            };
            while patchbay.sender.is_open() {
                patchbay.scan();
                std::thread::sleep(SCAN_INTERVAL);
            }
        });
        Self { inbox }
    }

    /// What has come since the last call, in order.
    pub fn take(&self) -> VecDeque<MidiMessage> {
        std::mem::take(&mut self.inbox.lock().messages)
    }

    pub fn status(&self) -> MidiStatus {
        self.inbox.lock().status.clone()
    }
}

/// Keeps a connection to each port that is there.
struct Patchbay<P: Ports> {
    ports: P,
    connections: Vec<(Port, P::Connection)>,
    sender: Sender<Waiting>,
    waker: Waker,
}

impl<P: Ports> Patchbay<P> {
    fn scan(&mut self) {
        let (present, mut problem) = match self.ports.list() {
            Ok(present) => (present, None),
            Err(error) => (Vec::new(), Some(describe(&error))),
        };
        let gone = self
            .connections
            .extract_if(.., |(port, _)| !present.contains(port));
        for (port, _) in gone {
            self.sender
                .with(|waiting| waiting.release_notes_of(&port.id));
        }
        for port in &present {
            if self.connections.iter().all(|(other, _)| other != port)
                && let Err(error) = self.connect(port)
            {
                problem = Some(format!(
                    "the MIDI port {} cannot be opened ({}); close any program that has it",
                    port.name,
                    describe(&error)
                ));
            }
        }
        if !present.iter().any(|port| port.is_device) {
            problem.get_or_insert(
                "there is no MIDI port; a controller can be plugged in at any time".into(),
            );
        }
        let connected = self.connections.iter();
        let status = MidiStatus {
            ports: connected.map(|(port, _)| port.name.clone()).collect(),
            problem,
        };
        let replace =
            |waiting: &mut Waiting| std::mem::replace(&mut waiting.status, status.clone());
        if self.sender.with(replace).is_some_and(|old| old != status) {
            self.waker.wake();
        }
    }

    fn connect(&mut self, port: &Port) -> Result<()> {
        let sender = self.sender.clone();
        let waker = self.waker.clone();
        let id = port.id.clone();
        let connection = self.ports.connect(port, move |bytes| {
            if let Some(message) = MidiMessage::parse(bytes) {
                sender.with(|waiting| waiting.add(&id, message));
                waker.wake();
            }
        })?;
        self.connections.push((port.clone(), connection));
        Ok(())
    }
}

/// Stands in where the build has no way to reach MIDI.
#[cfg(not(any(feature = "alsa", not(target_os = "linux"))))]
struct NoPorts;

#[cfg(not(any(feature = "alsa", not(target_os = "linux"))))]
impl Ports for NoPorts {
    type Connection = ();

    fn list(&mut self) -> Result<Vec<Port>> {
        anyhow::bail!(
            "this build has no MIDI; build it with `--features alsa`, as scripts/run does"
        )
    }

    fn connect(&mut self, _: &Port, _: impl FnMut(&[u8]) + Send + 'static) -> Result<()> {
        unreachable!("it lists no port")
    }
}
