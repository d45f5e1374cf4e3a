//! Lists, ranges, groups and exclusions.

use castally_scenario::data::KindUse;
use serde_json::json;

use crate::{labels, options, sweep, sweep_with};

fn values(axis: &str) -> Vec<String> {
    labels(&sweep(&format!("[sweep]\n{axis}")))
}

#[test]
fn the_last_axis_changes_fastest_and_params_are_in_base_units() {
    let sweep = sweep("[sweep]\njob.add_rate = ['max', '50k/s']\n'broadcast.size' = ['1m', 2048]");
    assert_eq!(labels(&sweep), ["max 1MiB", "max 2KiB", "50k/s 1MiB", "50k/s 2KiB"]);
    assert_eq!(
        json!(sweep.points[2].params),
        json!({ "job.add_rate": 50_000, "broadcast.size": 1_048_576 })
    );
    assert_eq!(sweep.points[3].scenario.broadcasts["broadcast"].size.0, 2048);
    assert_eq!(sweep.points[0].scenario.job.add_rate, None);
}

#[test]
fn ranges_include_both_ends_without_rounding_dust() {
    assert_eq!(
        values("'faults.task_failure' = { from = 0, to = 0.3, step = 0.1 }"),
        ["0", "0.1", "0.2", "0.3"]
    );
    assert_eq!(
        values("'cluster.executors' = { from = 1, to = 1000, factor = 10 }"),
        ["1", "10", "100", "1000"]
    );
    assert_eq!(
        values("broadcast.block_size = { from = '512k', to = '3m', factor = 2 }"),
        ["512KiB", "1MiB", "2MiB"]
    );
    assert_eq!(
        values("'cluster.latency' = { from = '0s', to = '1ms', step = '500us' }"),
        ["0s", "500us", "1ms"]
    );
    assert_eq!(values("'cluster.cores' = { from = 1, to = 3, factor = 1.2 }"), ["1", "2", "3"]);
}

#[test]
fn axes_move_together_and_exclusions_remove_points() {
    let axes = "'cluster.executors' = [2, 4]\n'broadcast.size' = ['1m', '2m', '3m']\n'input.partitions' = [8, 16]\n\
                together = [['cluster.executors', 'input.partitions']]\n";
    assert_eq!(values(axes).len(), 6);
    let exclude = "exclude = [{ 'input.partitions' = 16, broadcast.size = ['1024k', '3MiB'] }]";
    assert_eq!(
        values(&format!("{axes}{exclude}")),
        ["2 1MiB 8", "2 2MiB 8", "2 3MiB 8", "4 2MiB 16"]
    );
}

#[test]
fn named_things_and_lists_can_be_swept() {
    let sweep = sweep(
        "[broadcasts.geo]\n[[accumulator]]\nname = 'a.b'\nk = 3\n[sweep]\n'accumulator.a.b.kind' = ['count', 'top-k']\n\
         'job.steps' = [['add', 'cache']]\n'spark.conf.\"spark.x\"' = [1]\n'broadcasts.geo.lazy' = [true]",
    );
    assert_eq!(labels(&sweep), ["count add,cache 1 true", "top-k add,cache 1 true"]);
    let [count, top] = [0, 1].map(|index| &sweep.points[index].scenario);
    assert_eq!((count.accumulators[0].k, top.accumulators[0].k), (None, Some(3)));
    assert_eq!(top.spark.conf["spark.x"], "1");
    assert!(top.broadcasts["geo"].lazy && sweep.warnings.is_empty());
}

#[test]
fn a_key_draws_a_warning_only_if_it_matters_at_no_point() {
    let serializers = "[sweep]\n'broadcast.serializer' = ['json', 'rkyv']\n'broadcast.shape' = ";
    assert_eq!(
        sweep(&format!("{serializers}['bytes']")).warnings,
        ["test.toml:2: sweeping `broadcast.serializer` changes nothing; bytes are sent as they \
             are"]
    );
    let mixed = sweep(&format!("{serializers}['bytes', 'map']"));
    assert!(mixed.warnings.is_empty());
    let ignores = |index: usize| {
        mixed.points[index].scenario.ignored_keys().contains(&"broadcast.serializer".into())
    };
    assert_eq!((ignores(0), ignores(1)), (true, false));
}

#[test]
fn the_estimate_grows_with_the_work() {
    let estimate = |size| sweep(&format!("[broadcast]\nsize = '{size}'")).estimate();
    let (small, large) = (estimate("100m"), estimate("1000m"));
    assert!(large.time > small.time * 5 && large.memory.0 > small.memory.0 * 5);
    assert!(small.memory.0 > 3 * (100 << 20) && small.data_memory < small.memory);
}

/// The peaks are the summed resident memory of a release build on Linux, in MiB.
#[test]
fn the_memory_estimate_is_within_twice_the_measured_peak() {
    let mut options = options();
    let growing =
        |name: &str| KindUse { name: name.into(), takes_k: false, ..options.kinds[2].clone() };
    options.kinds.extend([growing("set"), growing("list")]);
    for (peak, records, scenario) in [
        (279, 1_000_000, "accumulator = [{ kind = 'set', of = 'session' }]"),
        (512, 1_000_000, "accumulator = [{ kind = 'list', of = 'session' }]"),
        (264, 1_000_000, "job.actions = 'collect'"),
        (153, 8_000_000, "job.steps = 'cache'"),
        (294, 4_000_000, "job.actions = 'top:5'"),
        (155, 1_000_000, "job.steps = 'shuffle'"),
        (273, 1_000_000, "broadcast.size = '10MiB'\njob.lookup = 'shuffle-join'"),
        (157, 100, "input.partitions = 100_000\naccumulator = [{}]"),
        (442, 10_000, "broadcast.size = '30MiB'"),
        (451, 10_000, "broadcast = { size = '30MiB', shape = 'floats', serializer = 'json' }"),
        (201, 10, "cluster.executors = 16\naccumulator = [{}]"),
    ] {
        let estimate = sweep_with(&format!("input.records = {records}\n{scenario}"), &options)
            .estimate()
            .memory
            .0
            >> 20;
        assert!((peak / 2..peak * 2).contains(&estimate), "{scenario}: {estimate} MiB");
    }
}
