//! Accumulators: the trait that a kind implements, the handles to one, and the driver's books.

mod account;
mod accumulate;
mod handle;
mod ledger;
mod merge_tree;
mod state;

pub use accumulate::{Accumulate, Equality, MergeOrder, Unreadable};
pub use handle::{Accumulator, AnyAccumulator, Local};
pub use ledger::Coverage;
pub(crate) use {ledger::Ledger, state::State};
