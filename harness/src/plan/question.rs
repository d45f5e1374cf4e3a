//! What a plan is about: one scenario, and one of its tables.

use castally_scenario::{
    BlockSize, Broadcast, MAIN_TABLE, Runtime, Scenario, Shape, SparkApi, Strategy, Sweep,
};

use super::case::{Codec, Encoding, Settings};

/// The default of `spark.broadcast.blockSize`.
const SPARK_BLOCK_BYTES: u64 = 4 << 20;

pub struct Question {
    pub scenario: Scenario,
    /// The name of the table to plan for, if the scenario has any.
    pub table: Option<String>,
    /// What of the scenario the plan passes over, a sentence each.
    pub remarks: Vec<String>,
}

impl Question {
    /// Takes the sweep's point with the most data, and `table` or else the main or the first.
    pub fn of(sweep: &Sweep, table: Option<&str>) -> Result<Self, String> {
        let points = sweep.points.iter().rev();
        let point = points.max_by_key(|point| point.scenario.estimate().data_memory);
        let mut scenario = point.map_or(&sweep.base, |point| &point.scenario).clone();
        if let Some(runtime) = scenario.plan.runtime {
            scenario.spark.api =
                if runtime == Runtime::Sql { SparkApi::Sql } else { SparkApi::Rdd };
        }
        let names: Vec<&str> = scenario.broadcasts.keys().map(String::as_str).collect();
        let table = match table {
            Some(name) if !names.contains(&name) => {
                let known = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(format!("{} has no table `{name}`; it has {known}", sweep.source));
            }
            Some(name) => Some(name),
            None => names.iter().find(|&&name| name == MAIN_TABLE).or(names.first()).copied(),
        };
        if let Some(mistake) = mistake(&scenario, table.map(|name| &scenario.broadcasts[name])) {
            return Err(format!("{} {mistake}", sweep.source));
        }

        let mut remarks = Vec::new();
        if let Some(point) = point.filter(|_| sweep.points.len() > 1) {
            remarks.push(format!(
                "The sweep's other points. This plan is for {}; --only chooses another.",
                point.describe(&sweep.axes)
            ));
        }
        if let Some(name) = table {
            if names.len() > 1 {
                remarks.push(format!(
                    "The time and memory of every table but `{name}`; --table chooses another."
                ));
            }
            let Broadcast { lazy, shards, reload_every, .. } = scenario.broadcasts[name];
            if lazy || shards > 1 {
                remarks
                    .push("Lazy fetching and shards: every executor gets the whole table.".into());
            }
            if reload_every.is_some() {
                remarks.push("Reloads, during which two versions are in memory.".into());
            }
        }
        Ok(Self { table: table.map(Into::into), scenario, remarks })
    }

    pub fn broadcast(&self) -> Option<&Broadcast> {
        self.scenario.broadcasts.get(self.table.as_ref()?)
    }

    /// The table's settings as the scenario has them.
    pub(super) fn written(&self, on_spark: bool) -> Settings {
        let table = self.broadcast().cloned().unwrap_or_default();
        settings_of(&self.scenario, &table, on_spark)
    }
}

fn mistake(scenario: &Scenario, table: Option<&Broadcast>) -> Option<String> {
    let plan = &scenario.plan;
    let sizes = [
        plan.size.map(|_| "plan.size"),
        plan.rows.map(|_| "plan.rows"),
        plan.file_size.map(|_| "plan.file_size"),
    ];
    Some(match (&Vec::from_iter(sizes.into_iter().flatten())[..], table) {
        _ if scenario.app.is_some() => {
            "runs an application, and a plan does not measure an application's broadcasts: give a \
             sample of the table as [broadcast] file, and set plan.runtime"
                .into()
        }
        ([one, other, ..], _) => format!("sets both {one} and {other}: keep one"),
        ([key], None) => format!("sets {key}, but has no [broadcast] to scale up to it"),
        (_, Some(Broadcast { file: None, .. })) if plan.file_size.is_some() => {
            "sets plan.file_size, but its table has no `file` to compare with: set plan.rows".into()
        }
        _ => return None,
    })
}

/// A file is read as a map, whatever `shape` says.
pub(super) fn shape_of(table: &Broadcast) -> Shape {
    table.file.as_ref().map_or(table.shape, |_| Shape::Map)
}

pub(super) fn settings_of(scenario: &Scenario, table: &Broadcast, on_spark: bool) -> Settings {
    let serializer = match table.shape {
        _ if on_spark => scenario.spark.serializer.into(),
        Shape::Bytes => Encoding::Engine(Default::default()),
        _ => Encoding::Engine(table.serializer),
    };
    let block_size = match table.block_size {
        BlockSize::Auto => on_spark.then_some(SPARK_BLOCK_BYTES),
        BlockSize::Fixed(size) => Some(size.0),
    };
    let strategy = if on_spark { Strategy::Torrent } else { table.strategy };
    Codec { serializer, compression: table.compression }.by(strategy, block_size)
}
