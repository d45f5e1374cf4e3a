//! The charts of a plan.

use castally_results::{
    Unit,
    chart::{Axis, Dot, Figure, HeatCell, HeatMap, LineChart, Series},
};

use super::words::{count, size, time};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, Cell, Limit},
    calibration::Memory,
    case::spelt,
};

/// Where predictions end and extrapolation begins.
fn reach(answers: &Answers) -> String {
    let accuracy = &answers.accuracy;
    if accuracy.checks.is_empty() {
        return "Extrapolated, with no check against a real run.".into();
    }
    let (executors, bytes) = (count(accuracy.executors), size(accuracy.bytes as f64));
    format!("Predicted up to {executors} executors and {bytes}, and extrapolated beyond.")
}

pub fn scaling(answers: &Answers, plan: &BroadcastPlan) -> Figure {
    let (x, y) = (Axis::log("executors", Unit::Count), Axis::log("ready", Unit::Seconds));
    let mut chart = LineChart::new("Time until ready, against the bound", x, y);
    let dot = |cell: &Cell| Dot::at(cell.executors.into(), cell.ready);
    for (index, curve) in plan.curves.iter().enumerate() {
        let written = plan.finalists.iter().find(|it| it.as_written);
        let name = match written.filter(|it| it.settings == curve.settings) {
            _ if index == 0 => "recommended".into(),
            Some(_) => "as written".into(),
            None => spelt(curve.settings.strategy),
        };
        chart = chart.series(Series::line(name, curve.cells.iter().map(dot)));
    }
    let bound = |cell: &Cell| Dot::at(cell.executors.into(), plan.largest_cluster().bound);
    let bounds = plan.curves.iter().take(1).flat_map(|curve| &curve.cells).map(bound);
    let chart = chart.series(Series::dashed("physical bound", bounds));
    chart.level(plan.limits.deadline, "deadline").figure().caption(reach(answers))
}

pub fn map(answers: &Answers, plan: &BroadcastPlan) -> Figure {
    let cell = |cell: &Cell| {
        let text = match cell.broken {
            None | Some(Limit::Deadline) => time(cell.ready),
            Some(
                Limit::ResultSize | Limit::BroadcastTimeout | Limit::TableSize | Limit::TableRows,
            ) => "Spark's limit".into(),
            Some(_) => "memory".into(),
        };
        Some(HeatCell { value: cell.ready, text, flagged: cell.broken.is_some() })
    };
    let map = HeatMap {
        title: "What meets the target".into(),
        x_title: "executors".into(),
        y_title: "keys and values".into(),
        columns: plan.map.iter().take(1).flatten().map(|cell| count(cell.executors)).collect(),
        rows: plan.map.iter().map(|row| size(row[0].bytes as f64)).collect(),
        cells: plan.map.iter().map(|row| row.iter().map(cell).collect()).collect(),
        flag: "misses the target".into(),
    };
    map.figure().caption(reach(answers))
}

pub fn memory(answers: &Answers, plan: &BroadcastPlan) -> Figure {
    let x = Axis::categories("", ["driver", "each executor"]);
    let bars = |name, memory: Memory| {
        Series::bars(name, [Dot::at(0.0, memory.driver), Dot::at(1.0, memory.executor)])
    };
    let usable = |limit| {
        let found = plan.limits.others.iter().find(|(other, _)| *other == limit);
        found.map_or(0.0, |&(_, allowed)| allowed)
    };
    let usable =
        Memory { driver: usable(Limit::DriverMemory), executor: usable(Limit::ExecutorMemory) };
    let chart = LineChart::new("Memory per node", x, Axis::linear("memory", Unit::Bytes))
        .series(bars("blocks", plan.memory.blocks))
        .series(bars("decoded", plan.memory.decoded))
        .series(bars("peak", plan.memory.total()))
        .series(bars("usable", usable));
    if answers.spark.is_none() {
        return chart.figure().caption(reach(answers));
    }
    let needs = plan.largest_cluster().needs;
    let outside = Memory { driver: needs.driver_off_heap, executor: needs.executor_off_heap };
    let chart = chart.series(bars("outside the heap", outside));
    chart.figure().caption("Predicted. All but the last bar are of the heap.")
}
