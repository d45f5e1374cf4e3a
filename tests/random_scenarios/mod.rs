//! Scenarios drawn from the schema. `check` refuses each with a cause, or else it passes.
//!
//! Each walk from one seed gives about 25 scenarios that run. To take more walks, set
//! `CASTALLY_WALKS=0..450`. With `--nocapture` the test prints its counts.

mod build;
mod draw;

use std::{
    collections::BTreeSet,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
};

use castally::{
    Castally,
    backend::{Backend, sim::Sim},
    measure::{METRICS, Measurement, check_data},
};
use castally_engine::Random;
use castally_results::{Point, Unit, Verdict};
use castally_scenario::{
    Allowed, Counting, FaultKind, MetricUnit, MetricUse, Options, Scenario, Sweep, data::DataStore,
};

use self::{
    build::{Fate, Walk},
    draw::Draw,
};
use crate::support::Sandbox;

const ONE_ON_LOCAL_IN: u64 = 100;
/// How many of the schema's keys each walk is sure to draw.
const KEYS_PER_WALK: usize = 7;

#[derive(Debug, Default)]
struct Counts {
    refused: u64,
    passed: u64,
    failed_as_asked: u64,
    also_on_local: u64,
}

/// Does what `castally check` and `castally run` do, in this process.
struct Check {
    castally: Castally,
    options: Options,
    sandbox: Sandbox,
    store: DataStore,
    counts: Counts,
    wrong: Vec<String>,
}

impl Check {
    fn new() -> Self {
        let (castally, sandbox) = (Castally::default(), Sandbox::new());
        for (name, text) in draw::FILES {
            sandbox.write(name, text);
        }
        let metrics = METRICS.iter().map(|metric| MetricUse {
            name: metric.name.into(),
            unit: match metric.unit {
                Unit::Seconds => MetricUnit::Seconds,
                Unit::Bytes => MetricUnit::Bytes,
                Unit::PerSecond => MetricUnit::PerSecond,
                Unit::Count => MetricUnit::Count,
            },
        });
        let options = Options {
            kinds: castally.kinds.usages(),
            metrics: metrics.collect(),
            ..Options::default()
        };
        Self {
            castally,
            options,
            sandbox,
            store: DataStore::default(),
            counts: Counts::default(),
            wrong: Vec::new(),
        }
    }

    fn attempt(&mut self, text: &str) -> Fate {
        let Some(mut sweep) = self.load(text) else { return Fate::Refused };
        let mut points = Vec::new();
        for castally_scenario::Point { scenario, .. } in &mut sweep.points {
            // Spark's rules miscount, and the value must then be the one that those rules give.
            let names =
                scenario.accumulators.iter().filter(|_| scenario.job.counting == Counting::Spark);
            scenario
                .expect
                .accumulators
                .extend(names.map(|it| (it.name.clone(), Allowed::SparkRules)));
            let point = catch_unwind(AssertUnwindSafe(|| self.on_sim(scenario)));
            let panicked = |_| Point { problems: vec!["a panic".into()], ..Point::default() };
            points.push((&*scenario, point.unwrap_or_else(panicked)));
        }
        let passed = points.iter().all(|(_, point)| point.verdict == Verdict::Pass);
        *if passed { &mut self.counts.passed } else { &mut self.counts.failed_as_asked } += 1;
        if let [(scenario, _)] = points[..]
            && passed
            && self.counts.passed.is_multiple_of(ONE_ON_LOCAL_IN)
        {
            self.counts.also_on_local += 1;
            points.extend(self.on_local(text, scenario).into_iter().map(|point| (scenario, point)));
        }
        for (scenario, Point { problems, backend, .. }) in points {
            let unasked = problems.iter().find(|problem| !is_asked_for(problem, scenario));
            self.wrong.extend(unasked.map(|problem| format!("{backend}: {problem}\n{text}\n")));
        }
        if passed { Fate::Passed } else { Fate::Failed }
    }

    fn load(&mut self, text: &str) -> Option<Sweep> {
        let loaded =
            castally_scenario::load_text("s.toml", text, &self.sandbox.path(""), &self.options);
        let causes = match loaded {
            Ok(sweep) => {
                match check_data(&self.castally, std::slice::from_ref(&sweep), &mut self.store) {
                    Ok(()) => return Some(sweep),
                    Err(failure) => vec![format!("{failure:?}")],
                }
            }
            Err(error) => error.lines(),
        };
        assert!(
            !causes.is_empty() && causes.iter().all(|cause| cause.len() > 20),
            "{causes:?}\n{text}"
        );
        self.counts.refused += 1;
        None
    }

    fn on_sim(&mut self, scenario: &Scenario) -> Point {
        let data = self.store.data(scenario, &self.options.kinds).unwrap();
        let mut sim = Sim::new(&self.castally);
        let mut measurement =
            Measurement::new(&self.castally, scenario, &data, &sim.support(scenario));
        // A failure is among the point's problems too.
        let _ = measurement.visit(&mut sim);
        Point { backend: "sim".into(), ..measurement.finish() }
    }

    /// Through the real command line.
    fn on_local(&self, text: &str, scenario: &Scenario) -> Vec<Point> {
        self.sandbox.write("s.toml", text).castally(&["check", "s.toml"]).exits(0);
        // Real processes on a busy machine need patience, and shaped links need namespaces.
        let settings = [
            "cluster.link=none",
            "cluster.latency=none",
            "cluster.executor_timeout=10s",
            "measure.timeout=2min",
        ];
        let mut args =
            vec!["run", "s.toml", "--backend", "local", "--quick", "--json", "--out", "out"];
        args.extend(settings.iter().flat_map(|setting| ["--set", setting]));
        let names =
            scenario.accumulators.iter().filter(|_| scenario.job.counting == Counting::Spark);
        let rules =
            Vec::from_iter(names.map(|it| format!("expect.'accumulator.{}'=spark-rules", it.name)));
        args.extend(rules.iter().flat_map(|rule| ["--set", rule]));
        let ran = self.sandbox.castally(&args);
        assert!(ran.code <= 1, "{}", ran.stderr);
        serde_json::from_value(ran.json()["points"].take()).unwrap()
    }
}

/// Whether the scenario itself asks for this problem. A wrong value or answer never is.
fn is_asked_for(problem: &str, scenario: &Scenario) -> bool {
    let Scenario { faults, expect, job, cluster, .. } = scenario;
    let injects =
        |kind| faults.chances.contains_key(&kind) || faults.script.iter().any(|it| it.kind == kind);
    let is_slow = cluster.link.is_some_and(|link| link.0 < 10_000)
        || scenario.measure.timeout.0.as_secs() < 10;
    [
        (!faults.script.is_empty(), "a scripted fault never fired"),
        (FaultKind::ALL.into_iter().any(injects), "injected"),
        (job.accumulator_limit.0 < 100, "limit"),
        (is_slow, "measure.timeout"),
        (scenario.broadcasts.values().any(|table| table.keep_old), "still live"),
        (!expect.thresholds.is_empty(), "this point has no such metric"),
        (expect.failure.is_some(), "but none failed"),
        (expect.leaks, "expected a leak"),
    ]
    .into_iter()
    .any(|(asks, words)| asks && problem.contains(words))
}

#[test]
fn a_scenario_from_the_schema_is_refused_with_a_cause_or_passes() {
    let mut check = Check::new();
    let schema = check.sandbox.castally(&["schema"]).exits(0).json();
    let keys = build::keys(&schema);
    let enough = keys.len().div_ceil(KEYS_PER_WALK);
    let walks: Range<usize> = match std::env::var("CASTALLY_WALKS") {
        Ok(asked) => asked
            .split_once("..")
            .and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?))
            .expect("a range such as 0..450"),
        Err(_) => 0..enough,
    };
    let mut in_turn = keys.clone();
    Random::new(0).shuffle(&mut in_turn);
    let (mut drawn, mut accepted) = (BTreeSet::new(), BTreeSet::new());
    for seed in walks.clone() {
        check.store = DataStore::default();
        let wanted = in_turn.iter().cycle().skip(seed * KEYS_PER_WALK).take(KEYS_PER_WALK);
        let (draw, attempt) =
            (Draw(Random::new(seed as u64)), &mut |text: &str| check.attempt(text));
        Walk { schema: &schema, draw, attempt, drawn: &mut drawn, accepted: &mut accepted }
            .go(&keys, &Vec::from_iter(wanted.cloned()));
    }
    let Check { counts, wrong, .. } = check;
    println!("{} keys, {counts:?}", keys.len());
    assert!(wrong.is_empty(), "{} went wrong:\n\n{}", wrong.len(), wrong.join("\n"));
    assert!(counts.passed > 3 * counts.failed_as_asked);
    if walks.len() >= enough {
        assert_eq!(drawn, BTreeSet::from_iter(keys));
    }
    if walks.len() >= 10 * enough {
        // Some keys may not be swept, and a limit must have the unit of its metric.
        let never =
            drawn.difference(&accepted).filter(|key| !["sweep", "expect"].contains(&&*key.table));
        assert_eq!(Vec::from_iter(never), [] as [&build::Key; 0], "no scenario ran with these");
    }
}
