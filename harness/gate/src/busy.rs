//! Tells a busy machine from a slow program, in two stored results.

use castally_results::{Metric, Results, Unit};

use crate::{
    Match, match_points,
    robust::{median, quantile, undisturbed},
};

/// On an idle machine, the reference loop and the typical timing move this much between runs.
const USUAL_DRIFT: f64 = 1.1;
/// On an idle machine, the upper quartile of a typical timing is up to this far above the lower.
const USUAL_SCATTER: f64 = 1.3;
/// Fewer timings than this say more about the program than about the machine.
const FEWEST_TIMINGS: usize = 4;

/// How many times as slow the machine may have been during `run` as during `other`, beyond what
/// an idle machine varies. It is at least 1.
///
/// The reference loop says so directly. Load that comes and goes can miss the loop, and shows as
/// scatter in most timings. Without a reference loop, a slowdown of most timings may be the machine's.
pub(crate) fn slowness(run: &Results, other: &Results) -> f64 {
    let drift = match run.yardstick.is_empty() || other.yardstick.is_empty() {
        false => quantile(&run.yardstick, 0.75) / quantile(&other.yardstick, 0.25),
        true => typical(ratios(run, other)),
    };
    let timings = run.points.iter().flat_map(|point| point.metrics.iter());
    let scatter =
        |timing: &Metric| quantile(&timing.samples, 0.75) / quantile(&timing.samples, 0.25);
    let scatters = timings.filter(|(name, it)| is_timing(name, it)).map(|(_, it)| scatter(it));
    let excesses = [drift / USUAL_DRIFT, typical(scatters.collect()) / USUAL_SCATTER];
    excesses.into_iter().filter(|excess| excess.is_finite()).fold(1.0, f64::max)
}

/// Only headline timings count: the others are parts of them, and no further evidence.
fn is_timing(name: &str, metric: &Metric) -> bool {
    crate::HEADLINE.contains(&name) && !metric.exact && metric.unit == Unit::Seconds
}

fn ratios(run: &Results, other: &Results) -> Vec<f64> {
    let mut ratios = Vec::new();
    for matched in match_points(&other.points, &run.points) {
        let Match::Both { base, new } = matched else { continue };
        for (name, metric) in run.points[new].metrics.iter().filter(|it| is_timing(it.0, it.1)) {
            let before = other.points[base].metrics.get(name);
            ratios.extend(before.map(|before| undisturbed(metric) / undisturbed(before)));
        }
    }
    ratios
}

fn typical(mut factors: Vec<f64>) -> f64 {
    factors.retain(|factor| factor.is_finite());
    if factors.len() < FEWEST_TIMINGS { 1.0 } else { median(&factors) }
}
