//! The findings of `castally laws` for the terminal, and as results for the nightly gate.

use std::collections::BTreeMap;

use castally_laws::{Costs, Likeness, Report, StateGrowth};
use castally_results::{
    Better, Metric, Point, Results, ScenarioRecord, Unit, Verdict, counted,
    grid::{Cell, Column, Grid, Tone},
};
use serde_json::json;

use crate::measure;

const SCENARIO: &str = "laws";
const AXIS: &str = "accumulator";

/// One report in full. Of several, a table, and in full those that are broken.
pub(super) fn text(reports: &[Report]) -> String {
    if let [report] = reports {
        return format!("{report:#}\n");
    }
    let titles = ["kind", "laws", "order", "recomputation", "equality", "state", "add"];
    let mut grid = Grid::new(titles.map(Column::words));
    reports.iter().for_each(|report| grid.row(row(report)));
    let broken: Vec<_> = reports.iter().filter(|report| !report.lawful).collect();
    let details: String = broken.iter().map(|report| format!("{report:#}\n\n")).collect();
    let (all, seed) = (counted(reports.len(), "kind"), reports.first().map_or(0, |it| it.seed));
    let verdict = match broken.len() {
        0 => Tone::Good.paint(&format!("Every law holds for all {all}")),
        some => Tone::Bad.paint(&format!("A law is broken in {some} of {all}")),
    };
    format!(
        "{details}{}\n{verdict} (seed {seed}). Name one kind to see it in full.\n",
        grid.styled()
    )
}

fn row(report: &Report) -> Vec<Cell> {
    let name = Cell::from(&report.name);
    let Some(properties) = &report.properties else {
        return vec![name, Cell::from("BROKEN").tone(Tone::Bad)];
    };
    let equality = match properties.equality {
        Likeness::Exact => "exact",
        Likeness::Rounding => "up to rounding",
        Likeness::Reordered => "up to order",
        Likeness::Bounded | Likeness::Different => "within bounds",
    };
    let state = match properties.state_growth {
        None => "not measured".into(),
        Some(StateGrowth::Bounded) => "bounded".into(),
        Some(StateGrowth::WithDistinctElements) => "grows with keys".into(),
        Some(StateGrowth::WithEveryAdd) => "grows with adds".into(),
        Some(StateGrowth::FasterThanTheInput) => {
            Cell::from("outgrows the input").tone(Tone::Caution)
        }
    };
    let add = match (properties.state_growth, properties.add_slowdown) {
        (None, _) => "not measured".into(),
        (_, None) => "steady".into(),
        (_, Some(_)) => Cell::from("slows down").tone(Tone::Caution),
    };
    vec![
        name,
        Cell::from("hold").tone(Tone::Good),
        if properties.order_matters { "matters" } else { "any" }.into(),
        if properties.idempotent { "harmless" } else { "counts again" }.into(),
        equality.into(),
        state,
        add,
    ]
}

/// A point for each accumulator.
pub(super) fn results(reports: &[Report], seed: u64, rerun: &str) -> Results {
    let mut results = Results::new(env!("CARGO_PKG_VERSION"), measure::machine());
    results.scenarios.push(ScenarioRecord {
        name: SCENARIO.into(),
        description: "The merge laws of accumulators, and what add and merge cost".into(),
        seed,
        axes: vec![AXIS.into()],
        resolved: json!({ "name": SCENARIO, "seed": seed }),
    });
    results.points.extend(reports.iter().map(|report| {
        let problems = report.broken().map(|(law, counterexample)| {
            let lines: Vec<_> = counterexample.to_string().lines().map(String::from).collect();
            format!("broken law, {}: {}", law.statement(), lines.join("; "))
        });
        let meanings = report.properties.iter().flat_map(|found| found.meanings(report.runtime));
        Point {
            scenario: SCENARIO.into(),
            backend: report.runtime.name().into(),
            params: [(AXIS.into(), report.name.clone().into())].into(),
            labels: [(AXIS.into(), report.name.clone())].into(),
            verdict: if report.lawful { Verdict::Pass } else { Verdict::Fail },
            problems: problems.collect(),
            notes: meanings.chain(report.notes.iter().cloned()).collect(),
            rerun: rerun.into(),
            environment: [("elements".into(), report.elements.clone())].into(),
            metrics: report.costs.as_ref().map(metrics).unwrap_or_default(),
            ..Point::default()
        }
    }));
    results
}

fn metrics(costs: &Costs) -> BTreeMap<String, Metric> {
    let metric = |name: &str, unit, samples: &[f64]| {
        let exact = unit == Unit::Bytes;
        (name.into(), Metric::from_samples(unit, Better::Lower, exact, samples.into(), None))
    };
    BTreeMap::from([
        metric("accumulator.add_time", Unit::Seconds, &costs.add_seconds),
        metric("accumulator.merge_time", Unit::Seconds, &costs.merge_seconds),
        metric("accumulator.state_bytes", Unit::Bytes, &[costs.state_bytes as f64]),
    ])
}
