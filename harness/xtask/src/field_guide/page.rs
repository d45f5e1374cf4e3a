//! Sets the judged claims as Markdown.

use std::collections::BTreeSet;

use castally_results::{
    Results, Unit,
    grid::{Cell, Column, Grid},
    printable, show_percent,
};

use crate::field_guide::{
    claims::{Claim, NOT_MEASURED},
    evidence::{Gap, Side},
    finding::{Finding, NEAR, Verdict},
};

const NO_RESULT: &str = "No result";

/// A claim, judged on both sides.
pub struct Entry {
    pub claim: &'static Claim,
    pub engine: Result<Finding, Gap>,
    pub spark: Result<Finding, Gap>,
}

impl Entry {
    pub fn of(claim: &'static Claim, runs: &[Results]) -> Self {
        let judge = |backend, is_spark| {
            let backend = if claim.simulated { "sim" } else { backend };
            (claim.judge)(Side { runs, backend, is_spark })
        };
        Self { claim, engine: judge("local", false), spark: judge("spark", true) }
    }

    pub fn gaps(&self) -> impl Iterator<Item = String> {
        self.sides().into_iter().filter_map(|side| side.as_ref().err()).map(Gap::to_string)
    }

    /// The claims are about Spark, so its verdict decides.
    pub fn advice(&self) -> &'static str {
        match self.spark.as_ref().map(|finding| finding.verdict) {
            Ok(Verdict::True | Verdict::PartlyTrue) => self.claim.if_true,
            Ok(Verdict::False) => self.claim.if_false,
            _ => {
                "None follows from these results. Run the scenario with more samples, on a \
                  machine that is otherwise idle."
            }
        }
    }

    fn sides(&self) -> [&Result<Finding, Gap>; 2] {
        [&self.spark, &self.engine]
    }

    fn if_simulated(&self) -> &'static str {
        if self.claim.simulated { " (simulated)" } else { "" }
    }

    fn summary(&self) -> String {
        let cell = |side: &Result<Finding, Gap>| match side {
            Ok(it) => format!("**{}**: {}{}", it.verdict, it.headline, self.if_simulated()),
            Err(_) => NO_RESULT.into(),
        };
        let (says, [spark, engine]) = (self.claim.says, self.sides().map(cell));
        format!("| [{says}](#{}) | {spark} | {engine} |\n", anchor(says))
    }

    fn section(&self) -> String {
        let Claim { says, scenarios, method, .. } = self.claim;
        let link = |name: &&str| format!("[{name}](../scenarios/{name}.toml)");
        let links = Vec::from_iter(scenarios.iter().map(link)).join(", ");
        let gaps = String::from_iter(
            self.gaps()
                .map(|gap| format!("{NO_RESULT}: `{}`\n\n", printable(&gap).replace('`', "'"))),
        );
        let (table, advice) = (self.table().markdown(), self.advice());
        format!("### {says}\n\n{links}. {method}\n\n{table}\n{gaps}**Advice.** {advice}\n\n")
    }

    fn table(&self) -> Grid {
        let column = |name| Column::words(format!("{name}{}", self.if_simulated()));
        let mut grid = Grid::new([Column::words("Figure"), column("Spark"), column("Engine")]);
        let mut row = |what: &str, value: &dyn Fn(&Finding) -> String| {
            let values = self.sides().map(|side| side.as_ref().map_or(NO_RESULT.into(), value));
            grid.row([what.into()].into_iter().chain(values).map(Cell::from));
        };
        let mut seen = BTreeSet::new();
        let figures = self.sides().into_iter().flatten().flat_map(|finding| &finding.figures);
        for (what, _) in figures.filter(|(what, _)| seen.insert(what)) {
            row(what, &|finding| {
                let figure = finding.figures.iter().find(|(other, _)| other == what);
                figure.map(|(_, value)| value.clone()).unwrap_or_default()
            });
        }
        row("Verdict", &|finding| finding.verdict.to_string());
        grid
    }
}

/// GitHub's name for a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&it| it.is_alphanumeric() || it == ' ' || it == '-');
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

pub fn markdown(entries: &[Entry], runs: &[Results]) -> String {
    let summary = String::from_iter(entries.iter().map(Entry::summary));
    let sections = String::from_iter(entries.iter().map(Entry::section));
    let not_measured =
        String::from_iter(NOT_MEASURED.map(|(says, why)| format!("| {says} | {why} |\n")));
    let (near, provenance) = (show_percent(NEAR), provenance(runs));
    format!(
        "# Field guide

Rules of thumb about Spark's broadcasts and accumulators, each put to the test on Spark and on castally's engine.
`cargo xtask field-guide` runs the scenarios and writes this page, and every verdict is worked out from their results.

| Claim | Spark | Engine |
|:--|:--|:--|
{summary}
## Method

{provenance}
Unless simulated, the driver and two executors of one core share that machine, so take the ratios as a guide and run the
scenario with your own sizes. Spark runs RDDs with Kryo and no compression unless a claim says otherwise. The engine
counts exactly once.

A time is a median after warming up, with the range of the samples in brackets. One time is above another only if all its
samples are, and the medians are a tenth apart. A claimed ratio is then **true** if the measured one is at least {near} of
it, and **partly true** if it is less. Otherwise it is **false**, or **unclear** if the samples scatter as far as that {near}.
The advice follows from Spark's verdict.

## The claims

{sections}## Not measured

| Claim | Why not |
|:--|:--|
{not_measured}"
    )
}

/// When and where the results were made, with every value if the runs differ.
fn provenance(runs: &[Results]) -> String {
    let distinct = |values: BTreeSet<String>| Vec::from_iter(values).join("; ");
    let of_runs = |fact: fn(&Results) -> String| distinct(runs.iter().map(fact).collect());
    let of_points = |key: &str| {
        let points = runs.iter().flat_map(|run| &run.points);
        distinct(points.filter_map(|point| point.environment.get(key).cloned()).collect())
    };
    let machine = of_runs(|Results { machine, .. }| {
        let memory = Unit::Bytes.show(machine.memory as f64);
        format!("{} cores of {}, {memory}", machine.cores, machine.cpu)
    });
    let mut grid = Grid::new(["Date", "Machine", "castally", "Spark", "Java"].map(Column::words));
    let facts = [
        of_runs(|run| run.started.strftime("%Y-%m-%d").to_string()),
        machine,
        of_runs(|run| run.version.clone()),
        of_points("spark.version"),
        of_points("java.version"),
    ];
    grid.row(facts.map(Cell::from));
    grid.markdown()
}
