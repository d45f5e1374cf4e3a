//! The keys that say how a scenario is measured and judged, and on what else it runs.

use std::sync::LazyLock;

use super::{
    key::{Key, Section, key},
    tables::{DAY, GIB, LINK_BITS, MOST_CORES, MOST_EXECUTORS},
};
use crate::{Expect, Measure, Plan, Spark};

pub(crate) static MEASURE: LazyLock<Section<Measure>> = LazyLock::new(|| {
    type Table = Measure;
    let keys = vec![
        key!(rounds, "Visits to each point, interleaved with the others, each on fresh processes.")
            .within(1, 10_000),
        key!(warmup, "Untimed samples at the start of each visit.").within(0, 10_000),
        key!(samples, "Timed samples in each visit.").within(1, 1_000_000),
        key!(timeout, "How long one sample may take before its point fails.").within(0.001, DAY),
    ];
    Section::new("measure", "How often each point runs.", Table::default(), keys)
});

pub(crate) static EXPECT: LazyLock<Section<Expect>> = LazyLock::new(|| {
    type Table = Expect;
    let keys = vec![
        Key::apart::<String>(
            "job",
            "`succeeds` (the default), `fails`, or `fails: TEXT` for a reason that holds the text.",
        ),
        key!(leaks, "The point must leak, and fails if it does not."),
    ];
    let doc = "What a point must show to pass. Besides these keys it takes a bound on any \
         metric's median, as in `\"broadcast.ready\" = \"< 500ms\"`, and `\"accumulator.NAME\"` \
         with `\"exact\"` (the default), a number, or `\"spark-rules\"`: wrong only as the \
         observed attempts explain.";
    Section::new("expect", doc, Table::default(), keys)
});

pub(crate) static SPARK: LazyLock<Section<Spark>> = LazyLock::new(|| {
    type Table = Spark;
    let keys = vec![
        key!(home, "The Spark installation to use, instead of the one that castally finds."),
        key!(master, "The master's URL. Without one, castally starts a private cluster."),
        key!(serializer, "Spark's serializer."),
        key!(api, "Whether the job is written on RDDs or in SQL."),
        key!(conf, "Settings for `spark-submit --conf`. Results leave out their secrets."),
    ];
    Section::new("spark", "Settings for `--backend spark`.", Table::default(), keys)
});

pub(crate) static PLAN: LazyLock<Section<Plan>> = LazyLock::new(|| {
    type Table = Plan;
    let most_bytes = 65_536.0 * GIB;
    let keys = vec![
        key!(runtime, "What to plan for. Default: `jvm` or `sql` on Spark, or else `engine`."),
        key!(executors, "The cluster sizes to answer for.").within(1, MOST_EXECUTORS),
        key!(cores, "The cores of each executor.").within(1, MOST_CORES),
        key!(executors_per_host, "Executors that share one host's link and cores.")
            .within(1, MOST_CORES),
        key!(link, "Each host's bandwidth, each way.").within(LINK_BITS.0, LINK_BITS.1),
        key!(latency, "The one-way delay between hosts.").within(0, 60),
        key!(driver_memory, "The driver's memory. On Spark, its heap.").within(1, most_bytes),
        key!(executor_memory, "Each executor's memory. On Spark, its heap.").within(1, most_bytes),
        key!(size, "The bytes of keys and values to plan for, if the table is only a sample.")
            .within(1, 1024.0 * GIB),
        key!(rows, "The rows to plan for, instead of `size`.").within(1, 1e11),
        key!(file_size, "The size on disk to plan for, in the sample's format, instead of `size`.")
            .within(1, 1024.0 * GIB),
        key!(deadline, "How soon the broadcast must be ready.").within(0.000_001, DAY),
        key!(add_latency, "The target for the 99th percentile of add-to-visible latency.")
            .within(0.000_001, DAY),
        key!(task_time, "How long a task takes, if not as long as the scenario's own.")
            .within(0.000_001, DAY),
        key!(failure_rate, "The chance that an attempt fails.").within(0, 1),
        key!(executor_loss_rate, "The chance that an attempt loses its executor.").within(0, 1),
        key!(growth, "How much the table grows each month: 0.05 is 5%.").within(0, 100),
    ];
    Section::new("plan", "The cluster that `castally plan` answers for.", Table::default(), keys)
});
