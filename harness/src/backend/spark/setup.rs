//! What of a scenario is fixed when a Spark application starts, and the settings that it becomes.

use std::{collections::BTreeMap, fs, path::PathBuf};

use castally_scenario::{
    Broadcast, Compression, LinkRate, Scenario, Shape, Span, Spark, SparkApi, SparkSerializer,
};

/// Points with equal setups share an application.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub spark: Spark,
    pub executors: u32,
    pub link: Option<LinkRate>,
    cores: u32,
    compression: Compression,
    max_attempts: u32,
    speculate_after: Option<Span>,
    heap_gib: u64,
}

impl Setup {
    pub fn of(scenario: &Scenario) -> Self {
        let table = scenario.broadcasts.values().next();
        Self {
            // One application serves both interfaces.
            spark: Spark { api: SparkApi::default(), ..scenario.spark.clone() },
            executors: scenario.cluster.executors,
            link: scenario.cluster.link,
            cores: scenario.cluster.cores,
            compression: table.map(|table| table.compression).unwrap_or_default(),
            max_attempts: scenario.job.max_attempts,
            speculate_after: scenario.job.speculate_after,
            heap_gib: heap_gib(scenario),
        }
    }

    /// Ours, then the scenario's `spark.conf` over them.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let Self { executors, cores, heap_gib, .. } = self;
        let mut settings = BTreeMap::new();
        let mut set = |key: &str, value: &dyn ToString| {
            settings.insert(format!("spark.{key}"), value.to_string());
        };
        set("app.name", &"castally");
        set("submit.deployMode", &"client");
        set("ui.enabled", &false);
        set("dynamicAllocation.enabled", &false);
        set("executor.instances", executors);
        set("executor.cores", cores);
        set("cores.max", &(executors * cores));
        set("task.maxFailures", &self.max_attempts);
        // The trace of attempts must drop no event.
        set("scheduler.listenerbus.eventqueue.shared.capacity", &10_000_000);
        // An adaptive plan hides its broadcast, and an isolated session reloads the job's classes.
        set("sql.adaptive.enabled", &false);
        set("sql.artifact.isolation.enabled", &false);

        set("broadcast.compress", &(self.compression != Compression::None));
        match self.compression {
            Compression::None => {}
            Compression::Lz4 => set("io.compression.codec", &"lz4"),
            Compression::Zstd => set("io.compression.codec", &"zstd"),
        }
        match self.spark.serializer {
            SparkSerializer::Java => {
                set("serializer", &"org.apache.spark.serializer.JavaSerializer")
            }
            SparkSerializer::Kryo => {
                set("serializer", &"org.apache.spark.serializer.KryoSerializer");
                set("kryo.referenceTracking", &false);
                set("kryoserializer.buffer.max", &"1g");
            }
        }
        set("speculation", &self.speculate_after.is_some());
        if let Some(after) = self.speculate_after {
            // By the time that a task has run, and not by how the others did.
            set("speculation.minTaskRuntime", &format!("{}ms", after.0.as_millis().max(1)));
            set("speculation.multiplier", &0);
            set("speculation.quantile", &0);
            set("speculation.efficiency.enabled", &false);
        }
        match &self.spark.master {
            Some(master) => set("master", master),
            None => {
                // A worker's memory is only a ceiling on what its executor may ask for.
                set("master", &format!("local-cluster[{executors},{cores},16777216]"));
                set("executor.memory", &format!("{heap_gib}g"));
                set("driver.memory", &format!("{}g", 2 * heap_gib));
                // On one machine a refused connection means a dead executor, not a slow network.
                set("shuffle.io.maxRetries", &0);
                set("standalone.executorRemoveDelayOnDisconnection", &"500ms");
            }
        }
        settings.extend(self.spark.conf.clone());
        settings
    }

    pub fn public_settings(&self) -> BTreeMap<String, String> {
        Self { spark: self.spark.without_secrets(), ..self.clone() }.settings()
    }
}

/// An executor's heap, in steps so coarse that most of a sweep shares one.
fn heap_gib(scenario: &Scenario) -> u64 {
    let length = |path: &PathBuf| fs::metadata(path).map_or(0, |file| file.len());
    let table = |table: &Broadcast| {
        // The bytes of an entry, and how many times that it takes as objects and blocks.
        let (entry, growth) = match table.shape {
            Shape::Map | Shape::Records => (48, 8),
            Shape::Floats => (8, 4),
            Shape::Bytes => (1, 4),
        };
        let generated = table.entries.map_or(table.size.0, |count| count.saturating_mul(entry));
        table.file.as_ref().map_or(generated, length).saturating_mul(growth)
    };
    let input = &scenario.input;
    // While it is shipped, the input is held as pieces, as a file's bytes and as columns.
    let rows =
        input.file.as_ref().map_or(input.records.saturating_mul(48), length).saturating_mul(3);
    let bytes = scenario.broadcasts.values().map(table).fold(rows, u64::saturating_add);
    bytes.div_ceil(1 << 30).next_power_of_two().max(2)
}
