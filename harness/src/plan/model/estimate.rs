//! A formula for the time of a broadcast. It ranks settings and names the bottleneck.

use castally_scenario::Strategy;
use serde::Serialize;

use super::predictor::Model;
use crate::plan::case::{Case, Encoding, Settings};

/// What `pipeline` keeps on order in its two trees together: 2 MiB in each, and 3 to 256 blocks.
fn window(block: f64) -> f64 {
    2.0 * (f64::from(2 << 20) / block).floor().clamp(3.0, 256.0)
}

/// A fixed block size must gain this much over `auto`, which also suits other sizes.
const WORTH_TUNING: f64 = 0.97;
const BLOCK_SIZES: std::ops::RangeInclusive<u32> = 14..=25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bottleneck {
    Encoding,
    /// Each host takes in a copy for each of its executors.
    Link,
    /// The driver sends many copies.
    DriverLink,
    Decoding,
    /// Round trips, relays and the cost of each block and task.
    Coordination,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub seconds: f64,
    pub bottleneck: Bottleneck,
}

impl Model<'_> {
    pub fn estimate(&self, case: Case) -> Estimate {
        let (site, costs, transport) = (case.site, self.codec(case), self.costs.transport);
        let (bytes, wire, executors) =
            (case.bytes as f64, self.wire(case), f64::from(site.executors));
        let block = self.wire_block(case).min(wire).max(1.0);
        let blocks = (wire / block).ceil();
        let trip = site.latency.as_secs_f64() + transport.message_delay;
        let neighbours = f64::from(site.executors_per_host.min(site.executors));

        let encode = bytes * costs.encode_per_byte;
        let decode = bytes * self.decode_per_byte(case) * site.crowding();
        let copy = wire / site.goodput();
        let link =
            (copy * neighbours).max(wire * transport.receive_per_byte / f64::from(site.cores));
        let handling = blocks * transport.per_block_by(case.settings.strategy);
        let answers = executors * self.per_result + 2.0 * trip;
        let (driver_link, coordination, seconds) = match case.settings.strategy {
            Strategy::Pipeline => {
                let levels = f64::from(site.executors.ilog2() + 1);
                let fill = levels * (2.0 * link / blocks + trip) + (encode + decode) / blocks;
                let pace = handling.max(2.0 * trip * blocks / window(case.block_size() as f64));
                (copy, fill + pace, fill + encode.max(link).max(decode).max(pace))
            }
            Strategy::Torrent => {
                // All start at the driver, and it stays one holder among the k that a block has.
                let copies = executors / blocks + (executors.ln() + 1.0).min(blocks.ln() + 1.0);
                let from_driver = copy * copies.min(executors);
                let waits = blocks * 4.0 * trip + handling;
                (from_driver, waits, encode + from_driver.max(waits + link * 1.5) + decode)
            }
            Strategy::Direct | Strategy::PerTask => {
                let (copies, handling) = (copy * executors, handling * executors);
                let sent = copies.max(handling / f64::from(site.cores)).max(encode);
                match case.settings.strategy {
                    Strategy::Direct => (copies, handling, sent.max(decode) + decode / blocks),
                    _ => (copies, 0.0, encode + copies + decode),
                }
            }
        };
        let parts = [
            (Bottleneck::DriverLink, driver_link),
            (Bottleneck::Encoding, self.preparation(case)),
            (Bottleneck::Decoding, decode + bytes * costs.finish_per_byte),
            (Bottleneck::Coordination, coordination + answers + transport.per_broadcast),
            (Bottleneck::Link, link),
        ];
        let largest = parts.into_iter().max_by(|left, right| left.1.total_cmp(&right.1));
        Estimate {
            seconds: seconds + answers + self.serial_parts(case),
            bottleneck: largest.map_or(Bottleneck::Link, |(bottleneck, _)| bottleneck),
        }
    }

    /// The time that a new executor takes to fetch and decode what is already encoded.
    pub fn refetch(&self, case: Case) -> f64 {
        let (costs, bytes) = (self.codec(case), case.bytes as f64);
        let (copy, decode) = (self.wire(case) / case.site.goodput(), bytes * costs.decode_per_byte);
        let overlaps = matches!(case.settings.strategy, Strategy::Pipeline | Strategy::Direct);
        bytes * costs.finish_per_byte + if overlaps { copy.max(decode) } else { copy + decode }
    }

    /// The case with every block size worth a thought, the best by the formula first.
    pub fn block_sizes(&self, case: Case) -> Vec<Case> {
        let with = |block_size| case.with(Settings { block_size, ..case.settings });
        // Past the size of the value, all are the same.
        let sizes =
            BLOCK_SIZES.map(|power| 1 << power).filter(|size| size / 2 <= case.bytes.max(1 << 13));
        let mut cases: Vec<Case> = sizes.map(|size| with(Some(size))).collect();
        if let Encoding::Engine(_) = case.settings.codec.serializer {
            cases.push(with(None));
        }
        let merit = |case: &Case| {
            let favour = if case.settings.block_size.is_none() { WORTH_TUNING } else { 1.0 };
            self.estimate(*case).seconds * favour
        };
        cases.sort_by(|left, right| merit(left).total_cmp(&merit(right)));
        cases
    }

    /// The case with the block size that the formula finds best.
    pub fn tuned(&self, case: Case) -> Case {
        self.block_sizes(case)[0]
    }
}
