//! Accumulators: the trait that a kind implements, and the handles to one.

mod accumulate;

pub use accumulate::{Accumulate, Equality, MergeOrder, Unreadable};
