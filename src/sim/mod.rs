//! The simulation: a world of particle systems on one clock, each with two slots of particles, and
//! the batches that step from one slot to the other.

mod batch;
mod capacity;
mod clock;
mod emitters;
mod encoder;
mod events;
mod forces;
mod frozen;
mod import;
mod parameter_buffer;
mod parts;
mod pointer;
mod program;
mod properties;
mod reconfigure;
mod ring;
mod schedule;
mod shapes;
mod solver;
pub mod solvers;
mod start;
mod state;
mod statistics;
mod system;
mod tables;
mod timestep;
mod unsort;
mod warnings;
mod world;

pub use capacity::largest_count;
pub use clock::{Accumulator, whole_steps};
pub use frozen::Frozen;
pub use pointer::Pointer;
pub use properties::DefaultLook;
pub use reconfigure::{Needs, Prepared};
pub use shapes::Remark;
pub use solver::Conservation;
pub use start::Start;
pub use state::{Chunk, Storage};
pub use statistics::{Reduction, Statistics};
pub use timestep::Timestep;
pub use warnings::warnings;
pub use world::{Shown, ShownSystem, World};
