//! `--set`, `--seed`, `--only` and `--quick`.

use castally_scenario::{Options, Scenario, Size, Sweep};

use crate::{labels, options, problems_with, scenario, strings, sweep_with};

const SWEPT: &str = "\
[[accumulator]]
name = 'hits'
[sweep]
'broadcast.size' = ['1m', '2m', '4m']
'broadcast.serializer' = ['bincode', 'json']
exclude = [{ 'broadcast.size' = '4m', 'broadcast.serializer' = 'json' }]";

fn set(set: &[&str]) -> Options {
    Options { set: strings(set), ..options() }
}

fn only(only: &[&str]) -> Options {
    Options { only: strings(only), ..options() }
}

fn quick(text: &str) -> (Scenario, Sweep) {
    let sweep = sweep_with(text, &Options { quick: true, ..options() });
    (sweep.points.last().unwrap().scenario.clone(), sweep)
}

#[test]
fn set_reaches_named_things_and_takes_bare_text() {
    let arguments = [
        "accumulator.hits.when=status == 404",
        "broadcasts.geo.size=3k",
        "spark.conf.\"a.b\"=c=d",
        "job.actions=[\"count\", \"take:5\"]",
        "expect.broadcast.ready=< 1s",
    ];
    let scenario = sweep_with(SWEPT, &Options { seed: Some(u64::MAX), ..set(&arguments) }).base;
    assert_eq!(scenario.accumulators[0].when.to_string(), "status == 404");
    assert_eq!(scenario.broadcasts["geo"].size, Size(3072));
    assert_eq!(scenario.spark.conf["a.b"], "c=d");
    assert_eq!((scenario.job.actions.len(), scenario.expect.thresholds.len()), (2, 1));
    assert_eq!((scenario.seed, scenario.faults.seed), (u64::MAX, u64::MAX));
}

#[test]
fn setting_a_swept_key_ends_its_axis_and_exclusions_still_hold() {
    assert_eq!(labels(&sweep_with(SWEPT, &set(&["broadcast.size=8m"]))), ["bincode", "json"]);
    assert_eq!(labels(&sweep_with(SWEPT, &set(&["broadcast.size=4MiB"]))), ["bincode"]);
    let narrowed = set(&["sweep.broadcast.size=['4m', '8m']"]);
    assert_eq!(
        labels(&sweep_with(SWEPT, &narrowed)),
        ["4MiB bincode", "8MiB bincode", "8MiB json"]
    );
}

#[test]
fn only_matches_every_key_and_any_value_in_any_spelling() {
    let picked =
        only(&["broadcast.size=1024k", "broadcast.serializer=json", "broadcast.size=2MiB"]);
    assert_eq!(labels(&sweep_with(SWEPT, &picked)), ["1MiB json", "2MiB json"]);
    let steps = "[sweep]\n'job.steps' = [['cache'], ['cache', 'shuffle']]";
    assert_eq!(labels(&sweep_with(steps, &only(&["job.steps=cache,shuffle"]))), ["cache,shuffle"]);
}

#[test]
fn wrong_arguments_are_named() {
    let cases = [
        set(&["executors=4", "broadcast.size", "accumulator.hit.kind=sum", "cluster.cores=0"]),
        set(&["job.steps=[lookup,add]", "fault.0.partition=1", "seed.x=1"]),
        only(&["broadcast.size=3m"]),
        only(&["broadcast.serialiser=json"]),
        only(&["broadcast.size=4m", "broadcast.serializer=json"]),
    ];
    insta::assert_snapshot!(cases.map(|options| problems_with(SWEPT, &options)).join("\n\n"));
}

#[test]
fn quick_scales_down_what_is_large_and_says_so() {
    let (scenario, sweep) = quick(
        "[input]\nrecords = '50M'\n[stream]\nwindows = 1000\n[broadcast]\nreload_every = 100\n\
         [sweep]\n'broadcast.size' = ['1k', '1g']\n[expect]\n'job.retries' = 0",
    );
    assert_eq!(
        (scenario.measure.rounds, scenario.measure.warmup, scenario.measure.samples),
        (1, 0, 1)
    );
    let table = &scenario.broadcasts["broadcast"];
    assert_eq!((scenario.input.records, table.size), (20_000, Size(1 << 20)));
    assert!(table.reload_every.unwrap() < scenario.stream.unwrap().windows);
    assert_eq!(sweep.points[0].scenario.broadcasts["broadcast"].size, Size(1024));
    assert!(
        sweep.warnings[0].contains("broadcast.size") && sweep.warnings[1].contains("job.retries")
    );
}

#[test]
fn quick_keeps_what_numbers_and_scripts_depend_on() {
    let unchanged = |text: &str| {
        let full = scenario(text);
        assert_eq!(Scenario { measure: full.measure.clone(), ..quick(text).0 }, full);
    };
    unchanged("[input]\nrecords = 8000\n[expect]\n'job.retries' = 0");
    unchanged("[broadcast]\n[[accumulator]]\n[expect]\n'accumulator.count' = 1_000_000");
    unchanged("[broadcast]\n[[fault]]\nkind = 'relay-kill'\nblock = 9\nexecutor = 1");
    unchanged(
        "input.records = 9\nstream.windows = 99\n[[fault]]\nkind = 'driver-crash'\nwindow = \
         50\nphase = 'planned'",
    );
    assert_eq!(
        quick("input.records = 9\n[expect]\n'broadcast.ready' = '< 1ms'").0.expect.thresholds,
        []
    );
}
