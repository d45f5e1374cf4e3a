//! The calibrated costs, and the simple figures that follow from them.

use std::{collections::HashMap, sync::Mutex};

use crate::plan::{
    calibration::{BroadcastCosts, CodecCosts},
    case::{Case, Encoding},
    deployment::Deployment,
    effort::Effort,
};

/// Every case that it is asked about must have one of the calibrated codecs.
pub struct Model<'a> {
    pub costs: &'a BroadcastCosts,
    /// `None` on the engine, and while calibrating, which asks only for times.
    pub deployment: Option<&'a Deployment>,
    /// What the driver spends on each executor's answer.
    pub(super) per_result: f64,
    pub(super) effort: Effort,
    /// Each simulation so far, and its virtual time.
    pub(super) simulated: Mutex<HashMap<Case, f64>>,
}

impl<'a> Model<'a> {
    pub fn new(costs: &'a BroadcastCosts, per_result: f64, effort: Effort) -> Self {
        Self { costs, deployment: None, per_result, effort, simulated: Mutex::default() }
    }

    pub fn deployed(self, deployment: Option<&'a Deployment>) -> Self {
        Self { deployment, ..self }
    }

    pub fn bytes_per_row(&self) -> f64 {
        self.costs.sample.layout.map_or(self.costs.sample.bytes_per_row, |layout| layout.raw)
    }

    pub fn codec(&self, case: Case) -> &CodecCosts {
        self.costs.of(case.settings.codec).expect("cases are made from the calibrated codecs")
    }

    pub fn rows(&self, bytes: u64) -> f64 {
        (bytes as f64 / self.bytes_per_row()).round()
    }

    /// The bytes of one copy on the wire.
    pub fn wire(&self, case: Case) -> f64 {
        case.bytes as f64 * self.wire_per_byte(case)
    }

    pub(super) fn wire_per_byte(&self, case: Case) -> f64 {
        self.codec(case).wire_per_byte_in(case.block_size())
    }

    pub(super) fn decode_per_byte(&self, case: Case) -> f64 {
        let crowded = if case.site.crowding() > 1.0 { self.costs.crowded_per_byte } else { 0.0 };
        self.codec(case).decode_per_byte + crowded
    }

    /// The bytes of a full block on the wire. Spark cuts blocks after it compresses, and the
    /// engine before.
    pub(super) fn wire_block(&self, case: Case) -> f64 {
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

    /// The compressed rows that a SQL join first brings to the driver.
    pub fn collected(&self, case: Case) -> f64 {
        case.bytes as f64 * self.codec(case).collected_per_byte
    }

    /// The calibration's time for this had no link in it.
    fn collecting(&self, case: Case) -> f64 {
        self.collected(case) / case.site.goodput()
    }

    /// The parts that overlap nothing, and so need no simulation.
    pub(super) fn serial_parts(&self, case: Case) -> f64 {
        let finish = case.bytes as f64 * self.codec(case).finish_per_byte * case.site.crowding();
        self.costs.transport.per_broadcast + self.collecting(case) + finish
    }
}
