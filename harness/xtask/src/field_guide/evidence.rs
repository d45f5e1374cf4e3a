//! Finds points and their figures in the results of several runs.

use castally_results::{Metric, Point, Results, Verdict};

/// Why a claim cannot be judged.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Gap(pub String);

/// Swept keys, each with the label that it must have.
pub type Labels<'a> = &'a [(&'a str, &'a str)];

/// The results that speak for the engine, or those that speak for Spark.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub runs: &'a [Results],
    pub backend: &'static str,
    pub is_spark: bool,
}

impl<'a> Side<'a> {
    /// The points with these labels that ran, whether or not they passed.
    pub fn points(self, scenario: &str, labels: Labels) -> Result<Vec<&'a Point>, Gap> {
        let points = || self.runs.iter().flat_map(|run| &run.points);
        let candidates = || {
            points().filter(|point| {
                (point.scenario.as_str(), point.backend.as_str()) == (scenario, self.backend)
                    && labels.iter().all(|(key, label)| {
                        point.labels.get(*key).is_none_or(|found| found == label)
                    })
            })
        };
        // A backend drops a label that means nothing to it, so a point that has the label wins.
        let named = |point: &Point| {
            labels.iter().filter(|(key, _)| point.labels.contains_key(*key)).count()
        };
        let most = candidates()
            .map(named)
            .max()
            .ok_or_else(|| Gap(format!("{scenario} has no such result on {}", self.backend)))?;
        let usable = |point: &'a Point| match point.verdict {
            Verdict::Skipped => Err(trouble(point)),
            _ if point.rerun.contains(" --quick") => {
                Err(Gap(format!("{} ran with --quick, on less data", point.name())))
            }
            _ => Ok(point),
        };
        candidates().filter(|point| named(point) == most).map(usable).collect()
    }

    /// The one point with these labels. It may have failed, since a miscount is evidence too.
    pub fn point(self, scenario: &str, labels: Labels) -> Result<&'a Point, Gap> {
        match self.points(scenario, labels)?[..] {
            [point] => Ok(point),
            _ => Err(Gap(format!("{scenario} has several such results on {}", self.backend))),
        }
    }
}

/// What went wrong at a point.
pub fn trouble(point: &Point) -> Gap {
    let problem = point.problems.first().map_or("it lacks a figure", String::as_str);
    Gap(format!("{}: {problem}", point.name()))
}

/// A metric of a point that passed. The speed of a wrong answer proves nothing.
pub fn metric<'a>(point: &'a Point, name: &str) -> Result<&'a Metric, Gap> {
    point.metrics.get(name).filter(|_| point.verdict == Verdict::Pass).ok_or_else(|| trouble(point))
}

/// Each sample's time for its job, and for its broadcasts if it has any.
pub fn whole_time(point: &Point) -> Result<Metric, Gap> {
    let job = metric(point, "job.time")?;
    let mut samples = job.samples.clone();
    if let Some(ready) = point.metrics.get("broadcast.ready") {
        samples.iter_mut().zip(&ready.samples).for_each(|(time, ready)| *time += ready);
    }
    Ok(with_samples(job, samples))
}

/// One metric with the samples of all these points.
pub fn pooled(points: &[&Point], name: &str) -> Result<Metric, Gap> {
    let metrics = points.iter().map(|point| metric(point, name)).collect::<Result<Vec<_>, _>>()?;
    let first = metrics.first().ok_or_else(|| Gap(format!("no point has {name}")))?;
    Ok(with_samples(first, metrics.iter().flat_map(|it| &it.samples).copied().collect()))
}

fn with_samples(like: &Metric, samples: Vec<f64>) -> Metric {
    Metric::from_samples(like.unit, like.better, false, samples, None)
}

/// The note or problem that holds `words`.
pub fn remark<'a>(point: &'a Point, words: &str) -> Option<&'a str> {
    point.notes.iter().chain(&point.problems).map(String::as_str).find(|it| it.contains(words))
}
