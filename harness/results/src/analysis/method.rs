//! How a point was measured. Figures that were measured in different ways are never compared.

use serde_json::Value;

use super::metrics::{READY, RELOAD};
use crate::{Point, ScenarioRecord};

/// The facts of a point's environment that castally chose, and that change what its figures mean.
const CHOSEN_BY_CASTALLY: [(&str, &str); 2] =
    [("sim.payloads", "payloads"), ("engine.build", "build")];

pub const ON_DEMAND: &str = "A lazy or sharded table travels during the job, so its broadcast time \
    ends when the call returns. It is not compared with that of a table that is sent at once.";

/// What sets apart the ways in which one backend measures: `payloads: sizes only`.
pub fn of(point: &Point) -> String {
    let known = CHOSEN_BY_CASTALLY.iter().filter_map(|(key, word)| {
        point.environment.get(*key).map(|value| format!("{word}: {value}"))
    });
    known.collect::<Vec<_>>().join(", ")
}

/// Whether the metric stops its clock earlier for a table that is fetched on demand.
pub fn depends_on_fetching(metric: &str) -> bool {
    [READY, RELOAD].contains(&metric)
}

/// The point's tables that executors fetch when a task first reads them.
pub fn tables_on_demand<'a>(point: &Point, record: Option<&'a ScenarioRecord>) -> Vec<&'a str> {
    let tables = record.and_then(|it| it.resolved["broadcasts"].as_object());
    let on_demand = tables.into_iter().flatten().filter(|(name, table)| {
        let setting = |key: &str| -> &Value {
            let swept = [format!("broadcasts.{name}.{key}"), format!("broadcast.{key}")];
            swept.iter().find_map(|it| point.params.get(it)).unwrap_or(&table[key])
        };
        setting("lazy") == true || setting("shards").as_f64() > Some(1.0)
    });
    on_demand.map(|(name, _)| name.as_str()).collect()
}
