//! The keys that describe the work: cluster, input, tables, job and accumulators.

use std::sync::LazyLock;

use super::{
    job::Branches,
    key::{Key, Section, key},
};
use crate::{Accumulator, Broadcast, Cluster, Input, Job, Scenario, Stream};

pub(super) const GIB: f64 = (1u64 << 30) as f64;
pub(super) const DAY: f64 = 86_400.0;
pub(super) const MOST_EXECUTORS: u32 = 100_000;
pub(super) const MOST_CORES: u32 = 1_024;
pub(super) const LINK_BITS: (f64, f64) = (1e3, 1e13);

pub(crate) static TOP: LazyLock<Section<Scenario>> = LazyLock::new(|| {
    type Table = Scenario;
    let keys = vec![
        key!(name, "Names the scenario in results and history. Default: the file's name.")
            .derived(),
        key!(description, "What the scenario shows, for reports and `castally list`."),
        key!(seed, "Decides the generated data and which faults fire by chance."),
        Key::<Table>::new(
            "backend",
            "Where it runs unless `--backend` says otherwise. Default: `spark` with an `[app]`, \
             `sim` for `castally chaos`, and otherwise `local`.",
            |table| table.backend,
            |table, backend| table.backend = Some(backend),
        ),
        Key::apart::<String>(
            "extends",
            "A file or a built-in scenario whose keys this one starts from.",
        ),
        key!(
            replays,
            "Written by `castally chaos`: the symptom that this scenario should show. `run` says \
             whether it reproduced."
        ),
    ];
    Section::new("", "These keys come before any table.", Table::default(), keys)
});

pub(crate) static CLUSTER: LazyLock<Section<Cluster>> = LazyLock::new(|| {
    type Table = Cluster;
    let keys = vec![
        key!(executors, "How many executors run tasks.").within(1, MOST_EXECUTORS),
        key!(cores, "How many tasks each executor runs at once.").within(1, MOST_CORES),
        key!(link, "Each host's bandwidth, each way.").within(LINK_BITS.0, LINK_BITS.1),
        key!(latency, "The one-way delay between hosts. Only `sim` has it.").within(0, 60),
        key!(executor_timeout, "How long an executor may be silent before it is declared dead.")
            .within(0.001, DAY),
    ];
    Section::new("cluster", "The executors and the network between them.", Table::default(), keys)
});

pub(crate) static INPUT: LazyLock<Section<Input>> = LazyLock::new(|| {
    type Table = Input;
    let keys = vec![
        key!(
            records,
            "Rows of the generated access log. Default: 1,000,000, or 10,000 in a \
             scenario that has a broadcast table and no accumulator, `[job]` or `[stream]`."
        )
        .within(0, u32::MAX)
        .derived(),
        key!(file, "Your own rows instead: CSV, TSV, JSON Lines, or a Parquet file or folder."),
        key!(escape, "How a CSV `file` writes a double quote inside a quoted value."),
        key!(key, "The column, or columns, that shuffles use, and lookups by default."),
        key!(partitions, "How many tasks each stage has.").within(1, 1_000_000),
        key!(malformed, "Whether a bad row is an error, or reaches the job to be counted."),
        key!(columns, "Further columns to load as text, for `call:NAME` steps."),
    ];
    Section::new("input", "The records that the job reads.", Table::default(), keys)
});

pub(crate) static BROADCAST: LazyLock<Section<Broadcast>> = LazyLock::new(|| {
    type Table = Broadcast;
    let keys = vec![
        key!(size, "Bytes of generated keys and values, before encoding.").within(0, 64.0 * GIB),
        key!(entries, "Generate exactly this many entries instead.").within(1, 1e9),
        key!(file, "Your own table instead, in any format that `input.file` takes."),
        key!(escape, "As `input.escape`, for this table's files."),
        key!(key, "The column, or columns, of `file` that hold the keys. Default: `lookup_by`."),
        key!(lookup_by, "The column, or columns, of the input to look up. Default: `input.key`."),
        key!(shape, "What the value is: a hash map, a sorted list of records, or a flat array."),
        key!(serializer, "How the value becomes bytes."),
        key!(
            block_size,
            "The unit of verification and relay. `auto` follows from the size and the executors."
        )
        .within(1, GIB),
        key!(compression, "How each block is compressed."),
        key!(strategy, "How blocks reach the executors."),
        key!(lazy, "Fetch on first use instead of at once."),
        key!(
            shards,
            "Cut a map into this many broadcasts, each fetched only when a record needs it."
        )
        .within(1, 4_096),
        key!(reload_every, "In a stream, broadcast the next version every so many windows.")
            .within(1, 1_000_000),
        key!(reload_files, "The versions after `file`, used in a cycle."),
        key!(keep_old, "Never release old versions: the broadcast-in-a-loop leak."),
    ];
    let doc = "A table to broadcast. Further ones are `[broadcasts.NAME]`, with the same keys.";
    Section::new("broadcast", doc, Table::default(), keys)
});

pub(crate) static JOB: LazyLock<Section<Job>> = LazyLock::new(|| {
    type Table = Job;
    let keys = vec![
        Key::apart::<Vec<String>>(
            "steps",
            "In order: `lookup`, `lookup:TABLE`, `add`, `add:NAME`, `filter:CONDITION`, \
             `filter+add:CONDITION`, `cache`, `shuffle`, `call:NAME`. Default: a lookup in each \
             table, then `add` if there is an accumulator, and no `foreach` or branch.",
        ),
        Key::apart::<Vec<String>>(
            "actions",
            "Each runs on the same lineage: `count`, `collect`, `foreach`, `take:N`, `top:K`. \
             Default: `count`, or none if there are branches.",
        ),
        Key::apart::<Branches>(
            "branch",
            "Each `[[job.branch]]` goes on from the end of `steps`, with `steps` and `actions` of \
             its own.",
        ),
        key!(counting, "Which deltas the driver merges."),
        key!(lookup, "How `lookup` steps find their table."),
        key!(
            add_rate,
            "Records a second over the whole cluster, open loop. `max` turns pacing off."
        )
        .within(1, 1e10),
        key!(duration, "How long records fall due in a paced job.").within(0.001, DAY),
        key!(batch_interval, "How often a paced job cuts the records that are due into tasks.")
            .within(0.0001, DAY),
        key!(max_attempts, "How often a task may fail before the job does.").within(1, 1_000),
        key!(speculate_after, "Launch a second attempt of a task that has run this long.")
            .within(0.0001, DAY),
        key!(accumulator_limit, "The most memory that one accumulator may hold.")
            .within(1, 1024.0 * GIB),
    ];
    Section::new("job", "What happens to the records.", Table::default(), keys)
});

pub(crate) static STREAM: LazyLock<Section<Stream>> = LazyLock::new(|| {
    type Table = Stream;
    let keys = vec![key!(windows, "How many windows the input is cut into.").within(1, 1_000_000)];
    let doc = "Micro-batches: the job runs once for each window, and accumulators are read, \
         stored and reset.";
    Section::new("stream", doc, Table::default(), keys)
});

pub(crate) static ACCUMULATOR: LazyLock<Section<Accumulator>> = LazyLock::new(|| {
    type Table = Accumulator;
    let keys = vec![
        key!(name, "Names it in steps, `[expect]`, `--set` and results. Default: its kind.")
            .derived(),
        key!(kind, "What it keeps: `count`, `sum`, `count-by-key` or another kind."),
        key!(when, "Which records add to it."),
        key!(
            of,
            "The column to add, which may be `TABLE.COLUMN` of the row that a lookup found; after \
             a shuffle, the key or `count`. Default: `input.key` for a \
             kind that reads text, and `bytes` of the generated log for one that reads numbers."
        ),
        key!(by, "The column whose cells are the keys of a `sum-by-key`. Default: `input.key`."),
        key!(k, "How many items `top-k` and `heavy-hitters` keep.").within(1, 1_000_000),
        key!(bounds, "The upper bounds of a `histogram`'s buckets, ascending."),
    ];
    Section::new(
        "accumulator",
        "One accumulator. Repeat the table for each.",
        Table::default(),
        keys,
    )
});
