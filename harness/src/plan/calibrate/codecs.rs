//! What each serializer and compression costs in time, bytes and memory.

use std::sync::Arc;

use castally_scenario::{Compression, Serializer, Shape, data::Contents};

use super::{
    Calibrator,
    figures::Figures,
    sample::{CALIBRATED_PART, Sample},
};
use crate::{
    Allocator,
    failure::Failure,
    plan::{
        Effort,
        calibration::{BroadcastCosts, CodecCosts, Memory, SMALL_BLOCKS},
        case::{Case, Codec, Encoding, Settings},
        model::{Model, bucket_bytes},
    },
    program::Value,
};

/// A quarter of the calibrated part, so that a map is just as full.
const SMALLER_PART: f64 = CALIBRATED_PART / 4.0;
const COMPRESSIONS: [Compression; 3] = [Compression::None, Compression::Lz4, Compression::Zstd];
const SERIALIZERS: [Serializer; 4] =
    [Serializer::Bincode, Serializer::Postcard, Serializer::Json, Serializer::Rkyv];

/// The codecs to measure. On Spark the scenario's `own` comes first. On the engine each follows
/// its uncompressed form, which tells how many blocks there are.
pub fn candidates(own: Codec, shape: Shape, is_pickled: bool, as_written: bool) -> Vec<Codec> {
    let compressed = |serializer| COMPRESSIONS.map(|compression| Codec { serializer, compression });
    let mut codecs = match own.serializer {
        Encoding::Engine(_) => vec![own.uncompressed(), own],
        _ => vec![own],
    };
    match own.serializer {
        _ if as_written => {}
        _ if is_pickled => codecs.extend(compressed(own.serializer)),
        Encoding::Engine(_) if shape == Shape::Bytes => codecs.extend(compressed(own.serializer)),
        Encoding::Engine(_) => {
            codecs.extend(SERIALIZERS.map(Encoding::Engine).into_iter().flat_map(compressed));
        }
        _ => {
            codecs.extend(compressed(Encoding::Kryo));
            // Spark's defaults. Each further one would be another application to start.
            codecs.push(Codec { serializer: Encoding::Java, compression: Compression::Lz4 });
        }
    }
    let is_first = |&(index, codec): &(usize, &Codec)| !codecs[..index].contains(codec);
    codecs.iter().enumerate().filter(is_first).map(|(_, &codec)| codec).collect()
}

/// From the `figures` of broadcasting `rows` as `case` says, given what is `known` so far.
pub(super) fn costs(
    calibrator: &mut Calibrator,
    case: Case,
    figures: &Figures,
    rows: &Arc<Contents>,
    sample: &Sample,
    known: &BroadcastCosts,
) -> Result<CodecCosts, Failure> {
    let codec = case.settings.codec;
    let per_byte = |amount: f64| amount.max(0.0) / case.bytes as f64;
    let mut costs = CodecCosts {
        codec,
        wire_per_byte: per_byte(figures.get("broadcast.encoded_bytes")),
        small_blocks: None,
        encode_per_byte: per_byte(figures.get("broadcast.encode")),
        decode_per_byte: 0.0,
        finish_per_byte: 0.0,
        collected_per_byte: 0.0,
        memory_per_byte: Memory::default(),
        memory_fixed: Memory::default(),
    };
    let mut with_this = known.clone();
    with_this.codecs.push(costs);
    let model = Model::new(&with_this, 0.0, Effort::Usual);
    if calibrator.on_spark {
        // Spark does not time decoding, so it is what the rest of the model leaves unexplained.
        let rest = figures.get("broadcast.ready") - model.ready(case)?;
        costs.decode_per_byte = per_byte(rest / case.site.crowding());
        costs.collected_per_byte = per_byte(figures.seen.collected_bytes.unwrap_or(0) as f64);
    } else {
        if calibrator.quick {
            let held = per_byte(allocated(rows)) + costs.wire_per_byte;
            costs.memory_per_byte = Memory { driver: held, executor: held };
        } else {
            let fewer = sample.part(SMALLER_PART);
            let smaller = case.sized(fewer.bytes());
            let peaks =
                [(smaller, calibrator.memory(smaller, &fewer)?), (case, figures.peak_memory())];
            resident_costs(peaks, &model, &mut costs);
        }
        if codec != codec.uncompressed() {
            let rows = sample.unrepeated.clone().unwrap_or_else(|| sample.part(0.125));
            costs.small_blocks = Some(small_blocks(calibrator, case, &rows)?);
        }
        decoding_costs(per_byte(figures.get("broadcast.decode")), known, &mut costs);
    }
    if let Some(own) = sample.unrepeated.as_ref().filter(|_| codec != codec.uncompressed()) {
        let wire = calibrator.wire(case, own)?;
        let wire_per_byte = wire / own.bytes().max(1) as f64;
        // In a few rows, headers outweigh what compression saves.
        let most = known.of(codec.uncompressed()).map_or(wire_per_byte, |it| it.wire_per_byte);
        let growth = wire_per_byte.min(most) - costs.wire_per_byte;
        costs.wire_per_byte += growth;
        costs.memory_per_byte.driver = (costs.memory_per_byte.driver + growth).max(0.0);
        costs.memory_per_byte.executor = (costs.memory_per_byte.executor + growth).max(0.0);
    }
    Ok(costs)
}

/// The line through two peaks, the smaller first, less what `model` explains without these costs.
fn resident_costs(peaks: [(Case, Memory); 2], model: &Model, costs: &mut CodecCosts) {
    let line = |of: fn(Memory) -> f64| {
        let [(few, low), (many, high)] = peaks
            .map(|(case, peak)| (case.bytes as f64, of(peak) - of(model.memory(case).total())));
        let per_byte = ((high - low) / (many - few).max(1.0)).min(high / many).max(0.0);
        (per_byte, (high - per_byte * many).max(0.0))
    };
    let (driver, executor) = (line(|it| it.driver), line(|it| it.executor));
    costs.memory_per_byte = Memory { driver: driver.0, executor: executor.0 };
    costs.memory_fixed = Memory { driver: driver.1, executor: executor.1 };
}

/// What a value asks of the allocator, but for a map's buckets. A smoke test's rows are too few
/// to show in resident memory, which grows by 2 MiB at a time.
fn allocated(rows: &Contents) -> f64 {
    let before = Allocator::bytes_in_use();
    let _value = Value::shards(rows, 1);
    let buckets = match rows {
        Contents::Map { .. } => bucket_bytes(rows.len() as f64),
        _ => 0.0,
    };
    Allocator::bytes_in_use().saturating_sub(before) as f64 - buckets
}

fn small_blocks(
    calibrator: &mut Calibrator,
    case: Case,
    rows: &Arc<Contents>,
) -> Result<[f64; SMALL_BLOCKS.len()], Failure> {
    let large = calibrator.wire(case, rows)?;
    let mut factors = [1.0; SMALL_BLOCKS.len()];
    for (factor, size) in factors.iter_mut().zip(SMALL_BLOCKS) {
        if size < 2 * rows.bytes() {
            let small = case.with(Settings { block_size: Some(size), ..case.settings });
            *factor = calibrator.wire(small, rows)? / large;
        }
    }
    Ok(factors)
}

/// An rkyv archive is copied and validated whole, so only its decompression overlaps.
fn decoding_costs(decode_per_byte: f64, known: &BroadcastCosts, costs: &mut CodecCosts) {
    if costs.codec.serializer == Encoding::Engine(Serializer::Rkyv) {
        let plain = known.of(costs.codec.uncompressed()).map(|plain| plain.finish_per_byte);
        costs.finish_per_byte = plain.unwrap_or(decode_per_byte).min(decode_per_byte);
    }
    costs.decode_per_byte = decode_per_byte - costs.finish_per_byte;
}
