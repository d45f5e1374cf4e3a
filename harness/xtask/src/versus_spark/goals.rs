//! The rows of the comparison, and the goal of each.

pub const READY: &str = "broadcast.ready";
const ADDS: &str = "accumulator.adds_per_second";

/// Swept keys with their labels. A backend to which a key means nothing matches any label.
pub type Labels = &'static [(&'static str, &'static str)];

const MILLION: (&str, &str) = ("broadcast.entries", "1000000");
const BINCODE: (&str, &str) = ("broadcast.serializer", "bincode");

/// The work, its scenario, its points, the metric, and how many times better the engine should be.
#[rustfmt::skip]
pub const AGAINST_SPARK: &[(&str, &str, Labels, &str, f64)] = &[
    ("Map of 1M strings, bincode", "map", &[MILLION, BINCODE], READY, 7.0),
    ("The same, postcard", "map", &[MILLION, ("broadcast.serializer", "postcard")], READY, 7.0),
    ("The same, JSON", "map", &[MILLION, ("broadcast.serializer", "json")], READY, 5.0),
    ("The same, rkyv", "map", &[MILLION, ("broadcast.serializer", "rkyv")], READY, 8.0),
    ("Map of 100k strings, bincode", "map", &[("broadcast.entries", "100000"), BINCODE], READY, 15.0),
    ("200 MiB of random bytes", "bytes", &[], READY, 12.0),
    ("48 MiB to 8 executors on 200 Mbit links", "links", &[], READY, 3.0),
    ("Counter adds", "counters", &[], ADDS, 1.0),
    ("Adds over 100k IP addresses", "keys", &[("accumulator.counts.of", "ip")], ADDS, 3.5),
    ("Adds over 100k keys of 40 bytes", "keys", &[("accumulator.counts.of", "session")], ADDS, 2.0),
    ("Tiny tasks", "tasks", &[], "job.tasks_per_second", 40.0),
    ("Cluster start", "tasks", &[], "cluster.start", 200.0),
    ("Executor peak memory, map of 1M", "map", &[MILLION, BINCODE], "executor.peak_memory", 3.0),
];

pub const WHOLE_SWEEP: f64 = 10.0;

/// The work, its name in the benchmark, its floor, and how many times that it may take.
#[rustfmt::skip]
pub const AGAINST_FLOORS: &[(&str, &str, &str, Option<f64>)] = &[
    ("Map of 1M strings, bincode", "map of 1000000, Bincode", "One serde encode and one decode", Some(0.9)),
    ("The same, postcard", "map of 1000000, Postcard", "The same", Some(0.9)),
    ("The same, JSON", "map of 1000000, Json", "The same", None),
    ("Map of 100k strings, bincode", "map of 100000, Bincode", "The same", None),
    ("200 MiB of random bytes", "200 MiB of bytes", "Two TCP copies into mapped buffers", Some(2.0)),
    ("200M counter adds", "200M counter adds", "The bare loops on two threads", Some(1.0 / 0.9)),
    ("Executor peak memory, map of 1M", "map of 1000000, executor memory", "The decoded value and the blocks", Some(1.2)),
];

/// The seconds that one copy takes on a link of `scenarios/versus/links.toml`.
pub const ONE_COPY: f64 = (48 << 20) as f64 * 8.0 / 200e6;

/// The work, its scenario, and how many times [`ONE_COPY`] it may take.
pub const ON_LINKS: &[(&str, &str, f64)] = &[
    ("48 MiB to 8 executors on 200 Mbit links", "links", 1.2),
    ("The same to 32 executors", "links-32", 1.3),
    ("The same to 8, with a relay killed half-way", "links-relay-kill", 1.6),
];
