//! The words for figures, limits and bottlenecks.

use castally_results::{
    Unit, counted,
    grid::{Cell, Tone},
};
use castally_scenario::Runtime;

use crate::plan::{
    answers::{Basis, Largest, Limit, Usage},
    case::spelt,
    model::Bottleneck,
};

pub fn time(seconds: f64) -> String {
    Unit::Seconds.show(seconds)
}

pub fn size(bytes: f64) -> String {
    Unit::Bytes.show(bytes)
}

pub fn count(count: impl Into<f64>) -> String {
    Unit::Count.show(count.into())
}

pub fn executors(count: u32) -> String {
    counted(count as usize, "executor")
}

pub fn months(months: f64) -> String {
    format!("{} months", count((months * 10.0).floor() / 10.0))
}

/// As in `10, 200 and 1,000`.
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    match &Vec::from_iter(items)[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        few => few.concat(),
    }
}

pub fn binding(largest: &Largest) -> String {
    listed(largest.binding.iter().map(|limit| limit.name().into()))
}

pub fn runtime(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::Pyspark => "a broadcast variable in PySpark",
        Runtime::Jvm => "a broadcast variable in Scala or Java",
        Runtime::Sql => "a broadcast hash join in Spark SQL",
        Runtime::Engine => "a broadcast on castally's engine",
    }
}

pub fn basis(basis: Basis) -> Cell {
    let tone = if basis == Basis::Extrapolated { Tone::Caution } else { Tone::Muted };
    Cell::from(spelt(basis)).tone(tone)
}

impl Limit {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Deadline => "the deadline",
            Self::DriverMemory => "driver memory",
            Self::ExecutorMemory => "executor memory",
            Self::DriverHost => "the driver's memory with its Python process",
            Self::DriverOverhead => "spark.driver.memoryOverhead",
            Self::ExecutorOverhead => "spark.executor.memoryOverhead",
            Self::PythonMemory => "spark.executor.pyspark.memory",
            Self::ResultSize => "spark.driver.maxResultSize",
            Self::BroadcastTimeout => "spark.sql.broadcastTimeout",
            Self::TableSize => "spark.sql.maxBroadcastTableSize",
            Self::TableRows => "Spark's limit on a join's rows",
        }
    }

    pub(super) fn show(self, amount: f64) -> String {
        match self {
            Self::Deadline | Self::BroadcastTimeout => time(amount),
            Self::TableRows => format!("{} rows", count(amount.floor())),
            _ => size(amount),
        }
    }
}

impl Usage {
    /// As in `driver memory (it needs 9 GiB, and 6.4 GiB is usable)`.
    pub(super) fn in_words(&self) -> String {
        let is_memory = matches!(self.limit, Limit::DriverMemory | Limit::ExecutorMemory);
        let [needed, allowed] = [self.needed, self.allowed].map(|it| self.limit.show(it));
        let verb = if is_memory { "usable" } else { "allowed" };
        format!("{} (it needs {needed}, with {allowed} {verb})", self.limit.name())
    }
}

/// `met`, or the limit that is broken by the most.
pub fn target(broken: &[Usage]) -> Cell {
    match broken.first() {
        None => Cell::from("met").tone(Tone::Good),
        Some(usage) => Cell::from(format!("stopped by {}", usage.limit.name())).tone(Tone::Bad),
    }
}

impl Bottleneck {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Encoding => "encoding on the driver",
            Self::Link => "each host's link",
            Self::DriverLink => "the driver's link",
            Self::Decoding => "decoding on each executor",
            Self::Coordination => "coordination",
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::Encoding | Self::Decoding => {
                "which runs on one core: faster links would gain little"
            }
            Self::Link => "so faster links or fewer bytes would gain the most",
            Self::DriverLink => "which must send several copies",
            Self::Coordination => {
                "that is round trips, relays and a task on each executor, more than bytes"
            }
        }
    }
}
