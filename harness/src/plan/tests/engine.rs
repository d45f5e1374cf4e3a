//! Times, sizes and verdicts on castally's engine.

use std::time::Duration;

use castally_scenario::{Compression, LinkRate, Strategy};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::Value;

use super::made_up::*;
use crate::plan::{
    Effort,
    calibration::{Check, Transport},
    case::{Case, Codec, Site},
    model::Model,
};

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

#[test]
fn the_first_line_says_that_the_engine_is_no_verdict_on_spark() {
    let (json, text) = plan(&[]);
    assert_eq!(json["runtime"], "engine");
    assert!(
        verdict(&text).contains("no verdict on Spark") && verdict(&text).contains("plan.runtime")
    );
    assert!(!text.contains("spark."), "{text}");
}

#[test]
fn an_overloaded_driver_and_failing_jobs_are_in_the_verdict() {
    // A result takes the driver 1 ms, and 8 executors run 32 tasks at once.
    assert_eq!(plan(&["plan.task_time=33ms"]).0["met"], true);
    let (json, text) = plan(&["plan.task_time=31ms"]);
    assert_eq!(json["met"], false);
    assert!(verdict(&text).contains("On 8 executors, the driver cannot merge"), "{text}");
    let (json, text) = plan(&["plan.failure_rate=0.5"]);
    assert!(json["met"] == false && verdict(&text).contains("of jobs fail"), "{text}");
}

#[test]
fn each_answer_is_given_as_written_and_as_recommended() {
    let (json, text) = plan(&["plan.executor_memory=4.5GiB", "plan.growth=0.001"]);
    assert_eq!((&json["met"], &json["met_as_written"]), (&true.into(), &false.into()));
    assert!(verdict(&text).contains("only with other settings"), "{text}");
    let largest = |settings: &str| &json["broadcast"][settings][1]["largest"]["bytes"];
    assert_near(largest("written"), 3.6 * GIB / 4.0, 0.02);
    assert_near(largest("clusters"), 3.6 * GIB / 3.5, 0.02);
    assert!(text.contains("broadcast.compression: from none to zstd"), "{text}");
    assert!(text.contains("(recommended)") && text.contains(", in about "), "{text}");
}

#[test]
fn every_limit_that_binds_is_named() {
    let binding =
        |settings| plan(settings).0["broadcast"]["clusters"][1]["largest"]["binding"].clone();
    assert_eq!(binding(&[]), serde_json::json!(["driver-memory", "executor-memory"]));
    assert_eq!(binding(&["plan.driver_memory=32GiB"]), serde_json::json!(["executor-memory"]));
}
