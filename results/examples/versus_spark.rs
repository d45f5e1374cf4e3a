//! Writes reports/versus-spark.md from the runs that `scripts/versus-spark` made.

use std::{error::Error, fmt::Write, fs, path::PathBuf};

use castally_results::{
    Better, Metric, Point, RESULTS_FILE, Results, Unit, Verdict, write_atomically,
};
use serde_json::Value;

type Fallible<T> = Result<T, Box<dyn Error>>;

const READY: &str = "broadcast.ready";
const ADDS: &str = "accumulator.adds_per_second";

/// The work, its scenario, the swept values that pick its points, the metric, and the goal.
const AGAINST_SPARK: &[(&str, &str, &[&str], &str, f64)] = &[
    (
        "Map of 1M strings, bincode",
        "map",
        &["entries=1000000", "broadcast.serializer=bincode"],
        READY,
        7.0,
    ),
    (
        "The same, postcard",
        "map",
        &["entries=1000000", "broadcast.serializer=postcard"],
        READY,
        7.0,
    ),
    ("The same, JSON", "map", &["entries=1000000", "broadcast.serializer=json"], READY, 5.0),
    ("The same, rkyv", "map", &["entries=1000000", "broadcast.serializer=rkyv"], READY, 8.0),
    (
        "Map of 100k strings, bincode",
        "map",
        &["entries=100000", "broadcast.serializer=bincode"],
        READY,
        15.0,
    ),
    ("200 MiB of random bytes", "bytes", &[], READY, 12.0),
    ("48 MiB to 8 executors at 200 Mbit/s", "links", &[], READY, 3.0),
    ("Counter adds", "adds", &["of=bytes"], ADDS, 1.0),
    ("Adds over IP addresses", "adds", &["of=ip"], ADDS, 3.5),
    ("Adds over 40-byte keys", "adds", &["of=session"], ADDS, 2.0),
    ("Tiny tasks", "tasks", &[], "job.tasks_per_second", 40.0),
    ("Cluster start", "tasks", &[], "cluster.start", 200.0),
    (
        "Executor peak memory, map of 1M",
        "map",
        &["entries=1000000", "broadcast.serializer=bincode"],
        "executor.peak_memory",
        3.0,
    ),
];

/// The work, its name in the benchmark, its floor, and the goal.
const AGAINST_FLOORS: &[(&str, &str, &str, f64)] = &[
    (
        "Map of 1M strings, bincode",
        "map of 1000000, Bincode",
        "One serde encode and one decode",
        0.9,
    ),
    ("The same, postcard", "map of 1000000, Postcard", "The same", 0.9),
    ("200 MiB of random bytes", "200 MiB of bytes", "Two TCP copies into mapped buffers", 2.0),
    ("200M counter adds", "200M counter adds", "The bare loops", 1.0 / 0.9),
    (
        "Executor peak memory, map of 1M",
        "map of 1000000, executor memory",
        "Decoded value and blocks",
        1.2,
    ),
];

const ON_LINKS: &[(&str, &str, f64)] = &[
    ("48 MiB to 8 executors at 200 Mbit/s", "links", 1.2),
    ("The same to 32 executors", "links-32", 1.3),
    ("The same to 8, a relay killed half-way", "links-relay-kill", 1.6),
];

const METHOD: &str = "\
`scripts/versus-spark` rebuilds this page from the scenarios in `scenarios/versus/` and the engine's `floors` benchmark.
There are 2 executors of one core on loopback, unless a row says otherwise. Checksums and exactly-once counting are on,
every byte crosses a socket, and every sample is checked against the oracle. Figures are medians after a warm-up, with the
cold first time in brackets. Spark's is the better of its Kryo and Java serializers where both ran, with broadcast
compression off. [Performance](../docs/performance.md) explains the goals that are missed.";

struct Runs(PathBuf);

impl Runs {
    fn read(&self, name: &str) -> Fallible<Results> {
        Ok(Results::read(&self.0.join(name).join(RESULTS_FILE))?)
    }

    /// The best figure among a backend's points that passed and that no choice rules out.
    fn best(
        &self,
        scenario: &str,
        backend: &str,
        choices: &[&str],
        metric: &str,
    ) -> Fallible<Metric> {
        let fits = |point: &Point| {
            choices.iter().filter_map(|choice| choice.split_once('=')).all(|(key, wanted)| {
                let mut values = point.params.iter().filter(|(name, _)| name.ends_with(key));
                values.all(|(_, value)| value.to_string().trim_matches('"') == wanted)
            })
        };
        let points = self.read(scenario)?.points.into_iter();
        let points = points.filter(|point| {
            point.backend == backend && point.verdict == Verdict::Pass && fits(point)
        });
        let best = points
            .filter_map(|mut point| point.metrics.remove(metric))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)));
        Ok(best.ok_or(format!("`{scenario}` has no {metric} on {backend} for {choices:?}"))?)
    }

    fn wall_time(&self, backend: &str) -> Fallible<f64> {
        let nanoseconds = fs::read_to_string(self.0.join(format!("sweep-{backend}/nanoseconds")))?;
        Ok(nanoseconds.trim().parse::<f64>()? / 1e9)
    }
}

fn cost(metric: &Metric) -> f64 {
    if metric.better == Better::Higher { 1.0 / metric.median } else { metric.median }
}

fn shown(metric: &Metric) -> String {
    let cold = metric.cold.map_or(String::new(), |cold| format!(" ({})", metric.unit.show(cold)));
    metric.unit.show(metric.median) + &cold
}

fn row(page: &mut String, cells: &[&str], ratio: f64, goal: f64, met: bool) -> std::fmt::Result {
    let digits = |figure: f64| if figure < 3.0 { 2 } else { usize::from(figure < 30.0) };
    let verdict = if met { "met" } else { "**missed**" };
    writeln!(
        page,
        "| {} | {ratio:.*}x | {goal:.*}x | {verdict} |",
        cells.join(" | "),
        digits(ratio),
        digits(goal)
    )
}

fn against_spark(runs: &Runs, page: &mut String) -> Fallible<()> {
    page.push_str("\n## Against Spark\n\n| Work | Engine | Spark | Better by | Goal | |\n|---|--:|--:|--:|--:|---|\n");
    for &(work, scenario, choices, metric, goal) in AGAINST_SPARK {
        let (engine, spark) = (
            runs.best(scenario, "local", choices, metric)?,
            runs.best(scenario, "spark", choices, metric)?,
        );
        let ratio = cost(&spark) / cost(&engine);
        row(page, &[work, &shown(&engine), &shown(&spark)], ratio, goal, ratio >= goal)?;
    }
    let (engine, spark) = (runs.wall_time("local")?, runs.wall_time("spark")?);
    let cells =
        ["A whole sweep of 24 points", &Unit::Seconds.show(engine), &Unit::Seconds.show(spark)];
    Ok(row(page, &cells, spark / engine, 10.0, spark / engine >= 10.0)?)
}

fn against_floors(runs: &Runs, page: &mut String) -> Fallible<()> {
    page.push_str("\n## Against the floor\n\nThe first rows use the engine as a library, taking turns with the floor.\n\n");
    page.push_str("| Work | The floor is | Engine | Floor | Ratio | Goal | |\n|---|---|--:|--:|--:|--:|---|\n");
    let lines = fs::read_to_string(runs.0.join("floors.jsonl"))?;
    let floors = lines.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    for &(work, name, floor, goal) in AGAINST_FLOORS {
        let found = floors
            .iter()
            .find(|found| found["name"] == name)
            .ok_or(format!("the benchmark has no `{name}`"))?;
        let number = |key: &str| found[key].as_f64().unwrap_or(f64::NAN);
        let figure =
            |key| format!("{:.0} {}", number(key), found["unit"].as_str().unwrap_or_default());
        row(
            page,
            &[work, floor, &figure("engine"), &figure("floor")],
            number("ratio"),
            goal,
            number("ratio") <= goal,
        )?;
    }
    let bound = f64::from(48 << 20) * 8.0 / 200e6;
    for &(work, scenario, goal) in ON_LINKS {
        let engine = runs.best(scenario, "local", &[], READY)?;
        let (cells, ratio) = (
            [work, "Size over link rate, computed", &shown(&engine), &Unit::Seconds.show(bound)],
            engine.median / bound,
        );
        row(page, &cells, ratio, goal, ratio <= goal)?;
    }
    Ok(())
}

fn main() -> Fallible<()> {
    let [folder, report] = <[String; 2]>::try_from(Vec::from_iter(std::env::args().skip(1)))
        .map_err(|_| "usage: versus_spark RUNS REPORT")?;
    let runs = Runs(folder.into());
    let Results { machine, points, .. } = runs.read("map")?;
    let version = |key: &str| {
        points.iter().find_map(|point| point.environment.get(key)).map_or("?", String::as_str)
    };
    let mut page = format!(
        "# The engine against Spark and the floor\n\n{METHOD}\n\nMeasured on {} cores of {}, with Spark {} on Java {}.\n",
        machine.cores,
        machine.cpu,
        version("spark.version"),
        version("java.version"),
    );
    against_spark(&runs, &mut page)?;
    against_floors(&runs, &mut page)?;
    Ok(write_atomically(report, page)?)
}
