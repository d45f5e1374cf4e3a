//! Connects an accumulator kind to the cells of the input.

use castally_engine::Accumulate;
use serde::Serialize;

/// An accumulator's zero with its type erased. Every fitting [`Accumulate`] is one.
pub trait Tally: Send + Sync {}

impl<A: Accumulate<Item: Item, Value: Serialize>> Tally for A {}

/// What a kind can take from a cell. `f64` also takes whole numbers.
pub trait Item {}

impl Item for () {}
impl Item for i64 {}
impl Item for f64 {}
impl Item for str {}
