//! Plans from made-up calibrations, whose right answers can be worked out by hand.

use std::{path::Path, time::Duration};

use castally_scenario::{Compression, LinkRate, Options, Serializer, Shape, SparkApi, Strategy};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::Value;

use super::{
    calibration::*,
    case::{Case, Codec, Encoding, Site},
    model::Model,
    *,
};

const MIB: f64 = (1 << 20) as f64;
const GIB: f64 = 1024.0 * MIB;
const BINCODE: Encoding = Encoding::Engine(Serializer::Bincode);

/// A value three times its size in memory, which encodes at 1 GB/s and halves at 100 MB/s.
fn calibration(spark: Option<SparkApi>) -> Calibration {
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
            },
            transport: Transport::default(),
            idle: Memory::default(),
            memory_per_peer: Memory::default(),
            memory_per_sender: 0.0,
            crowded_per_byte: 0.0,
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

fn subject(settings: &[&str]) -> Question {
    let text = "[broadcast]\nshape = 'records'\n[[accumulator]]\nname = 'n'\nkind = 'count'\n\
                [plan]\nexecutors = [2, 8]\nsize = '1GiB'";
    let options = Options { set: settings.iter().map(|&it| it.into()).collect(), ..<_>::default() };
    let sweep = castally_scenario::load_text("made-up", text, Path::new("."), &options).unwrap();
    Question::of(&sweep, None).unwrap()
}

/// The plan as JSON and as Markdown.
fn plan_from(calibration: Calibration, settings: &[&str]) -> (Value, String) {
    let answers = Answers::new(&subject(settings), calibration, Effort::Quick, false).unwrap();
    (serde_json::from_str(&answers.to_json()).unwrap(), Report::of(&answers).markdown())
}

fn plan(settings: &[&str]) -> (Value, String) {
    plan_from(calibration(None), settings)
}

#[track_caller]
fn assert_near(seen: &Value, expected: f64, tolerance: f64) {
    let error = seen.as_f64().unwrap() / expected - 1.0;
    assert!(error.abs() <= tolerance, "{seen} is not {expected}");
}

fn case(strategy: Strategy, executors: u32) -> Case {
    let settings =
        Codec { serializer: BINCODE, compression: Compression::None }.by(strategy, Some(1 << 20));
    Case { bytes: 1 << 28, settings, site: Site::planned(&Default::default(), executors) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_prediction_is_below_the_physical_bound(
        (size, block, link) in (0.0..40.0f64, proptest::option::of(6..28u32), 3.0..12.0f64),
        (executors, executors_per_host, cores) in (1..40u32, 1..5u32, 1..5u32),
        latency in select(vec![0, 1, 250, 50_000]),
        strategy in select(vec![Strategy::Pipeline, Strategy::Torrent, Strategy::Direct, Strategy::PerTask]),
        (codec, slowness) in (0..2usize, select(vec![0.0, 1.0, 50.0])),
        shared_cores in proptest::option::of(1..4u32),
    ) {
        let mut costs = calibration(None).broadcast.unwrap();
        costs.codecs[codec].encode_per_byte *= slowness;
        costs.codecs[codec].decode_per_byte *= slowness;
        let (link, latency) = (LinkRate(10f64.powf(link) as u64), Duration::from_micros(latency));
        let case = Case {
            bytes: size.exp2() as u64,
            settings: costs.codecs[codec].codec.by(strategy, block.map(|power| 1 << power)),
            site: Site { executors, cores, executors_per_host, link: Some(link), latency, shared_cores },
        };
        let bits = 8.0 * case.bytes as f64 * costs.codecs[codec].wire_per_byte;
        let bound = bits / link.0 as f64 + latency.as_secs_f64();
        let model = Model::new(&costs, 0.0, Effort::Quick);
        prop_assert!((model.bound(case) / bound - 1.0).abs() < 1e-9);
        let ready = model.ready(case).unwrap();
        prop_assert!(ready >= bound);
        prop_assert!(ready >= 0.999 * case.bytes as f64 * costs.codecs[codec].encode_per_byte);
    }
}

#[test]
fn simulating_fewer_blocks_gives_nearly_the_time_of_all() {
    let costs = calibration(None).broadcast.unwrap();
    for strategy in [Strategy::Pipeline, Strategy::Torrent, Strategy::Direct] {
        let ready = |effort| Model::new(&costs, 0.0, effort).ready(case(strategy, 30)).unwrap();
        assert_near(&ready(Effort::Quick).into(), ready(Effort::EveryBlock), 0.1);
    }
}

#[test]
fn small_blocks_compress_less() {
    let mut costs = calibration(None).broadcast.unwrap().codecs[1];
    costs.small_blocks = Some([1.8, 1.4, 1.2, 1.1]);
    for (kibibytes, wire) in [(1, 0.9), (32, 0.8), (64, 0.7), (2048, 0.525), (1 << 20, 0.5)] {
        assert_near(&costs.wire_per_byte_in(kibibytes << 10).into(), wire, 1e-9);
    }
}

#[test]
fn executors_that_share_a_host_share_its_link() {
    let costs = calibration(None).broadcast.unwrap();
    let model = Model::new(&costs, 0.0, Effort::Quick);
    let mut shared = case(Strategy::Pipeline, 32);
    shared.site.executors_per_host = 4;
    assert!(
        model.ready(shared).unwrap() > 2.0 * model.ready(case(Strategy::Pipeline, 32)).unwrap()
    );
}

#[test]
fn compression_is_recommended_only_where_the_link_is_the_bottleneck() {
    for (link, compression, bottleneck) in
        [("100Mbit", "zstd", "link"), ("100Gbit", "none", "decoding")]
    {
        let (json, _) = plan(&[&format!("plan.link={link}"), "plan.deadline=10m"]);
        let best = &json["broadcast"]["finalists"][0]["settings"];
        assert_eq!(
            (&best["strategy"], &best["compression"]),
            (&"pipeline".into(), &compression.into())
        );
        assert_eq!(json["broadcast"]["clusters"][1]["bottleneck"], bottleneck);
    }
}

#[test]
fn the_largest_table_counts_its_decoded_size_and_its_blocks() {
    let (json, _) =
        plan(&["plan.executor_memory=10GiB", "plan.driver_memory=20GiB", "plan.growth=0.1"]);
    let largest = &json["broadcast"]["clusters"][1]["largest"];
    assert_eq!(largest["limit"], "executor-memory");
    assert_near(&largest["bytes"], 2.0 * GIB, 1e-6);
    assert_near(&largest["rows"], 2.0 * GIB / 64.0, 1e-6);
    assert_near(&largest["months"], 7.27, 0.01);
}

#[test]
fn the_largest_table_for_a_deadline_meets_it_and_a_larger_one_does_not() {
    let (json, _) = plan(&["plan.deadline=500ms"]);
    let largest = &json["broadcast"]["clusters"][1]["largest"];
    assert_eq!(largest["limit"], "deadline");
    for (factor, met) in [(1.0, true), (1.06, false)] {
        let size = format!("plan.size={}", (largest["bytes"].as_f64().unwrap() * factor) as u64);
        assert_eq!(plan(&["plan.deadline=500ms", &size]).0["met"], met);
    }
}

#[test]
fn a_target_that_cannot_be_met_names_its_limit() {
    for (setting, phrase) in [
        ("plan.deadline=1ms", "stopped by the deadline"),
        ("plan.driver_memory=1GiB", "stopped by driver memory (it needs"),
        ("plan.executor_memory=1KiB", "stopped by executor memory"),
    ] {
        let (json, text) = plan(&[setting]);
        assert_eq!(json["met"], false);
        assert!(text.lines().nth(2).unwrap().contains(phrase), "{text}");
    }
}

#[test]
fn settings_that_fit_in_memory_beat_faster_ones_that_do_not() {
    let (json, _) = plan(&["plan.executor_memory=4.5GiB"]);
    assert_eq!(json["met"], true);
    assert_eq!(json["broadcast"]["finalists"][0]["settings"]["compression"], "zstd");
}

#[test]
fn the_driver_is_the_limit_once_results_come_faster_than_it_merges() {
    let (json, _) = plan(&["plan.executors=[5, 50]", "plan.size=1MiB"]);
    let adds = &json["adds"];
    assert_eq!((&adds["highest"]["rate"], &adds["failed"]["rate"]), (&2e6.into(), &4e6.into()));
    // A result takes 0.1 ms + 90 kB * 10 ns, and a task 100 ms.
    assert_near(&adds["tasks_at_once"], 100.0, 0.011);
    assert_near(&adds["clusters"][0]["driver_load"], 0.2, 1e-6);
    assert_near(&adds["clusters"][1]["largest_state"], 40_000.0, 1e-6);
    let (longer, _) = plan(&["plan.task_time=1s", "plan.size=1MiB"]);
    assert_near(&longer["adds"]["tasks_at_once"], 1000.0, 0.011);
}

#[test]
fn only_figures_within_the_checks_are_marked_predicted() {
    let mut checked = calibration(None);
    let case = case(Strategy::Direct, 4);
    checked.checks.push(Check { case, ready: 100.0, peak_memory: None });
    let (json, text) = plan_from(checked.clone(), &["plan.size=1MiB"]);
    let basis = |json: &Value, index: usize| json["broadcast"]["clusters"][index]["basis"].clone();
    assert_eq!([basis(&json, 0), basis(&json, 1)], ["predicted", "extrapolated"]);
    assert_eq!(basis(&plan_from(checked, &[]).0, 0), "extrapolated");
    assert_near(&json["accuracy"]["ready"]["worst"], 0.99, 0.01);
    assert!(text.contains("it misses its own checks by far"));
}

#[test]
fn a_sql_join_names_the_first_of_sparks_limits() {
    let first = |settings: &[&str]| {
        let roomy = ["spark.api=sql", "plan.driver_memory=1TiB", "plan.executor_memory=1TiB"];
        let all = [&roomy, settings].concat();
        let (json, text) = plan_from(calibration(Some(SparkApi::Sql)), &all);
        (json["broadcast"]["reached"][0].clone(), text)
    };
    let (reached, text) = first(&["plan.size=2.5GiB"]);
    assert_eq!(reached["limit"], "result-size");
    assert_near(&reached["at_bytes"], 2.0 * GIB, 1e-6);
    assert!(text.contains("spark.driver.maxResultSize            1600m"), "{text}");
    assert!(text.contains("PySpark") && text.trim_end().ends_with("```"));

    let (reached, _) = first(&["spark.conf.\"spark.driver.maxResultSize\"=0"]);
    assert_eq!(reached["limit"], "table-size");
    assert_near(&reached["at_bytes"], 8.0 * GIB / 3.0, 1e-6);
    assert_eq!(
        first(&["spark.conf.\"spark.sql.broadcastTimeout\"=1"]).0["limit"],
        "broadcast-timeout"
    );
}

#[test]
fn on_spark_only_the_memory_fraction_is_usable_and_only_torrent_is_planned() {
    let (json, _) = plan_from(calibration(Some(SparkApi::Rdd)), &["plan.executor_memory=1300MiB"]);
    let reached = &json["broadcast"]["reached"][0];
    assert_eq!(reached["limit"], "executor-memory");
    assert_near(&reached["allowed"], 600.0 * MIB, 1e-9);
    let finalists = json["broadcast"]["finalists"].as_array().unwrap();
    assert!(finalists.iter().all(|it| it["settings"]["strategy"] == "torrent"));
}

#[test]
fn a_pipeline_does_not_pay_what_a_block_costs_under_torrent() {
    let ready = |strategy, per_block, per_streamed_block| {
        let mut costs = calibration(None).broadcast.unwrap();
        costs.transport = Transport { per_block, per_streamed_block, ..costs.transport };
        Model::new(&costs, 0.0, Effort::Usual).ready(case(strategy, 2)).unwrap()
    };
    let free = ready(Strategy::Pipeline, 0.0, 0.0);
    assert_eq!(ready(Strategy::Pipeline, 0.1, 0.0), free);
    assert!(ready(Strategy::Pipeline, 0.0, 0.1) > 2.0 * free);
    assert!(ready(Strategy::Torrent, 0.1, 0.0) > 2.0 * ready(Strategy::Torrent, 0.0, 0.1));
}

#[test]
fn an_executor_holds_a_tasks_message_or_its_value_but_not_both() {
    let costs = calibration(None).broadcast.unwrap();
    let model = Model::new(&costs, 0.0, Effort::Usual);
    let peak = |strategy| {
        let case = case(strategy, 2);
        model.memory(Case { site: Site { cores: 1, ..case.site }, ..case }).total()
    };
    let (captured, direct) = (peak(Strategy::PerTask), peak(Strategy::Direct));
    assert_eq!(captured.executor, direct.executor);
    assert_eq!(captured.driver, direct.driver + 512.0 * MIB);
}
