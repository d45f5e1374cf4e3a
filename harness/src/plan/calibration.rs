//! All that real runs told of costs, and the file that keeps it.

use std::{fs, path::Path};

use castally_results::Machine;
use castally_scenario::{Runtime, Shape, SparkApi, Strategy};
use serde::{Deserialize, Serialize};

use super::{
    case::{Case, Codec},
    layout::RowLayout,
};

/// Format 1 lacks `python` and `layout`, and is read as it is.
pub const FORMAT: u32 = 2;

/// Each is four times the one before, and a block four times the last counts as large.
pub const SMALL_BLOCKS: [u64; 4] = [16 << 10, 64 << 10, 256 << 10, 1 << 20];

/// No cost in seconds or bytes comes near this, and below it no arithmetic overflows.
const LARGEST_FIGURE: f64 = 1e15;

/// Times are seconds of one core, and "per byte" means of keys and values, unless said otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub format: u32,
    /// Of castally.
    pub version: String,
    pub machine: Machine,
    /// Whether the engine ran unoptimised, which makes every cost several times too high.
    pub debug_build: bool,
    /// `None` for the engine.
    pub spark: Option<SparkApi>,
    pub broadcast: Option<BroadcastCosts>,
    pub job: JobCosts,
    /// Real runs from which no cost was taken.
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BroadcastCosts {
    pub sample: SampleFacts,
    pub transport: Transport,
    /// What a process holds beside the table and its blocks.
    pub idle: Memory,
    /// What it grows by with each further process that they talk to.
    pub memory_per_peer: Memory,
    /// What an executor grows by, besides, with each peer that sends it pooled blocks.
    pub memory_per_sender: f64,
    /// What decoding a byte costs more where executors take turns on a core, and share its caches.
    pub crowded_per_byte: f64,
    pub codecs: Vec<CodecCosts>,
    /// Only for PySpark.
    pub python: Option<PythonCosts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PythonCosts {
    pub version: (u32, u32),
    /// The bytes of a row's objects, without the dict or list that holds them.
    pub objects_per_row: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleFacts {
    /// The name of the user's file, if the table was not generated.
    pub file: Option<String>,
    pub shape: Shape,
    /// How much of the table the costs were measured on.
    pub bytes: u64,
    pub bytes_per_row: f64,
    /// Only for Spark, and of the user's own rows, where the sample repeats them.
    pub layout: Option<RowLayout>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transport {
    /// For each byte on the wire.
    pub send_per_byte: f64,
    pub receive_per_byte: f64,
    /// On each side, under `torrent`, where a block wakes each process several times.
    pub per_block: f64,
    /// On each side, where blocks are asked for in batches and follow each other.
    pub per_streamed_block: f64,
    /// What software adds to the latency of each message.
    pub message_delay: f64,
    /// What even an empty broadcast takes, beyond its messages.
    pub per_broadcast: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodecCosts {
    #[serde(flatten)]
    pub codec: Codec,
    /// In large blocks.
    pub wire_per_byte: f64,
    /// The engine compresses each block alone, so small ones shrink less. This is how many times
    /// more goes on the wire, at each of [`SMALL_BLOCKS`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub small_blocks: Option<[f64; SMALL_BLOCKS.len()]>,
    pub encode_per_byte: f64,
    /// The part that can overlap the transfer.
    pub decode_per_byte: f64,
    /// The part that waits for the last block.
    pub finish_per_byte: f64,
    /// What a SQL join first collects to the driver.
    pub collected_per_byte: f64,
    /// On the engine: the value and its blocks, but for the buckets of a map.
    pub memory_per_byte: Memory,
    /// What does not grow with the table: buffers, and huge pages that are partly used.
    pub memory_fixed: Memory,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub driver: f64,
    pub executor: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobCosts {
    /// The cluster that ran the jobs.
    pub executors: u32,
    /// One task of the scenario's job.
    pub task_time: f64,
    /// Until a new executor joins.
    pub executor_start: f64,
    /// On the driver, to launch a task and take in its result.
    pub driver_per_task: f64,
    /// `None` without accumulators.
    pub merging: Option<Merging>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Merging {
    /// The bytes that a task of the scenario's job exchanges with the driver.
    pub state: f64,
    /// On the driver, for each byte of a delta.
    pub merge_per_byte: f64,
    /// The target that the probes searched for.
    pub add_latency: f64,
    pub probes: Vec<Probe>,
}

/// A paced run of the scenario's job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// Records a second.
    pub rate: f64,
    pub batch_interval: f64,
    pub latency_p99: f64,
    pub sustained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub case: Case,
    pub ready: f64,
    /// `None` on Spark, where resident memory follows the heap and not what is in it.
    pub peak_memory: Option<Memory>,
}

impl Transport {
    pub fn per_block_by(&self, strategy: Strategy) -> f64 {
        if strategy == Strategy::Torrent { self.per_block } else { self.per_streamed_block }
    }
}

impl Probe {
    pub fn holds(&self, latency: f64) -> bool {
        self.sustained && self.latency_p99 <= latency
    }
}

impl CodecCosts {
    /// Between the block sizes that were measured, it follows a straight line in their logarithm.
    pub fn wire_per_byte_in(&self, block_size: u64) -> f64 {
        let factor = |step: f64| {
            let measured =
                self.small_blocks.and_then(|factors| factors.get(step as usize).copied());
            measured.unwrap_or(1.0).max(1.0)
        };
        let step = (block_size as f64 / SMALL_BLOCKS[0] as f64).log(4.0).max(0.0);
        self.wire_per_byte * (factor(step) + step.fract() * (factor(step + 1.0) - factor(step)))
    }
}

impl BroadcastCosts {
    pub fn of(&self, codec: Codec) -> Option<&CodecCosts> {
        self.codecs.iter().find(|costs| costs.codec == codec)
    }
}

impl Calibration {
    /// What it was measured for.
    pub fn runtime(&self) -> Runtime {
        match self.spark {
            None => Runtime::Engine,
            Some(SparkApi::Sql) => Runtime::Sql,
            Some(_) if self.broadcast.as_ref().is_some_and(|it| it.python.is_some()) => {
                Runtime::Pyspark
            }
            Some(SparkApi::Rdd) => Runtime::Jvm,
        }
    }

    /// An error names the file and what is wrong with it.
    pub fn read(path: &Path) -> Result<Self, String> {
        let name = path.display();
        let text =
            fs::read_to_string(path).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        Self::parse(text.trim_start_matches('\u{feff}')).map_err(|why| format!("{name} {why}"))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let damaged = |cause: String| format!("is damaged, or is not a calibration: {cause}");
        let tree: serde_json::Value =
            serde_json::from_str(text).map_err(|cause| damaged(cause.to_string()))?;
        match tree["format"].as_u64() {
            Some(format) if format > FORMAT.into() => Err(format!(
                "is in format {format}, newer than the calibration format {FORMAT} that this \
                 release reads: upgrade castally"
            )),
            Some(1..) => {
                let read: Self =
                    serde_json::from_str(text).map_err(|cause| damaged(cause.to_string()))?;
                let flaw = out_of_range("", &tree).or_else(|| read.flaw());
                flaw.map_or(Ok(read), |flaw| Err(damaged(flaw)))
            }
            _ => Err(damaged("it has no `format` that exists".into())),
        }
    }

    /// What the model could not work with.
    fn flaw(&self) -> Option<String> {
        let broadcast = self.broadcast.as_ref();
        let is_empty = |it: &BroadcastCosts| {
            it.codecs.is_empty()
                || it.sample.bytes_per_row == 0.0
                || it.sample.layout.is_some_and(|layout| layout.raw == 0.0)
                || it.codecs.iter().any(|costs| costs.wire_per_byte == 0.0)
        };
        let is_unknown = |Check { case, ready, .. }: &Check| {
            let site = case.site;
            let counts = [site.executors, site.cores, site.executors_per_host];
            broadcast.and_then(|it| it.of(case.settings.codec)).is_none()
                || counts
                    .into_iter()
                    .chain(site.shared_cores)
                    .any(|it| !(1..=100_000).contains(&it))
                || case.settings.block_size == Some(0)
                || *ready == 0.0
        };
        if broadcast.is_some_and(is_empty) {
            return Some("its `broadcast` has no rows or no codec".into());
        }
        let index = self.checks.iter().position(is_unknown)?;
        Some(format!("its check {} cannot have run", index + 1))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has no map with other keys than text") + "\n"
    }
}

fn out_of_range(key: &str, value: &serde_json::Value) -> Option<String> {
    use serde_json::Value::{Array, Number, Object};
    match value {
        Object(fields) => fields.iter().find_map(|(key, value)| out_of_range(key, value)),
        Array(items) => items.iter().find_map(|item| out_of_range(key, item)),
        Number(number) => {
            let is_sane = number.as_f64().is_some_and(|it| (0.0..LARGEST_FIGURE).contains(&it));
            (!is_sane).then(|| format!("`{key}` cannot be {number}"))
        }
        _ => None,
    }
}
