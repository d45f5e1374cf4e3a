//! What an accumulator kind must provide.

use serde::{Serialize, de::DeserializeOwned};

/// The state of an accumulator.
///
/// Each task adds to its own [`zero`](Self::zero), and the driver merges the resulting deltas,
/// so `merge` must be associative with `zero` as its identity. States travel as postcard.
pub trait Accumulate: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What tasks add.
    type Item: ?Sized;
    /// What the driver reads.
    type Value;

    /// The default is right for every lawful kind; [`MergeOrder::Any`] is cheaper.
    const MERGE_ORDER: MergeOrder = MergeOrder::Partition;
    /// In what sense two ways of merging the same items give the same value.
    const EQUALITY: Equality = Equality::Exact;
    /// The kind of bounded size to use when this one outgrows its limit.
    const BOUNDED_ALTERNATIVE: Option<&'static str> = None;

    /// An empty state with the same parameters as this one.
    fn zero(&self) -> Self;

    fn add(&mut self, item: &Self::Item);

    /// Takes in the items of `other`, which come after this state's own.
    fn merge(&mut self, other: &Self);

    fn value(&self) -> Result<Self::Value, Unreadable>;

    /// Roughly how many bytes of memory the state holds, in constant time.
    ///
    /// A kind that grows overrides this, so that the engine can hold it to the size limit.
    fn footprint(&self) -> u64 {
        size_of::<Self>() as u64
    }
}

/// The order in which the driver may merge a kind's deltas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeOrder {
    /// As they arrive. Only for merges that are exact and commutative.
    Any,
    /// In a fixed tree over steps and partitions.
    Partition,
}

/// The equality under which a kind obeys the merge laws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equality {
    Exact,
    /// Equal but for floating-point rounding.
    Rounding,
    /// Values may differ, each within the error bounds that it states.
    Bounded,
}

/// Why a state has no value, such as a sum that overflowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);
