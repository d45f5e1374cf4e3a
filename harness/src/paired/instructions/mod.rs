//! Counts a sample's instructions: in the processor where it allows that, and else under valgrind.

mod callgrind;
mod counter;

pub use callgrind::{pause, under_callgrind};
pub use counter::{Counts, count, has_hardware_counter};
