//! The handle to a broadcast, and the figures of its journey.

use std::{marker::PhantomData, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{BroadcastId, ownership::Held};

/// Names a broadcast. Put it in a function's parameters, and call [`Task::read`](crate::Task::read).
///
/// The broadcast is destroyed with its last handle and the last step that holds one.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Broadcast<T> {
    pub(crate) id: BroadcastId,
    pub(crate) held: Held,
    pub(crate) value: PhantomData<fn() -> T>,
}

impl<T> Broadcast<T> {
    pub fn id(&self) -> BroadcastId {
        self.id
    }
}

impl<T> Clone for Broadcast<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, held: self.held.clone(), value: PhantomData }
    }
}

/// How far a broadcast has spread, and at what cost. The three times overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    pub block_size: u64,
    pub blocks: u32,
    /// After compression.
    pub encoded_bytes: u64,
    /// From the call until the last block was cut.
    pub encode: Duration,
    /// From when the first block was asked for and there, until the last executor had them all.
    pub transfer: Duration,
    /// The longest that an executor spent decoding, without its waits for blocks.
    pub decode: Duration,
    pub driver_bytes: u64,
    pub peer_bytes: u64,
    /// Executors that have begun to fetch the value and cannot read it yet.
    pub pending: u32,
}
