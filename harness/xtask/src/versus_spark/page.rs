//! Writes the comparison with Spark and the floor.

use castally_results::{
    Metric, Results, Unit,
    grid::{Cell, Column, Grid},
    show_ratio,
};

use super::{
    goals,
    runs::{Runs, cost},
};
use crate::workspace::Fallible;

const METHOD: &str = "\
`cargo xtask versus-spark` rebuilds this page from the scenarios in `scenarios/versus/` and the engine's `floors` benchmark.
There are 2 executors of one core on loopback, unless a row says otherwise. Checksums and exactly-once counting are on,
and every byte crosses a socket. A broadcast is timed from the call until every executor has read the value.
[The profiles](profiles.md) explain the goals that are missed.";

const BESIDE_SPARK: &str = "\
Both sides run the same scenario, and every sample is checked against the oracle. Figures are medians after a warm-up, with
the cold first time in brackets. Spark's broadcast compression is off, and for maps, bytes and tasks its figure is the better
of Kryo and Java serialization. The sweep is one whole command on each side.";

const BESIDE_FLOORS: &str = "\
The rows on links are scenarios. The others use the engine as a library, with a `HashMap<String, String>`, taking turns with
the floor for 11 rounds. Their ratio is the median of the rounds' ratios.";

fn with_cold(metric: &Metric) -> Cell {
    let cell = Cell::from(metric.unit.show(metric.median));
    match metric.cold {
        Some(cold) => cell.aside(format!("({})", metric.unit.show(cold))),
        None => cell,
    }
}

/// The ratio, the goal and the verdict.
fn judged(ratio: f64, goal: Option<f64>, meets: fn(&f64, &f64) -> bool) -> [Cell; 3] {
    let verdict = goal.map(|goal| if meets(&ratio, &goal) { "met" } else { "missed" });
    [show_ratio(ratio), goal.map(show_ratio).unwrap_or_default(), verdict.unwrap_or("").into()]
        .map(Cell::from)
}

fn grid(words: &[&str], figures: [&str; 4]) -> Grid {
    let words = words.iter().map(|&title| Column::words(title));
    Grid::new(words.chain(figures.map(Column::figures)).chain([Column::words("Verdict")]))
}

fn against_spark(runs: &Runs) -> Fallible<Grid> {
    let mut grid = grid(&["Work"], ["Engine", "Spark", "Better by", "Goal"]);
    for &(work, scenario, labels, metric, goal) in goals::AGAINST_SPARK {
        let engine = runs.best(scenario, "local", labels, metric)?;
        let spark = runs.best(scenario, "spark", labels, metric)?;
        let verdict = judged(cost(&spark) / cost(&engine), Some(goal), f64::ge);
        grid.row([work.into(), with_cold(&engine), with_cold(&spark)].into_iter().chain(verdict));
    }
    let (engine, spark) = (runs.sweep_seconds("local")?, runs.sweep_seconds("spark")?);
    let times = [engine, spark].map(|seconds| Unit::Seconds.show(seconds).into());
    let verdict = judged(spark / engine, Some(goals::WHOLE_SWEEP), f64::ge);
    grid.row(["A whole sweep of 24 points".into()].into_iter().chain(times).chain(verdict));
    Ok(grid)
}

fn against_floors(runs: &Runs) -> Fallible<Grid> {
    let mut grid = grid(&["Work", "The floor is"], ["Engine", "Floor", "Ratio", "Goal"]);
    for &(work, name, floor, goal) in goals::AGAINST_FLOORS {
        let found = runs.floor(name)?;
        let figures =
            [found.engine, found.floor].map(|it| format!("{it:.0} {}", found.unit).into());
        let verdict = judged(found.ratio, goal, f64::le);
        grid.row([work, floor].map(Cell::from).into_iter().chain(figures).chain(verdict));
    }
    for &(work, scenario, goal) in goals::ON_LINKS {
        let engine = runs.best(scenario, "local", &[], goals::READY)?;
        let words = [work, "Size over link rate, calculated"].map(Cell::from);
        let figures = [with_cold(&engine), Unit::Seconds.show(goals::ONE_COPY).into()];
        let verdict = judged(engine.median / goals::ONE_COPY, Some(goal), f64::le);
        grid.row(words.into_iter().chain(figures).chain(verdict));
    }
    Ok(grid)
}

pub fn markdown(runs: &Runs) -> Fallible<String> {
    let Results { machine, points, started, .. } = runs.read("map", "spark")?;
    let [spark, java] = ["spark.version", "java.version"].map(|key| {
        points.iter().find_map(|point| point.environment.get(key)).map_or("?", String::as_str)
    });
    Ok(format!(
        "# The engine against Spark and the floor\n\n{METHOD}\n\n\
         Measured on {} on {} cores of {}, with Spark {spark} on Java {java}.\n\n\
         ## Against Spark\n\n{BESIDE_SPARK}\n\n{}\n## Against the floor\n\n{BESIDE_FLOORS}\n\n{}",
        started.strftime("%F"),
        machine.cores,
        machine.cpu,
        against_spark(runs)?.markdown(),
        against_floors(runs)?.markdown(),
    ))
}
