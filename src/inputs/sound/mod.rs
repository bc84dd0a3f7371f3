//! Sound: its analysis into signals, tracks, and the devices that play and capture it.

mod analyser;
mod beats;
#[cfg(any(feature = "alsa", not(target_os = "linux")))]
mod cpal_device;
mod device;
mod listener;
mod player;
#[cfg(target_os = "linux")]
mod pulse_device;
mod track;

pub use device::Capture;
#[cfg(test)]
pub use listener::LiveAnalyser;
pub use listener::{Listener, SoundLevels};
#[cfg(test)]
pub use player::Playhead;
pub use player::{Player, Transport, sample_at};
pub use track::Track;
