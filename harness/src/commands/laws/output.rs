//! The findings of `castally laws` for the terminal, and as results for the nightly gate.

use std::collections::BTreeMap;

use castally_laws::{Costs, Likeness, Report, Runtime, StateGrowth};
use castally_results::{
    Better, Metric, Point, Results, ScenarioRecord, Unit, Verdict, counted,
    grid::{Cell, Column, Grid, Tone},
};
use serde::Serialize;
use serde_json::json;

use crate::measure;

const SCENARIO: &str = "laws";
const AXIS: &str = "accumulator";

pub(super) struct Findings {
    pub reports: Vec<Report>,
    pub unchecked: Vec<Unchecked>,
}

/// A class that was found, and whose laws could not be exercised.
#[derive(Serialize)]
pub(super) struct Unchecked {
    pub name: String,
    pub runtime: Runtime,
    pub reason: String,
}

impl Findings {
    pub fn of(reports: Vec<Report>) -> Self {
        Self { reports, unchecked: Vec::new() }
    }
}

/// One report in full. Of several, what is wrong with each, and then a table.
pub(super) fn text(Findings { reports, unchecked }: &Findings) -> String {
    if let ([report], []) = (&reports[..], &unchecked[..]) {
        return format!("{report:#}\n");
    }
    let of_kinds = reports.first().is_some_and(|report| report.runtime == Runtime::Rust);
    let noun = if of_kinds { "kind" } else { "accumulator" };
    let titles = [noun, "laws", "order", "recomputation", "equality", "state", "add"];
    let mut grid = Grid::new(titles.map(Column::words));
    reports.iter().for_each(|report| grid.row(row(report)));
    for class in unchecked {
        grid.row(vec![Cell::from(&class.name), Cell::from("NOT CHECKED").tone(Tone::Caution)]);
    }
    let details = reports.iter().map(details);
    let details: String =
        details.chain(unchecked.iter().map(|it| format!("{}\n\n", it.reason))).collect();
    let all = counted(reports.len() + unchecked.len(), noun);
    let verdict = match (reports.iter().filter(|report| !report.lawful).count(), unchecked.len()) {
        (0, 0) => Tone::Good.paint(&format!("Every law holds for all {all}")),
        (0, _) => Tone::Caution.paint(&format!("Every law holds for {} of {all}", reports.len())),
        (broken, _) => Tone::Bad.paint(&format!("A law is broken in {broken} of {all}")),
    };
    let seed = reports.first().map(|it| format!(" (seed {})", it.seed)).unwrap_or_default();
    let properties = reports.iter().filter_map(|report| report.properties.as_ref());
    let but = match properties.filter(|it| it.warnings().next().is_some()).count() {
        0 => String::new(),
        some => Tone::Caution.paint(&format!(" See the warnings above for {some} of them.")),
    };
    let table = grid.styled();
    format!("{details}{table}\n{verdict}{seed}.{but} Name one {noun} to see it in full.\n")
}

/// What its row in the table cannot show.
fn details(report: &Report) -> String {
    let Some(properties) = &report.properties else { return format!("{report:#}\n\n") };
    let guesses = report.notes.iter().filter(|note| note.contains("a guess")).cloned();
    let order = properties.order_example.as_ref().map(|_| properties.order(report.runtime));
    let race = properties.heartbeat_race.as_ref().map(ToString::to_string);
    let remarks: String =
        order.into_iter().chain(race).chain(guesses).map(|it| format!("  - {it}\n")).collect();
    if remarks.is_empty() {
        remarks
    } else {
        format!("{}, with {}\n{remarks}\n", report.name, report.elements)
    }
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
        _ if properties.heartbeat_race.is_some() => {
            Cell::from("races the heartbeat").tone(Tone::Caution)
        }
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
pub(super) fn results(
    Findings { reports, unchecked }: &Findings,
    seed: u64,
    rerun: &str,
) -> Results {
    let point = |name: &String, runtime: Runtime| Point {
        scenario: SCENARIO.into(),
        backend: runtime.name().into(),
        params: [(AXIS.into(), name.clone().into())].into(),
        labels: [(AXIS.into(), name.clone())].into(),
        rerun: rerun.into(),
        ..Point::default()
    };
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
            verdict: if report.lawful { Verdict::Pass } else { Verdict::Fail },
            problems: problems.collect(),
            notes: meanings.chain(report.notes.iter().cloned()).collect(),
            environment: [("elements".into(), report.elements.clone())].into(),
            metrics: report.costs.as_ref().map(metrics).unwrap_or_default(),
            ..point(&report.name, report.runtime)
        }
    }));
    results.points.extend(unchecked.iter().map(|class| Point {
        verdict: Verdict::Fail,
        problems: vec![class.reason.clone()],
        ..point(&class.name, class.runtime)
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
