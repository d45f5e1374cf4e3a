//! Predicts the time and memory of a broadcast from calibrated costs.
//!
//! [`Model::estimate`] is a formula, for shortlists. [`Model::ready`] runs the engine's simulator.

mod estimate;
mod memory;
mod simulate;

use std::{collections::HashMap, sync::Mutex};

pub use estimate::Bottleneck;
pub use memory::{Footprint, LARGEST_POOLED, RELAY_PEERS, bucket_bytes};

use super::{
    Effort,
    calibration::{BroadcastCosts, CodecCosts},
    case::{Case, Encoding},
};

/// Every case that it is asked about must have one of the calibrated codecs.
pub struct Model<'a> {
    pub costs: &'a BroadcastCosts,
    /// What the driver spends on each executor's answer.
    per_result: f64,
    effort: Effort,
    /// Each simulation so far, and its virtual time.
    simulated: Mutex<HashMap<Case, f64>>,
}

impl<'a> Model<'a> {
    pub fn new(costs: &'a BroadcastCosts, per_result: f64, effort: Effort) -> Self {
        Self { costs, per_result, effort, simulated: Mutex::default() }
    }

    pub fn codec(&self, case: Case) -> &CodecCosts {
        self.costs.of(case.settings.codec).expect("cases are made from the calibrated codecs")
    }

    pub fn rows(&self, bytes: u64) -> f64 {
        (bytes as f64 / self.costs.sample.bytes_per_row).round()
    }

    /// The bytes of one copy on the wire.
    pub fn wire(&self, case: Case) -> f64 {
        case.bytes as f64 * self.wire_per_byte(case)
    }

    fn wire_per_byte(&self, case: Case) -> f64 {
        self.codec(case).wire_per_byte_in(case.block_size())
    }

    fn decode_per_byte(&self, case: Case) -> f64 {
        let crowded = if case.site.crowding() > 1.0 { self.costs.crowded_per_byte } else { 0.0 };
        self.codec(case).decode_per_byte + crowded
    }

    /// The bytes of a full block on the wire. Spark cuts blocks after it compresses, and the
    /// engine before.
    fn wire_block(&self, case: Case) -> f64 {
        let codec = self.codec(case);
        let plain = match codec.codec.serializer {
            Encoding::Engine(_) => self.costs.of(codec.codec.uncompressed()).unwrap_or(codec),
            _ => codec,
        };
        (case.block_size() as f64 * self.wire_per_byte(case) / plain.wire_per_byte).ceil()
    }

    /// What no algorithm can beat: one copy must cross one link.
    pub fn bound(&self, case: Case) -> f64 {
        self.wire(case) / case.site.line_rate() + case.site.latency.as_secs_f64()
    }

    /// The time until the driver has all blocks, a SQL join's collecting included.
    pub fn preparation(&self, case: Case) -> f64 {
        case.bytes as f64 * self.codec(case).encode_per_byte + self.collecting(case)
    }

    /// The calibration's time for this had no link in it.
    fn collecting(&self, case: Case) -> f64 {
        case.bytes as f64 * self.codec(case).collected_per_byte / case.site.goodput()
    }

    /// The parts that overlap nothing, and so need no simulation.
    fn serial_parts(&self, case: Case) -> f64 {
        let finish = case.bytes as f64 * self.codec(case).finish_per_byte * case.site.crowding();
        self.costs.transport.per_broadcast + self.collecting(case) + finish
    }
}
