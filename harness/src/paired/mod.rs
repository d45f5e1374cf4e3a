//! Paired comparison: two sides on one machine, taking turns.
//!
//! Each side is a child process of its castally binary, which measures and checks a point just
//! as `run` does. For a pair, both start fresh processes, warm up, and then alternate samples, so
//! that whatever else the machine is doing meets both alike. [`castally_gate::paired::Experiment`] says which point gets
//! the next pair, and judges them.

mod contender;
mod counted;
mod instructions;
mod protocol;
mod serve;
mod side;
mod sides;
mod timed;

pub use contender::{Contender, relative_to};
pub use protocol::Setup;
pub use serve::serve;
pub use sides::{Budget, Paired};
