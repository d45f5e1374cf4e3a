//! The messages between driver and executors.
//!
//! Messages on one connection arrive in order, except that others may overtake a block. A
//! connection loses messages only by breaking, which the side that opened it learns.

mod task;

use std::time::Duration;

use serde::{Deserialize, Serialize};
pub(crate) use task::*;

use crate::{
    Holdings,
    broadcast::{Block, Format},
    fault::{Fault, FaultPlan},
    ids::{AttemptId, BroadcastId, ExecutorId, Node, StepId},
};

/// The most bytes that one message may take, beside a block's payload.
pub(crate) const MAX_MESSAGE: usize = 2 << 30;

/// Blocks alternate between this many trees of relays.
pub(crate) const STRIPES: usize = 2;

/// For each stripe, whom to ask for its blocks.
pub(crate) type Parents = [Node; STRIPES];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Message {
    Order(Order),
    Report(Report),
    Request(Request),
    Reply(Reply),
}

/// From the driver to an executor.
///
/// A `round` counts the driver's announcements. It lets a relay that is asked for a broadcast it
/// does not know tell one that is about to be announced from one that is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Order {
    Launch(Box<Launch>),
    Cancel(AttemptId),
    Announce(Box<Announce>),
    /// Encoding has ended, with this many blocks.
    Seal {
        broadcast: BroadcastId,
        blocks: u32,
    },
    Route {
        broadcast: BroadcastId,
        round: u64,
        parents: Parents,
    },
    /// Answers [`Report::Locate`].
    Holder {
        broadcast: BroadcastId,
        block: u32,
        holder: Node,
    },
    Unpersist {
        broadcast: BroadcastId,
        round: u64,
    },
    /// Answers [`Report::Need`] for a broadcast that no longer exists.
    Destroyed(BroadcastId),
    /// Drop one stored partition of a step, or all of them.
    Discard {
        step: StepId,
        partition: Option<u32>,
    },
    PeerLost(ExecutorId),
    Census(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Announce {
    pub broadcast: BroadcastId,
    pub round: u64,
    pub format: Format,
    /// Known if encoding has ended.
    pub blocks: Option<u32>,
    pub sources: Sources,
    /// The broadcast's number in the plan, and the plan.
    pub faults: Option<(u32, FaultPlan)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sources {
    Parents(Parents),
    /// Ask the driver for a holder of each block, in an order drawn from this seed.
    Torrent {
        seed: u64,
    },
}

/// From an executor to the driver.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Report {
    /// With the blocks held of each stripe of each unfinished broadcast.
    Heartbeat(Vec<(BroadcastId, [u32; STRIPES])>),
    Finished {
        attempt: AttemptId,
        outcome: TaskEnding,
    },
    /// Under Spark's rules, a cached partition is visible before its attempt ends.
    Cached {
        step: StepId,
        partition: u32,
    },
    Need(BroadcastId),
    Locate {
        broadcast: BroadcastId,
        block: u32,
    },
    /// This block of a torrent can now be fetched from the sender.
    Holding {
        broadcast: BroadcastId,
        block: u32,
    },
    Received {
        broadcast: BroadcastId,
        from_driver: u64,
        from_peers: u64,
    },
    Decoded {
        broadcast: BroadcastId,
        busy: Duration,
    },
    /// A fault's block has arrived.
    Reached(Fault),
    Census {
        request: u64,
        holdings: Holdings,
    },
}

/// From an executor to any holder of data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Send each of these blocks as soon as you have it.
    Want {
        broadcast: BroadcastId,
        round: u64,
        blocks: Vec<u32>,
    },
    Withdraw {
        broadcast: BroadcastId,
        blocks: Vec<u32>,
    },
    /// Send one bucket of each of these stored partitions.
    Fetch {
        attempt: AttemptId,
        step: StepId,
        bucket: u32,
        partitions: Vec<u32>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Block {
        broadcast: BroadcastId,
        index: u32,
        block: Block,
    },
    /// The sender does not hold this broadcast.
    Missing(BroadcastId),
    Parts {
        attempt: AttemptId,
        parts: Vec<(u32, Option<Part>)>,
    },
}

impl Message {
    pub fn is_block(&self) -> bool {
        matches!(self, Self::Reply(Reply::Block { .. }))
    }

    /// Bytes on the wire, found without copying any.
    pub fn size(&self) -> usize {
        postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default()).unwrap_or(0)
    }
}
