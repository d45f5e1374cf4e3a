//! What of a scenario Spark cannot do, and what makes no difference to it.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use castally_scenario::{
    BlockSize, Broadcast, FaultKind, LookupBy, MAIN_TABLE, Scenario, Shape, SparkApi, Step,
    Strategy,
};

use super::setup::Setup;
use crate::backend::Support;

/// The JIT compiler needs two passes over the hot loops.
const WARMUP: u32 = 2;

const KINDS: [&str; 12] = [
    "count",
    "sum",
    "float-sum",
    "list",
    "set",
    "count-by-key",
    "sum-by-key",
    "top-k",
    "min",
    "max",
    "stats",
    "histogram",
];

const FAULTS: [FaultKind; 8] = [
    FaultKind::TaskFailure,
    FaultKind::TaskFailureBefore,
    FaultKind::TaskFailureAfter,
    FaultKind::TaskPanic,
    FaultKind::Straggler,
    FaultKind::ExecutorKill,
    FaultKind::CacheEviction,
    FaultKind::ShuffleLoss,
];

/// Settings that `spark.conf` may not make, each with the key to use.
const RESERVED: [(&str, &str); 4] = [
    ("spark.master", "spark.master"),
    ("spark.executor.instances", "cluster.executors"),
    ("spark.cores.max", "cluster.executors"),
    ("spark.executor.cores", "cluster.cores"),
];

pub fn of(scenario: &Scenario) -> Support {
    // A hash, since the setup holds secrets.
    let mut setup = DefaultHasher::new();
    format!("{:?}", Setup::of(scenario)).hash(&mut setup);
    let tables = scenario.broadcasts.iter().flat_map(|(name, table)| {
        unsupported_table(scenario, table).into_iter().map(|why| format!("{}: {why}", key(name)))
    });
    Support {
        unsupported: [unsupported_cluster(scenario), unsupported_job(scenario), tables.collect()]
            .concat(),
        ignored_keys: scenario.with_shared_keys(ignored_keys(scenario)),
        shared_setup: format!("{:016x}", setup.finish()),
        simulated: false,
        spark_semantics: true,
        min_warmup: WARMUP,
    }
}

/// The reasons whose conditions hold.
fn those<const N: usize>(reasons: [(bool, &str); N]) -> Vec<String> {
    reasons.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason.into()).collect()
}

fn key(table: &str) -> String {
    if table == MAIN_TABLE { table.into() } else { format!("broadcasts.{table}") }
}

fn unsupported_cluster(scenario: &Scenario) -> Vec<String> {
    let Scenario { cluster, spark, .. } = scenario;
    let master = spark.master.as_deref();
    let mut reasons = those([
        (cluster.latency.is_some(), "Only `sim` has cluster.latency."),
        (
            cluster.link.is_some() && master.is_some(),
            "cluster.link shapes only the private cluster: leave out spark.master or the link.",
        ),
        (
            master.is_some_and(|master| master == "local" || master.starts_with("local[")),
            "A `local` master has no executors: leave out spark.master for a private cluster.",
        ),
        (
            spark.conf.get("spark.submit.deployMode").is_some_and(|mode| mode != "client"),
            "The driver must run beside castally, in the deploy mode `client`.",
        ),
    ]);
    let missing = scenario.missing_secrets().into_iter();
    reasons.extend(missing.map(|it| format!("A secret was left out of this scenario: add {it}")));
    for (setting, key) in RESERVED.iter().filter(|(setting, _)| spark.conf.contains_key(*setting)) {
        reasons.push(format!("Set the scenario's {key} instead of \"{setting}\" in spark.conf."));
    }
    reasons
}

fn unsupported_job(scenario: &Scenario) -> Vec<String> {
    let codecs: BTreeSet<_> = scenario.broadcasts.values().map(|table| table.compression).collect();
    let mut reasons = those([
        (
            scenario.job.steps.iter().any(|step| matches!(step, Step::Call { .. })),
            "A `call` step is a Rust function, which Spark cannot run.",
        ),
        (codecs.len() > 1, "Spark compresses all the broadcasts of an application alike."),
        (
            scenario.spark.api == SparkApi::Sql && scenario.job.lookup != LookupBy::Broadcast,
            "spark.api = \"sql\" is a broadcast hash join: it needs job.lookup = \"broadcast\".",
        ),
    ]);
    let kinds: BTreeSet<_> = scenario.accumulators.iter().map(|one| one.kind.as_str()).collect();
    let unknown = kinds.into_iter().filter(|kind| !KINDS.contains(kind));
    reasons.extend(unknown.map(|kind| format!("The kind `{kind}` has no counterpart on Spark.")));

    let plan = &scenario.faults;
    let possible = plan.chances.iter().filter(|(_, chance)| **chance > 0.0).map(|(kind, _)| *kind);
    let faults: BTreeSet<_> = possible.chain(plan.script.iter().map(|fault| fault.kind)).collect();
    reasons.extend(faults.into_iter().filter(|kind| !FAULTS.contains(kind)).map(
        |kind| match kind {
            FaultKind::DriverCrash => {
                "On Spark, windows have no durable store, so there is no `driver-crash`.".into()
            }
            _ => format!("The fault `{kind}` cannot be injected into Spark."),
        },
    ));
    reasons
}

fn unsupported_table(scenario: &Scenario, table: &Broadcast) -> Vec<String> {
    let (sql, lookup) = (scenario.spark.api == SparkApi::Sql, scenario.job.lookup);
    let keyless = matches!(table.shape, Shape::Floats | Shape::Bytes);
    let fits = |bytes: u64| bytes.is_multiple_of(1024) && bytes < 1 << 31;
    those([
        (
            table.strategy == Strategy::Direct && lookup == LookupBy::Broadcast,
            "Spark has no strategy `direct`: its executors always fetch from each other.",
        ),
        (
            matches!(table.block_size, BlockSize::Fixed(size) if !fits(size.0)),
            "Spark's block size is a whole number of KiB, under 2GiB.",
        ),
        (keyless && (sql || lookup == LookupBy::ShuffleJoin), "a join needs a table with keys."),
        (
            sql && (table.shards > 1 || table.keep_old || table.strategy == Strategy::PerTask),
            "a join in SQL makes its own broadcast, without shards, keep_old or `per-task`.",
        ),
    ])
}

fn ignored_keys(scenario: &Scenario) -> Vec<String> {
    let set = |prefix: &str| scenario.spark.conf.keys().any(|key| key.starts_with(prefix));
    let exactly = |key: &str| scenario.spark.conf.contains_key(key);
    let mut keys = those([
        (true, "job.counting"),
        (true, "job.accumulator_limit"),
        (true, "cluster.executor_timeout"),
        (exactly("spark.task.maxFailures"), "job.max_attempts"),
        (set("spark.speculation"), "job.speculate_after"),
        (exactly("spark.serializer"), "spark.serializer"),
    ]);
    for (name, table) in &scenario.broadcasts {
        let captured = table.strategy == Strategy::PerTask;
        let of_table = those([
            (true, "serializer"),
            // The default strategy is ours. Spark runs its own, which must not bear that name.
            (table.strategy == Strategy::Pipeline, "strategy"),
            (captured || exactly("spark.broadcast.blockSize"), "block_size"),
            (
                exactly("spark.broadcast.compress") || exactly("spark.io.compression.codec"),
                "compression",
            ),
        ]);
        keys.extend(of_table.into_iter().map(|field| format!("{}.{field}", key(name))));
    }
    keys
}
