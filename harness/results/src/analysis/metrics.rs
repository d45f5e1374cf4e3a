//! What reports know about the metrics of `castally run`. Any other metric is shown as it comes.

use super::{Dimension, Sweep, distinct};
use crate::{Better, METRICS, Metric, MetricInfo, Point};

pub const READY: &str = "broadcast.ready";
pub const ENCODED: &str = "broadcast.encoded_bytes";
pub const RELOAD: &str = "broadcast.reload_delay";
const JOB_TIME: &str = "job.time";
pub const ASKED: &str = "job.asked_rate";
pub const ACHIEVED: &str = "job.achieved_rate";
pub const RETRIES: &str = "job.retries";
pub const WASTED: &str = "job.wasted_time";
const LATENCY: &str = "accumulator.latency_p99";
pub const MEMORY: &str = "executor.peak_memory";
pub const SUSTAINED: &str = "job.sustained";

fn rank(name: &str) -> Option<usize> {
    METRICS.iter().position(|known| known.name == name)
}

pub fn info(name: &str) -> Option<&'static MetricInfo> {
    rank(name).map(|rank| &METRICS[rank])
}

pub fn is_known(name: &str) -> bool {
    rank(name).is_some()
}

pub fn in_words(name: &str) -> &str {
    info(name).map_or(name, |known| known.words)
}

pub fn opening_a_sentence(name: &str) -> String {
    let mut words = in_words(name).to_owned();
    if is_known(name) && !words.starts_with("p99") {
        words[..1].make_ascii_uppercase();
    }
    words
}

/// A metric of the point, if it was measured.
pub fn measured<'a>(point: &'a Point, name: &str) -> Option<&'a Metric> {
    point.metrics.get(name).filter(|metric| metric.median.is_finite())
}

/// The same, if it says something about speed: a paced job takes as long as it was told to.
pub fn telling<'a>(point: &'a Point, name: &str) -> Option<&'a Metric> {
    measured(point, name).filter(|_| name != JOB_TIME || !point.metrics.contains_key(ASKED))
}

/// Whether the backlog of a paced job grew.
pub fn fell_behind(point: &Point) -> bool {
    measured(point, SUSTAINED).is_some_and(|sustained| sustained.median < 1.0)
}

/// Every metric that some point has, the known ones first.
pub fn all<'a>(points: impl IntoIterator<Item = &'a Point>) -> Vec<&'a str> {
    let names = points.into_iter().flat_map(|point| point.metrics.keys());
    let mut names = distinct(names.map(String::as_str));
    names.sort_by_cached_key(|name| rank(name).unwrap_or(usize::MAX));
    names
}

/// The few metrics by which a sweep is judged.
pub fn leading<'a>(sweep: &Sweep<'a>) -> Vec<&'a str> {
    const MOST: usize = 4;
    let judges = |name: &&str| {
        sweep
            .points()
            .any(|point| telling(point, name).is_some_and(|it| it.better != Better::Neither))
    };
    let others = all(sweep.points()).into_iter().filter(|name| !is_known(name));
    [READY, JOB_TIME, LATENCY, RELOAD].into_iter().chain(others).filter(judges).take(MOST).collect()
}

/// Whether one would sweep this dimension in order to see this metric move.
pub fn bears_on(dimension: &Dimension, metric: &str) -> bool {
    let of_broadcast = metric.starts_with("broadcast.");
    match dimension.key.split('.').next() {
        _ if !is_known(metric) => true,
        Some("broadcast" | "broadcasts") => of_broadcast,
        Some("job" | "input" | "accumulator" | "faults") => !of_broadcast || metric == RELOAD,
        _ => true,
    }
}
