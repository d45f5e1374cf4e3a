//! The settings that a plan assumes, and those that it says to change.

use castally_results::{counted, show_percent};
use castally_scenario::{Compression, Runtime, Shape};

use super::words::{executors, size, time};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, Limit},
    case::{Encoding, Settings, spelt},
    deployment::{Deployment, MIB},
};

/// A limit that must be raised is set this far above what the table needs.
const HEADROOM: f64 = 1.25;

/// A key of the planned runtime, with its value today and the one to give it.
pub struct Setting {
    pub key: &'static str,
    pub from: String,
    pub to: String,
}

/// Every setting that the answers depend on, changed or not.
pub fn settings(answers: &Answers, plan: &BroadcastPlan) -> Vec<Setting> {
    let keys = |settings| match answers.spark {
        Some(_) => on_spark(settings),
        None => on_the_engine(settings),
    };
    let recommended = if plan.best().as_written { plan.own_settings } else { plan.best().settings };
    let pairs = keys(plan.own_settings).into_iter().zip(keys(recommended));
    let mut all = Vec::from_iter(pairs.map(|((key, from), (_, to))| Setting { key, from, to }));
    all.extend(answers.spark.iter().flat_map(|spark| limits(spark, plan)));
    all
}

fn on_the_engine(settings: Settings) -> Vec<(&'static str, String)> {
    vec![
        ("broadcast.strategy", spelt(settings.strategy)),
        ("broadcast.serializer", spelt(settings.codec.serializer)),
        ("broadcast.compression", spelt(settings.codec.compression)),
        ("broadcast.block_size", settings.block_size_text()),
    ]
}

fn on_spark(Settings { codec, block_size, .. }: Settings) -> Vec<(&'static str, String)> {
    let class = match codec.serializer {
        Encoding::Kryo => Some("org.apache.spark.serializer.KryoSerializer"),
        Encoding::Java => Some("org.apache.spark.serializer.JavaSerializer"),
        Encoding::Pickle | Encoding::Engine(_) => None,
    };
    let is_compressed = codec.compression != Compression::None;
    let compression = if is_compressed { codec.compression } else { Compression::Lz4 };
    let block_size =
        block_size.map_or("4m".into(), |bytes| format!("{}k", bytes.div_ceil(1 << 10)));
    let mut all = Vec::from_iter(class.map(|class| ("spark.serializer", class.into())));
    all.extend([
        ("spark.broadcast.compress", is_compressed.to_string()),
        ("spark.io.compression.codec", spelt(compression)),
        ("spark.broadcast.blockSize", block_size),
    ]);
    all
}

fn limits(spark: &Deployment, plan: &BroadcastPlan) -> Vec<Setting> {
    let mebibytes = |bytes: f64| format!("{}m", (bytes / MIB).ceil());
    let sized = |key, from, to| Setting { key, from: mebibytes(from), to: mebibytes(to) };
    let raised = |key, from: f64, needed: f64| {
        sized(key, from, if needed > from { needed * HEADROOM } else { from })
    };
    let (needs, memory) = (plan.largest_cluster().needs, plan.memory);
    let cores = spark.cores.to_string();
    let mut all = vec![Setting { key: "spark.executor.cores", from: cores.clone(), to: cores }];
    for usage in plan.limits.others.iter().filter_map(|&(limit, _)| plan.usage(limit)) {
        let (needed, allowed) = (usage.needed, usage.allowed);
        all.push(match usage.limit {
            Limit::DriverMemory => raised("spark.driver.memory", allowed, needed),
            // Enough that nothing spills, either.
            Limit::ExecutorMemory => {
                let stored =
                    spark.heap_that_manages(memory.decoded.executor + memory.blocks.executor);
                raised("spark.executor.memory", allowed, needed.max(stored))
            }
            Limit::DriverHost | Limit::DriverOverhead => {
                raised("spark.driver.memoryOverhead", spark.driver_overhead, needs.driver_off_heap)
            }
            Limit::ExecutorOverhead => {
                let workers = needs.python_worker * f64::from(spark.python_workers());
                let uncovered = needed - spark.python_memory.map_or(0.0, |own| own.max(workers));
                raised("spark.executor.memoryOverhead", spark.executor_overhead, uncovered)
            }
            Limit::PythonMemory | Limit::ResultSize | Limit::TableSize => {
                raised(usage.limit.name(), allowed, needed)
            }
            Limit::BroadcastTimeout => {
                let to = if usage.is_broken() { (needed * HEADROOM).ceil() } else { allowed };
                Setting { key: usage.limit.name(), from: allowed.to_string(), to: to.to_string() }
            }
            Limit::Deadline | Limit::TableRows => continue,
        });
    }
    all
}

pub fn in_words(answers: &Answers, plan: &BroadcastPlan) -> Vec<String> {
    let changed = settings(answers, plan).into_iter().filter(|it| it.from != it.to);
    let sentence = |Setting { key, from, to }| {
        let condition = match key {
            "spark.sql.maxBroadcastTableSize" => " Before Spark 4.1 it is fixed at 8g.",
            "spark.driver.memoryOverhead" => {
                " That is for cluster mode. In client mode, the driver's machine needs the memory."
            }
            _ => "",
        };
        format!("{key}: from {from} to {to}.{condition}")
    };
    changed.map(sentence).collect()
}

pub fn assumed(answers: &Answers, plan: &BroadcastPlan) -> Vec<String> {
    let target = &answers.target;
    let mut all = vec![
        format!("As written: {}.", plan.own_settings),
        format!(
            "As recommended: {}. Both have the memory below, with no limit raised.",
            if plan.best().as_written {
                "the same".into()
            } else {
                plan.best().settings.to_string()
            }
        ),
        format!(
            "The driver has {}, and each executor {} and {}. A host runs {}, on a {} link with {} \
             of latency. The deadline is {}.",
            target.driver_memory,
            target.executor_memory,
            counted(target.cores as usize, "core"),
            executors(target.executors_per_host),
            target.link,
            target.latency,
            target.deadline,
        ),
    ];
    let growth = target.growth.map(show_percent);
    all.extend(growth.map(|growth| format!("The table grows by {growth} a month from today.")));
    let Some(spark) = &answers.spark else { return all };
    let shape = answers.calibration.broadcast.as_ref().map(|costs| costs.sample.shape);
    let value = match (spark.runtime, shape) {
        (Runtime::Sql, Some(Shape::Map)) => "a text key and one text column",
        (Runtime::Sql, _) => "a text key, a text column and two numbers",
        (Runtime::Pyspark, Some(Shape::Map)) => "a dict from str to str",
        (Runtime::Pyspark, Some(Shape::Records)) => "a list of tuples",
        (_, Some(Shape::Map)) => "a HashMap from String to String",
        (_, Some(Shape::Records)) => "an array of objects",
        _ => "one flat array",
    };
    all.push(format!("The table is {value}, and rows share no objects."));
    all.push(match (spark.runtime, spark.broadcast_timeout) {
        (Runtime::Pyspark, _) => format!(
            "Each executor runs {}, each with its own copy, and has {} of \
             spark.executor.memoryOverhead. YARN and Kubernetes enforce that; a standalone \
             cluster leaves it to the host's memory.",
            counted(spark.python_workers() as usize, "Python worker"),
            size(spark.executor_overhead),
        ),
        (Runtime::Sql, Some(timeout)) => format!(
            "Adaptive execution is off, so spark.sql.broadcastTimeout ({}) applies.",
            time(timeout)
        ),
        (Runtime::Sql, None) => "spark.sql.broadcastTimeout does not apply: it is switched off, \
                                 or adaptive execution, Spark's default, waits without it."
            .into(),
        _ => "All of an executor's tasks share one copy.".into(),
    });
    all
}
