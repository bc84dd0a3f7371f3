//! The scene: one plain value that is the truth for the panel, the file, `--set` and undo.
//!
//! A [`Scene`] is made of [`Block`]s, and a block is a list of values for the parameters that its
//! [`Kind`] declares. [`params`] reads blocks as typed structs, at a simulated time.

mod animation;
mod animation_toml;
mod block;
mod bodies;
mod count;
mod cue;
mod cue_toml;
pub mod curve;
mod declaration;
mod detail;
mod difference;
mod driven;
mod entry;
mod feed;
mod light;
pub mod names;
mod overrides;
mod param;
pub mod params;
mod paths;
mod place;
pub mod presets;
mod read;
mod read_block;
mod read_custom_force;
mod reader;
#[cfg(test)]
mod reference;
mod rescale;
mod sample_time;
mod schema;
mod signal;
pub mod snippet;
mod system;
mod system_view;
#[cfg(test)]
mod tests;
mod toml_tables;
mod toml_values;
mod tree;
mod value;
mod write;

pub use animation::{Animation, Follower, Keyframe, Wave, round_time};
pub use block::{Block, Origin, TimeSpan};
pub use count::{MAX_COUNT, parse_count};
pub use cue::{Cue, MAX_CUES};
pub use declaration::{Type, type_name};
pub use detail::{Detail, scaled_count};
pub use difference::Difference;
pub use driven::LiveState;
pub use entry::Entry;
pub use feed::{Feed, Ramp, SignalCurve, TrackTiming};
pub use light::dust_share;
pub use param::{MAX_ROWS, Param, TextEditor};
pub use paths::BUILTIN_PREFIX;
pub use place::{KeySpelling, Place};
pub use sample_time::SampleTime;
pub use schema::{Kind, Section};
pub use signal::{Envelope, MidiControl, MidiKind, Signal, SoundSignal};
pub use system::{MAX_SYSTEMS, System, is_event_driven};
pub use system_view::{EventLink, SystemView};
pub use tree::{Address, Scene};
pub use value::{Key, Value};
