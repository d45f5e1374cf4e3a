//! Finds figures in the folder that `cargo xtask versus-spark` fills.

use std::{fs, path::PathBuf};

use castally_results::{Better, Metric, Point, RESULTS_FILE, Results, Verdict};
use serde::Deserialize;

use super::goals::Labels;
use crate::workspace::Fallible;

pub struct Runs(pub PathBuf);

/// A line of the engine's `floors` benchmark.
#[derive(Deserialize)]
pub struct Floor {
    name: String,
    pub unit: String,
    pub engine: f64,
    pub floor: f64,
    pub ratio: f64,
}

/// Lower is better.
pub fn cost(metric: &Metric) -> f64 {
    if metric.better == Better::Higher { 1.0 / metric.median } else { metric.median }
}

impl Runs {
    pub fn read(&self, scenario: &str, backend: &str) -> Fallible<Results> {
        Ok(Results::read(&self.0.join(format!("{scenario}-{backend}")).join(RESULTS_FILE))?)
    }

    /// The best figure among a backend's points with these labels. All of them must have passed.
    pub fn best(
        &self,
        scenario: &str,
        backend: &str,
        labels: Labels,
        metric: &str,
    ) -> Fallible<Metric> {
        let fits = |point: &Point| {
            let has =
                |&(key, label): &(&str, &str)| point.labels.get(key).is_none_or(|it| it == label);
            labels.iter().all(has)
        };
        let points: Vec<Point> =
            self.read(scenario, backend)?.points.into_iter().filter(fits).collect();
        if let Some(point) = points.iter().find(|point| point.verdict != Verdict::Pass) {
            return Err(format!("{} did not pass", point.name()).into());
        }
        let figures = points.into_iter().filter_map(|mut point| point.metrics.remove(metric));
        let best = figures.min_by(|a, b| cost(a).total_cmp(&cost(b)));
        Ok(best.ok_or(format!("`{scenario}` has no {metric} on {backend} for {labels:?}"))?)
    }

    pub fn sweep_seconds(&self, backend: &str) -> Fallible<f64> {
        let nanoseconds = fs::read_to_string(self.0.join(format!("sweep-{backend}/nanoseconds")))?;
        Ok(nanoseconds.trim().parse::<f64>()? / 1e9)
    }

    pub fn floor(&self, name: &str) -> Fallible<Floor> {
        let lines = fs::read_to_string(self.0.join("floors.jsonl"))?;
        let floors: Vec<Floor> =
            lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let found = floors.into_iter().find(|floor| floor.name == name);
        Ok(found.ok_or(format!("the benchmark has no `{name}`"))?)
    }
}
