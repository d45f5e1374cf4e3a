//! The memory that a broadcast takes on the driver and on each executor of castally's engine.

use castally_scenario::{Serializer, Shape, Strategy};
use serde::Serialize;

use super::predictor::Model;
use crate::plan::{
    calibration::Memory,
    case::{Case, Encoding},
};

/// An executor has a parent in each of `pipeline`'s two trees, and two children in one.
pub const RELAY_PEERS: u32 = 4;

/// mimalloc takes blocks up to this size from pages of which each thread has its own, and each
/// connection has a thread.
pub const LARGEST_POOLED: u64 = 512 << 10;
/// Up to this size such a page lies within one huge page of the kernel's. Above, it spans two.
const LARGEST_ON_SMALL_PAGES: u64 = 80 << 10;

/// Bytes at the peak.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Footprint {
    /// What the process holds besides the table. On Spark, with the serializer's working memory.
    pub process: Memory,
    pub decoded: Memory,
    pub blocks: Memory,
}

impl Footprint {
    pub fn total(&self) -> Memory {
        Memory {
            driver: self.process.driver + self.decoded.driver + self.blocks.driver,
            executor: self.process.executor + self.decoded.executor + self.blocks.executor,
        }
    }
}

/// A `HashMap` has a power of two of buckets and fills seven eighths at most, so its size
/// doubles in steps, which no cost per byte can express.
pub fn bucket_bytes(rows: f64) -> f64 {
    let buckets = (rows * 8.0 / 7.0).max(1.0).log2().ceil().exp2();
    buckets * (size_of::<(String, String)>() + 1) as f64
}

impl Model<'_> {
    pub(super) fn engine_memory(&self, case: Case) -> Footprint {
        let (costs, serializer) = (self.costs, case.settings.codec.serializer);
        let buckets = match (costs.sample.shape, serializer) {
            (Shape::Map, Encoding::Engine(_)) => bucket_bytes(self.rows(case.bytes)),
            _ => 0.0,
        };
        let in_place = serializer == Encoding::Engine(Serializer::Rkyv);
        let (codec, bytes, wire) = (self.codec(case), case.bytes as f64, self.wire(case));
        let held = |per_byte: f64| ((per_byte - codec.wire_per_byte) * bytes + wire).max(0.0);
        let (driver, executor) =
            (held(codec.memory_per_byte.driver), held(codec.memory_per_byte.executor));
        // Raw bytes are their own blocks.
        let blocks = Memory { driver: wire.min(driver), executor: wire.min(executor) };
        let others = f64::from(case.site.executors - 1);
        let peers = match case.settings.strategy {
            Strategy::Pipeline => others.min(RELAY_PEERS.into()),
            Strategy::Torrent => others.min((wire / self.wire_block(case)).ceil()),
            Strategy::Direct | Strategy::PerTask => 0.0,
        };
        let senders = match case.settings.strategy {
            Strategy::Pipeline => peers.min(1.0) + 1.0,
            Strategy::Torrent => peers + 1.0,
            Strategy::Direct => 1.0,
            Strategy::PerTask => 0.0,
        };
        let pooled = match self.wire_block(case) as u64 {
            size if size <= LARGEST_ON_SMALL_PAGES => 0.5,
            size if size <= LARGEST_POOLED => 1.0,
            _ => 0.0,
        };
        // The first block grows by doubling, and so leaves as much again behind.
        let filling = match (costs.sample.shape, serializer) {
            (Shape::Bytes, _) | (_, Encoding::Java | Encoding::Kryo | Encoding::Pickle) => 0.0,
            _ => 2.0 * (case.block_size() as f64).min(bytes),
        };
        // A task's own copy is in its message too, on the driver for every core at once.
        let messages = match (case.settings.strategy, serializer) {
            (Strategy::PerTask, Encoding::Engine(_)) => wire * f64::from(case.site.cores),
            _ => 0.0,
        };
        let decoded = Memory {
            driver: driver - blocks.driver + buckets,
            executor: executor - blocks.executor + if in_place { 0.0 } else { buckets },
        };
        Footprint {
            process: Memory {
                driver: costs.idle.driver
                    + codec.memory_fixed.driver
                    + filling
                    + costs.memory_per_peer.driver * others,
                executor: costs.idle.executor
                    + codec.memory_fixed.executor
                    + costs.memory_per_peer.executor * peers
                    + costs.memory_per_sender * senders * pooled,
            },
            decoded,
            blocks: Memory {
                driver: blocks.driver + messages * f64::from(case.site.executors),
                // An executor frees a message before it decodes, so the value takes its place.
                executor: blocks.executor + (messages - decoded.executor).max(0.0),
            },
        }
    }
}
