//! The system's MIDI ports, through midir: ALSA's sequencer, Core MIDI or WinMM.

use anyhow::{Context, Result, anyhow};
use midir::{MidiInput, MidiInputConnection};

use super::{Port, Ports};

const CLIENT_NAME: &str = "Motefield";
/// ALSA has this port whether or not anything is plugged in.
const LOOPBACK_PORT: &str = "Midi Through";

#[derive(Default)]
pub struct SystemPorts {
    /// Only lists. A connection takes a client of its own.
    client: Option<MidiInput>,
}

fn new_client() -> Result<MidiInput> {
    // ALSA would print its own complaint on every try.
    #[cfg(target_os = "linux")]
    anyhow::ensure!(
        std::path::Path::new("/dev/snd/seq").exists(),
        "there is no MIDI port, because this system has no /dev/snd/seq"
    );
    MidiInput::new(CLIENT_NAME).context("there is no MIDI port")
}

impl Ports for SystemPorts {
    type Connection = MidiInputConnection<()>;

    fn list(&mut self) -> Result<Vec<Port>> {
        let client = match &mut self.client {
            Some(client) => client,
            none => none.insert(new_client()?),
        };
        let mut ports = Vec::new();
        for port in client.ports() {
            // A port that has no name was unplugged just now.
            if let Ok(name) = client.port_name(&port) {
                ports.push(Port {
                    id: port.id(),
                    is_device: !name.starts_with(LOOPBACK_PORT),
                    name,
                });
            }
        }
        Ok(ports)
    }

    fn connect(
        &mut self,
        port: &Port,
        mut receive: impl FnMut(&[u8]) + Send + 'static,
    ) -> Result<Self::Connection> {
        let client = new_client()?;
        let found = client.find_port_by_id(&port.id).context("it has gone")?;
        let connection =
            client.connect(&found, CLIENT_NAME, move |_, bytes, ()| receive(bytes), ());
        connection.map_err(|error| anyhow!("{error}"))
    }
}
