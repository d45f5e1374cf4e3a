//! A reference engine for broadcast variables and exactly-once accumulators.

mod accumulator;
pub mod fault;
pub mod kinds;
mod random;
mod settings;

pub use accumulator::{Accumulate, Equality, MergeOrder, Unreadable};
pub use random::Random;
pub use settings::{Compression, Counting, Serializer, Strategy};
