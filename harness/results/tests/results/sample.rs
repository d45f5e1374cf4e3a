//! Made-up results whose true effects are known.

use castally_results::*;
use serde_json::{Value, json};

/// Text that means something in HTML, XML, Markdown, CSV, Prometheus and a terminal.
pub const HOSTILE: &str =
    "=1+1 <script>x</script> ]]> &amp; \"q\" *a* _b_ [l](u) `c` | \\ {z}, ~~s~~ é";
pub const CONTROLS: &str = "\u{1b}[31m\0\r\n# next\u{ffff}";

/// Seeded noise.
pub struct Noise(pub u64);

impl Noise {
    /// A factor within `spread` of 1.
    pub fn factor(&mut self, spread: f64) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        1.0 + spread * ((self.0 >> 11) as f64 / (1_u64 << 52) as f64 - 1.0)
    }

    pub fn timing(&mut self, seconds: f64, samples: usize) -> Metric {
        let samples = (0..samples).map(|_| seconds * self.factor(0.06)).collect();
        Metric::from_samples(Unit::Seconds, Better::Lower, false, samples, Some(seconds * 2.0))
    }
}

pub fn exact(unit: Unit, better: Better, value: f64) -> Metric {
    Metric::from_samples(unit, better, true, vec![value; 6], None)
}

pub type Axis = (&'static str, Vec<(String, Value)>);

pub fn names(key: &'static str, names: &[&str]) -> Axis {
    (key, names.iter().map(|name| (name.to_string(), json!(name))).collect())
}

pub fn numbers(key: &'static str, unit: Unit, values: &[f64]) -> Axis {
    (key, values.iter().map(|&value| (unit.show(value).replace(' ', ""), json!(value))).collect())
}

/// A passing point for each combination, which `fill` completes.
pub fn sweep(axes: &[Axis], backends: &[&str], fill: impl FnMut(&mut Point)) -> Results {
    let machine = Machine { os: "Linux".into(), cpu: "Test CPU".into(), cores: 2, memory: 8 << 30 };
    let mut results = Results::new("0.1.0", machine);
    (results.id, results.started) = ("run-1".into(), "2026-03-04T05:06:07Z".parse().unwrap());
    results.scenarios.push(ScenarioRecord {
        name: "lookup".into(),
        description: "Looks up each request's address in a broadcast table.".into(),
        seed: 7,
        axes: axes.iter().map(|(key, _)| key.to_string()).collect(),
        resolved: json!({ "cluster": { "executors": 2 }, "job": { "steps": ["lookup", "add"] } }),
    });
    let on = |backend: &&str| Point {
        scenario: "lookup".into(),
        backend: backend.to_string(),
        simulated: *backend == "sim",
        verdict: Verdict::Pass,
        rerun: "castally run lookup.toml".into(),
        ..Point::default()
    };
    results.points = backends.iter().map(on).collect();
    for (key, levels) in axes {
        let at = |point: &Point, (label, value): &(String, Value)| {
            let mut point = point.clone();
            point.labels.insert(key.to_string(), label.clone());
            point.params.insert(key.to_string(), value.clone());
            point
        };
        results.points = results
            .points
            .iter()
            .flat_map(|point| levels.iter().map(|level| at(point, level)))
            .collect();
    }
    results.points.iter_mut().for_each(fill);
    results
}

const MIB: f64 = 1_048_576.0;

/// The five axes of the quickstart, with `sizes` sizes and 24 points for each.
pub fn five_axes(sizes: u32, backends: &[&str]) -> Results {
    let sizes: Vec<f64> = (0..sizes).map(|index| MIB * f64::from(1 + 7 * index)).collect();
    let axes = [
        numbers("broadcast.size", Unit::Bytes, &sizes),
        numbers("broadcast.block_size", Unit::Bytes, &[MIB / 16.0, MIB]),
        names("broadcast.serializer", &["bincode", "postcard", "json"]),
        numbers("job.add_rate", Unit::PerSecond, &[5e4, 5e6]),
        numbers("faults.task_failure", Unit::Count, &[0.0, 0.3]),
    ];
    let mut noise = Noise(1);
    sweep(&axes, backends, |point| measure(point, &mut noise))
}

/// JSON takes three times as long and Spark seven, block size does nothing, and 2M/s is the limit.
pub fn measure(point: &mut Point, noise: &mut Noise) {
    let number = |key: &str| point.params.get(key).and_then(Value::as_f64);
    let (size, failure, asked) = (
        number("broadcast.size").unwrap_or(MIB),
        number("faults.task_failure").unwrap_or(0.0),
        number("job.add_rate"),
    );
    let json = point.labels.get("broadcast.serializer").is_some_and(|it| it == "json");
    let slowness = if point.backend == "spark" { 7.0 } else { 1.0 };
    let ready = size / MIB * 0.004 * slowness * if json { 3.0 } else { 1.0 };
    let latency = slowness * (1.0 + failure) * if asked > Some(2e6) { 0.4 } else { 0.021 };
    let mut metrics = vec![
        ("broadcast.ready", noise.timing(ready, 6)),
        ("broadcast.encode", noise.timing(ready * 0.4, 6)),
        ("broadcast.transfer", noise.timing(ready * 0.5, 6)),
        ("broadcast.decode", noise.timing(ready * 0.8, 6)),
        (
            "broadcast.encoded_bytes",
            exact(Unit::Bytes, Better::Lower, size * if json { 1.5 } else { 1.1 }),
        ),
        ("job.time", noise.timing(0.5, 6)),
        ("job.retries", exact(Unit::Count, Better::Lower, (failure * 20.0).round())),
    ];
    if let Some(asked) = asked {
        metrics.extend([
            ("job.asked_rate", exact(Unit::PerSecond, Better::Neither, asked)),
            ("job.achieved_rate", exact(Unit::PerSecond, Better::Higher, asked.min(2e6))),
            ("job.sustained", exact(Unit::Count, Better::Neither, (asked <= 2e6).into())),
            ("accumulator.latency_p99", noise.timing(latency, 6)),
        ]);
    }
    point.metrics = metrics.into_iter().map(|(name, metric)| (name.into(), metric)).collect();
    let curve = [(0.0, 0.1), (0.5, 0.5), (0.9, 0.8), (0.99, 1.0), (0.999, 1.3), (1.0, 1.4)];
    point.latencies.insert(
        "accumulator.latency".into(),
        curve.map(|(share, it)| (share, it * latency)).into(),
    );
    let hits = AccumulatorResult {
        kind: "count".into(),
        expected: json!(8000),
        observed: json!(8000),
        ..Default::default()
    };
    point.accumulators.insert("hits".into(), hits);
    if failure > 0.0 {
        add_faults(point);
    }
}

fn add_faults(point: &mut Point) {
    for partition in 0..24 {
        let (executor, start) = (partition % 2, f64::from(partition / 2) * 0.02);
        let outcome = if partition % 5 == 3 { Outcome::Failed } else { Outcome::Succeeded };
        let end = start + 0.018;
        point.attempts.push(Attempt {
            job: 0,
            stage: 0,
            partition,
            attempt: 0,
            executor,
            start,
            end,
            outcome,
        });
        if outcome == Outcome::Failed {
            let moment = format!("job 0, stage 0, partition {partition}, attempt 0");
            point.faults.push(FiredFault {
                kind: "task-failure".into(),
                moment,
                executor: Some(executor),
                at: start,
            });
        }
    }
    point.faults_fired = point.faults.len() as u64;
}

/// Three points on two backends: one miscounts, one is skipped, and the run ends early.
pub fn troubled() -> Results {
    let mut noise = Noise(2);
    let axes = [numbers("faults.task_failure", Unit::Count, &[0.0, 0.3])];
    let mut results = sweep(&axes, &["local", "spark"], |point| measure(point, &mut noise));
    let cause = "partitions 1, 2, 4, 7 were recomputed after executor 0 was killed";
    let wrong = &mut results.points[1];
    wrong.verdict = Verdict::Fail;
    wrong.problems.push(format!("hits: expected 8000, observed 12000: {cause}"));
    wrong.rerun += " --only faults.task_failure=0.3";
    let hits = wrong.accumulators.get_mut("hits").unwrap();
    (hits.observed, hits.cause) = (json!(12000), Some(cause.into()));
    let reading = |after: &str, observed| Reading {
        after: after.into(),
        expected: json!(8000),
        observed: json!(observed),
    };
    hits.readings = vec![reading("action 0 (count)", 8000), reading("action 1 (count)", 12000)];
    let Point { scenario, backend, params, labels, .. } = results.points.pop().unwrap();
    let (verdict, problems) = (Verdict::Skipped, vec!["the run ended first".into()]);
    results.points.push(Point {
        scenario,
        backend,
        params,
        labels,
        verdict,
        problems,
        ..Point::default()
    });
    results.cut_short = Some("interrupted".into());
    results
}

/// The same with `text` wherever a user's words can go.
pub fn full_of(text: &str) -> Results {
    let quoted = serde_json::to_string(text).unwrap();
    let inner = &quoted[1..quoted.len() - 1];
    let mut json = troubled().to_json();
    for word in [
        "lookup",
        "hits",
        "task-failure",
        "task_failure",
        "spark",
        "job.retries",
        "broadcast.ready",
        "interrupted",
        "Test CPU",
        "0.1.0",
        "run-1",
        "action",
    ] {
        json = json.replace(word, &format!("{inner}{}", word.len()));
    }
    serde_json::from_str(&json.replace("\"0.3\"", &quoted)).unwrap()
}

/// Six windows over a table that is reloaded after three, without a crash and with one in window 4.
pub fn stream() -> Results {
    sweep(&[numbers("faults.driver_crash", Unit::Count, &[0.0, 0.1])], &["local"], |point| {
        let reading = |window: u32| {
            let total = json!(100 + window);
            Reading { after: format!("window {window}"), expected: total.clone(), observed: total }
        };
        let (expected, observed, readings) =
            (json!(105), json!(105), (0..6).map(reading).collect());
        let hits = AccumulatorResult {
            kind: "count".into(),
            expected,
            observed,
            readings,
            ..Default::default()
        };
        point.accumulators.insert("hits".into(), hits);
        let stored =
            |window| StoredWindow { window, versions: [("geo".into(), window / 3)].into() };
        point.windows = (0..6).map(stored).collect();
        if point.labels["faults.driver_crash"] != "0" {
            let (kind, moment) = ("driver-crash".into(), "window 4, once counted".into());
            point.faults.push(FiredFault { kind, moment, executor: None, at: 0.5 });
            point.faults_fired = 1;
        }
    })
}
