//! A calibration in round figures, and plans from it.

use std::path::Path;

use castally_scenario::{Compression, Options, Serializer, Shape, SparkApi};
use serde_json::Value;

use crate::plan::{
    Answers, Effort, Question, Report,
    calibration::*,
    case::{Codec, Encoding},
};

pub const MIB: f64 = (1 << 20) as f64;
pub const GIB: f64 = 1024.0 * MIB;
pub const BINCODE: Encoding = Encoding::Engine(Serializer::Bincode);

/// A value three times its size in memory, which encodes at 1 GB/s and halves at 100 MB/s.
pub fn calibration(spark: Option<SparkApi>) -> Calibration {
    let collected_per_byte = if spark == Some(SparkApi::Sql) { 0.5 } else { 0.0 };
    let serializer = if spark.is_some() { Encoding::Kryo } else { BINCODE };
    let costs = |compression, wire_per_byte: f64, encode_per_byte| CodecCosts {
        codec: Codec { serializer, compression },
        wire_per_byte,
        small_blocks: None,
        encode_per_byte,
        decode_per_byte: 1e-9,
        finish_per_byte: 0.0,
        collected_per_byte,
        memory_per_byte: Memory { driver: 3.0 + wire_per_byte, executor: 3.0 + wire_per_byte },
        memory_fixed: Memory::default(),
    };
    let probe =
        |rate, latency_p99| Probe { rate, batch_interval: 0.02, latency_p99, sustained: true };
    let probes = vec![probe(1e6, 0.03), probe(4e6, 0.3), probe(2e6, 0.08)];
    let merging = Merging { state: 9e4, merge_per_byte: 1e-8, add_latency: 0.1, probes };
    Calibration {
        format: FORMAT,
        version: "0".into(),
        machine: Default::default(),
        debug_build: false,
        spark,
        broadcast: Some(BroadcastCosts {
            sample: SampleFacts {
                file: None,
                shape: Shape::Records,
                bytes: 1 << 24,
                bytes_per_row: 64.0,
                layout: None,
            },
            transport: Transport::default(),
            idle: Memory::default(),
            memory_per_peer: Memory::default(),
            memory_per_sender: 0.0,
            crowded_per_byte: 0.0,
            python: None,
            codecs: vec![costs(Compression::None, 1.0, 1e-9), costs(Compression::Zstd, 0.5, 1e-8)],
        }),
        job: JobCosts {
            executors: 2,
            task_time: 0.1,
            executor_start: 1.0,
            driver_per_task: 1e-4,
            merging: Some(merging),
        },
        checks: Vec::new(),
    }
}

pub fn subject(settings: &[&str]) -> Question {
    let text = "[broadcast]\nshape = 'records'\n[[accumulator]]\nname = 'n'\nkind = 'count'\n\
                [plan]\nexecutors = [2, 8]\nsize = '1GiB'";
    let options = Options { set: settings.iter().map(|&it| it.into()).collect(), ..<_>::default() };
    let sweep = castally_scenario::load_text("made-up", text, Path::new("."), &options).unwrap();
    Question::of(&sweep, None).unwrap()
}

/// The plan as JSON and as Markdown.
pub fn plan_from(calibration: Calibration, settings: &[&str]) -> (Value, String) {
    let answers = Answers::new(&subject(settings), calibration, Effort::Quick, false).unwrap();
    (serde_json::from_str(&answers.to_json()).unwrap(), Report::of(&answers).markdown())
}

pub fn plan(settings: &[&str]) -> (Value, String) {
    plan_from(calibration(None), settings)
}

#[track_caller]
pub fn assert_near(seen: &Value, expected: f64, tolerance: f64) {
    let error = seen.as_f64().unwrap() / expected - 1.0;
    assert!(error.abs() <= tolerance, "{seen} is not {expected}");
}

/// The first paragraph of a plan in Markdown.
pub fn verdict(text: &str) -> &str {
    text.lines().nth(2).unwrap()
}
