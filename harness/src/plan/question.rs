//! What a plan is about: one scenario, and one of its tables.

use castally_scenario::{BlockSize, Broadcast, MAIN_TABLE, Scenario, Strategy, Sweep};

use super::case::{Codec, Encoding, Settings};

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
        let scenario = point.map_or(&sweep.base, |point| &point.scenario).clone();
        let names: Vec<&str> = scenario.broadcasts.keys().map(String::as_str).collect();
        let table = match table {
            Some(name) if !names.contains(&name) => {
                let known = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(format!("{} has no table `{name}`; it has {known}", sweep.source));
            }
            Some(name) => Some(name),
            None => names.iter().find(|&&name| name == MAIN_TABLE).or(names.first()).copied(),
        };
        if table.is_none() && scenario.plan.size.is_some() {
            return Err(format!(
                "{} sets plan.size, but has no [broadcast] to scale up to it",
                sweep.source
            ));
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

pub(super) fn settings_of(scenario: &Scenario, table: &Broadcast, on_spark: bool) -> Settings {
    let serializer = match table.shape {
        _ if on_spark => scenario.spark.serializer.into(),
        castally_scenario::Shape::Bytes => Encoding::Engine(Default::default()),
        _ => Encoding::Engine(table.serializer),
    };
    let block_size = match table.block_size {
        BlockSize::Auto => None,
        BlockSize::Fixed(size) => Some(size.0),
    };
    let strategy = if on_spark { Strategy::Torrent } else { table.strategy };
    Codec { serializer, compression: table.compression }.by(strategy, block_size)
}
