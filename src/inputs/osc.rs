//! Remote control by Open Sound Control, over UDP.
//!
//! A message can only become a [`Command`], which holds numbers and a cue's name. So nothing that comes
//! from the network can name a file or set code.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow};
use glam::DVec3;
use rosc::{OscMessage, OscPacket, OscType};

use super::inbox::{Inbox, Sender, Waker};
use super::performer::{Command, CueChoice};
use crate::scene::{Place, Value};

/// The largest that UDP carries.
const MAX_PACKET_BYTES: usize = 65_536;
const MAX_ADDRESS_BYTES: usize = 200;
/// The different addresses that may wait for one frame.
const MAX_WAITING: usize = 1024;
/// The decoder recurses into bundles and arrays, which one packet can nest by the thousand.
const STACK_BYTES: usize = 64 << 20;
/// How soon the thread notices that it is to end, and so frees its port.
const CLOSING_INTERVAL: Duration = Duration::from_millis(20);
const AXES: [&str; 3] = ["x", "y", "z"];

/// Reads `[ADDRESS:]PORT`. A port alone is on the loopback address.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().ok();
    let address = found.and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    address.ok_or("write a port such as 9000, or an address and a port such as 0.0.0.0:9000".into())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    pub messages: u64,
    /// Packets that are not OSC.
    pub malformed: u64,
    /// Messages that ask for nothing that the scene can do, or that found no room.
    pub refused: u64,
    pub last_refusal: Option<String>,
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} received, {} malformed, {} refused",
            self.messages, self.malformed, self.refused
        )
    }
}

impl Counts {
    fn note_malformed(&mut self) {
        self.malformed += 1;
        self.last_refusal = Some("a packet was not OSC, whose addresses start with /".into());
    }

    fn refuse(&mut self, address: &str, problem: &str) {
        let letters = address.chars().filter(|letter| !letter.is_control());
        let address: String = letters.take(MAX_ADDRESS_BYTES).collect();
        let problem: String = problem
            .chars()
            .filter(|letter| !letter.is_control())
            .collect();
        self.refused += 1;
        self.last_refusal = Some(format!("{address} {problem}"));
    }
}

pub struct Received {
    pub address: String,
    pub command: Command,
    /// Its place in the order of arrival.
    number: u64,
}

#[derive(Default)]
struct Waiting {
    /// Only the newest for each address, so that a flood costs a frame no more than one message does.
    settings: HashMap<String, Received>,
    /// Each of these counts.
    recalls: Vec<Received>,
    counts: Counts,
}

impl Waiting {
    fn add(&mut self, address: String, command: Result<Option<Command>, String>) {
        self.counts.messages += 1;
        let is_full = self.settings.len() + self.recalls.len() >= MAX_WAITING;
        let command = match command {
            Err(problem) => return self.counts.refuse(&address, &problem),
            Ok(_) if is_full && !self.settings.contains_key(&address) => {
                return self
                    .counts
                    .refuse(&address, "came in a flood, and was dropped");
            }
            Ok(None) => return,
            Ok(Some(command)) => command,
        };
        let received = Received {
            address,
            command,
            number: self.counts.messages,
        };
        match received.command {
            Command::Recall(_) => self.recalls.push(received),
            _ => _ = self.settings.insert(received.address.clone(), received),
        }
    }
}

/// It listens until it is dropped.
pub struct OscServer {
    address: SocketAddr,
    inbox: Inbox<Waiting>,
    thread: Option<JoinHandle<()>>,
}

/// It waits for the thread, so that the port is free to be opened again.
impl Drop for OscServer {
    fn drop(&mut self) {
        self.inbox = Inbox::default();
        if let Some(thread) = self.thread.take() {
            thread.join().expect("the OSC thread does not panic");
        }
    }
}

impl OscServer {
    pub fn open(address: SocketAddr, waker: Waker) -> Result<Self> {
        let socket = UdpSocket::bind(address).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => anyhow!(
                "OSC is off, because another program has port {}; close that, or choose another port",
                address.port()
            ),
            kind => anyhow!("OSC is off, because it cannot listen on {address}: {kind}"),
        })?;
        socket.set_read_timeout(Some(CLOSING_INTERVAL))?;
        let address = socket.local_addr()?;
        let inbox = Inbox::default();
        let sender = inbox.sender();
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn(move || listen(&socket, &sender, &waker))?;
        Ok(Self {
            address,
            inbox,
            thread: Some(thread),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn counts(&self) -> Counts {
        self.inbox.lock().counts.clone()
    }

    /// What has come since the last call, in order.
    pub fn take(&self) -> Vec<Received> {
        let mut waiting = self.inbox.lock();
        let mut all = std::mem::take(&mut waiting.recalls);
        all.extend(waiting.settings.drain().map(|(_, received)| received));
        drop(waiting);
        all.sort_unstable_by_key(|received| received.number);
        all
    }

    /// Counts the messages that the scene could not take. `problem` is that of the last.
    pub fn note_refusals(&self, count: u64, address: &str, problem: &str) {
        let counts = &mut self.inbox.lock().counts;
        counts.refuse(address, problem);
        counts.refused += count - 1;
    }
}

fn listen(socket: &UdpSocket, sender: &Sender<Waiting>, waker: &Waker) {
    let mut buffer = vec![0; MAX_PACKET_BYTES];
    while sender.is_open() {
        let Ok(length) = socket.recv(&mut buffer) else {
            continue;
        };
        match rosc::decoder::decode_udp(&buffer[..length]) {
            // A bundle that is left with bytes over has an element that could not be read.
            Ok((rest, packet)) if rest.iter().all(|byte| *byte == 0) => deliver(packet, sender),
            _ => _ = sender.with(|waiting| waiting.counts.note_malformed()),
        }
        waker.wake();
    }
}

/// A bundle acts at once, whatever its time tag.
fn deliver(packet: OscPacket, sender: &Sender<Waiting>) {
    match packet {
        OscPacket::Message(message) => {
            let command = read_command(&message);
            sender.with(|waiting| waiting.add(message.addr, command));
        }
        OscPacket::Bundle(bundle) => {
            for packet in bundle.content {
                deliver(packet, sender);
            }
        }
    }
}

/// `None` for a button that is let go. The error finishes a sentence that starts with the address.
fn read_command(message: &OscMessage) -> Result<Option<Command>, String> {
    if message.addr.len() > MAX_ADDRESS_BYTES {
        return Err("is too long an address".into());
    }
    let parts: Vec<_> = message
        .addr
        .split('/')
        .filter(|part| !part.is_empty())
        .collect();
    if let (["cue"], [OscType::String(name)]) = (&parts[..], &message.args[..]) {
        let name = name.chars().take(MAX_ADDRESS_BYTES).collect();
        return Ok(Some(Command::Recall(CueChoice::Name(name))));
    }
    let numbers = read_numbers(&message.args)?;
    // A button sends 1 as it is pressed, and 0 as it is let go.
    let button = |command| Ok((numbers != [0.0]).then_some(command));
    let command = match (&parts[..], &numbers[..]) {
        (["cue"], [number]) if *number >= 0.0 && number.fract() == 0.0 => {
            Command::Recall(CueChoice::Number(*number as usize))
        }
        (["cue"], _) => return Err("needs a cue's name, or its number from 0".into()),
        (["cue", "next"], _) => return button(Command::Recall(CueChoice::Next)),
        (["cue", "previous"], _) => return button(Command::Recall(CueChoice::Previous)),
        (["cue", name], _) => return button(Command::Recall(CueChoice::Name((*name).into()))),
        (["release"], _) => return button(Command::ReleaseAll),
        (["crossfader"], [position]) => Command::Crossfade(*position),
        (["crossfader"], _) => return Err("needs one number from 0 to 1".into()),
        _ => read_setting(&parts, &numbers)?,
    };
    Ok(Some(command))
}

fn read_setting(parts: &[&str], numbers: &[f64]) -> Result<Command, String> {
    if let ([key @ .., last], [number]) = (parts, numbers)
        && let Some(axis) = AXES.iter().position(|axis| axis == last)
        && key.last() != Some(&"params")
    {
        return Ok(Command::SetAxis {
            place: Place::parse(key)?,
            axis,
            number: *number,
        });
    }
    let place = Place::parse(parts)?;
    match *numbers {
        [number] => Ok(Command::Set(place, Value::Number(number))),
        [x, y, z] => Ok(Command::Set(place, Value::Vector(DVec3::new(x, y, z)))),
        _ => Err("needs one number, or three".into()),
    }
}

fn read_numbers(arguments: &[OscType]) -> Result<Vec<f64>, String> {
    let mut numbers = Vec::new();
    for argument in arguments {
        match argument {
            OscType::Float(number) => numbers.push((*number).into()),
            OscType::Double(number) => numbers.push(*number),
            OscType::Int(number) => numbers.push((*number).into()),
            OscType::Long(number) => numbers.push(*number as f64),
            OscType::Bool(is_true) => numbers.push(u8::from(*is_true).into()),
            OscType::Color(color) => {
                let bytes = [color.red, color.green, color.blue];
                numbers.extend(bytes.map(|byte| f64::from(byte) / 255.0));
            }
            OscType::Nil | OscType::Inf => {}
            _ => return Err("takes only numbers; text, files and choices cannot be played".into()),
        }
    }
    if !numbers.iter().all(|number| number.is_finite()) {
        return Err("takes only finite numbers".into());
    }
    Ok(numbers)
}
