//! Compares two stored results.
//!
//! The samples of one run share its machine and its minute, so they say little about how much
//! two runs differ. That comes from the history. Without one, only a gross change counts. And a
//! timing is excused as far as the machine itself was slower, by the runs' yardsticks.

use std::collections::BTreeSet;

use castally_results::{Metric, Results, Unit, show_ratio};
use statrs::distribution::ContinuousCDF;

use crate::{
    Comparison, Estimate, FALSE_ALARMS, Match, Method, Policy, Status,
    comparison::OUTPUT_FORMAT,
    context::{context, describe, differences},
    history::{MIN_RUNS, Noise, Series},
    match_points,
    matching::{PointKey, compare_points},
    policy::{MISSED_BY_INTERVAL, worsening},
    robust::{better_half, quantile, student, undisturbed},
};

/// Without a history, two runs of the same program are taken to differ by up to this factor,
/// beyond the spread of their own samples.
const GROSS: f64 = 1.5;
/// The same, for a run with too few samples to show their spread.
const GROSS_WITH_FEW_SAMPLES: f64 = 3.0;
/// Seconds by which a short time moves when the scheduler wakes one thread late.
const SCHEDULING_SLACK: f64 = 0.001;
/// Resident memory grows by huge pages, and rarely takes two more than in a long history.
const PAGING_SLACK: f64 = (4 << 20) as f64;
/// Timings have heavier tails than a normal distribution, however long the history is.
const MAX_FREEDOM: usize = 15;

/// A yardstick moves this much on an idle machine, which the other margins cover.
const USUAL_DRIFT: f64 = 1.1;
/// Processes that wait for each other suffer more from a neighbour than a plain loop does: up to
/// the yardstick's ratio to this power.
const CONTENTION: f64 = 2.0;

/// Compares two results, each with the name to show for it. `history` holds the series of the
/// machine on which they ran.
pub fn compare_stored(
    (base_name, base): (&str, &Results),
    (new_name, new): (&str, &Results),
    history: &[Series],
    policy: &Policy,
) -> Comparison {
    let metrics = new.points.iter().flat_map(|point| &point.metrics);
    let tests = metrics.filter(|(name, metric)| !metric.exact && policy.gates(name)).count();
    let mut without_history = 0;
    let points = compare_points(&base.points, &new.points, policy, |index, name, from, to| {
        let key = PointKey::of(&new.points[index]);
        let series = history.iter().find(|series| series.key == key);
        let noise = series.and_then(|series| series.noise(name, [&base.id, &new.id]));
        without_history += usize::from(noise.is_none() && policy.gates(name));
        let (faster, slower) =
            match (undisturbed(to) - undisturbed(from)) * worsening(to.better) > 0.0 {
                true => (base, new),
                false => (new, base),
            };
        let is_timed = matches!(to.unit, Unit::Seconds | Unit::PerSecond);
        let busy = drift(faster, slower).filter(|_| is_timed);
        let excuse = busy.map_or(0.0, |ratio| CONTENTION * (ratio / USUAL_DRIFT).ln());
        estimate(from, to, noise, excuse, tests, policy)
    });

    let mut notes = Vec::new();
    if describe(&base.machine) != describe(&new.machine) {
        notes.push(format!(
            "The machines differ, which alone can change timings and memory: {} against {}.",
            describe(&base.machine),
            describe(&new.machine)
        ));
    }
    for (name, ratio) in [(base_name, drift(new, base)), (new_name, drift(base, new))] {
        notes.extend(ratio.map(|ratio| {
            format!(
                "The machine was up to {} as slow during {name}, so its timings have a wider \
                 margin. Compare in pairs to see past that.",
                show_ratio(ratio)
            )
        }));
    }
    if without_history > 0 {
        notes.push(format!(
            "Too little history for {without_history} of {tests} timings and memory figures: the \
             noise between runs is unknown, so only a gross change counts. Give --history with \
             {MIN_RUNS} other runs or more, or compare in pairs."
        ));
    }
    for (name, results) in [(base_name, base), (new_name, new)] {
        notes.extend(results.cut_short.iter().map(|why| format!("{name} was cut short: {why}")));
    }
    notes.extend(changed_settings(base, new));
    Comparison {
        format: OUTPUT_FORMAT,
        method: Method::Stored,
        base: base_name.into(),
        new: new_name.into(),
        band: policy.band,
        notes,
        points,
    }
}

/// How many times as slow the machine may have been in one run as in the other, if that is unusual.
fn drift(faster: &Results, slower: &Results) -> Option<f64> {
    let ratio = quantile(&slower.yardstick, 0.75) / quantile(&faster.yardstick, 0.25);
    // A run without a yardstick makes it NaN.
    (ratio > USUAL_DRIFT && ratio.is_finite()).then_some(ratio)
}

/// One note that names the versions, settings and inputs that differ.
fn changed_settings(base: &Results, new: &Results) -> Option<String> {
    let mut keys = BTreeSet::from(["machine".to_owned()]);
    let mut changed = Vec::new();
    for matched in match_points(&base.points, &new.points) {
        let Match::Both { base: from, new: to } = matched else { continue };
        let found = differences(&context(base, &base.points[from]), &context(new, &new.points[to]));
        let first_of_key = found.into_iter().filter(|found| keys.insert(found.key.clone()));
        changed.extend(first_of_key.map(|difference| difference.to_string()));
    }
    (!changed.is_empty()).then(|| format!("Also changed: {}.", changed.join("; ")))
}

fn estimate(
    base: &Metric,
    new: &Metric,
    noise: Option<Noise>,
    excuse: f64,
    tests: usize,
    policy: &Policy,
) -> Option<Estimate> {
    let positive = |metric: &Metric| undisturbed(metric) > 0.0 && !metric.samples.is_empty();
    if !positive(base) || !positive(new) {
        return None;
    }
    let shift = (undisturbed(new) / undisturbed(base)).ln();
    let gross = gross_margin(base, new);
    let (reach, proof) = noise.map_or((gross, gross), |noise| {
        // A run that was noisier than its history is trusted no further than its own samples.
        let error = [base, new].map(|metric| noise.deviation.max(error_of_run(metric)));
        let error = error[0].hypot(error[1]);
        let tails = student(noise.freedom.min(MAX_FREEDOM));
        let beyond = |chance: f64| -error * tails.inverse_cdf(chance);
        (beyond(MISSED_BY_INTERVAL / 2.0), beyond(FALSE_ALARMS / tests.max(1) as f64))
    });
    let paging = if new.unit == Unit::Bytes { (PAGING_SLACK / base.median).ln_1p() } else { 0.0 };
    let (reach, detectable) = (reach + excuse, (proof + paging).max(policy.log_floor()) + excuse);
    let status = if shift.abs() > detectable {
        Status::of_change(shift * worsening(new.better))
    } else if shift.abs() + reach <= policy.log_band() {
        Status::Unchanged
    } else {
        Status::Inconclusive
    };
    Some(Estimate {
        status,
        shift,
        interval: Some((shift - reach, shift + reach)),
        detectable: Some(detectable),
        pairs: None,
    })
}

/// How large a change must be to count as gross: the facing quartiles of the two runs must be
/// [`GROSS`] apart.
fn gross_margin(base: &Metric, new: &Metric) -> f64 {
    let (lower, higher) = if base.median <= new.median { (base, new) } else { (new, base) };
    let few = base.samples.len().min(new.samples.len()) < 3;
    let factor = if few { GROSS_WITH_FEW_SAMPLES } else { GROSS };
    let slack = if new.unit == Unit::Seconds { SCHEDULING_SLACK } else { 0.0 };
    let above = (quantile(&lower.samples, 0.75) / better_half(lower)).max(1.0);
    let below = (better_half(higher) / quantile(&higher.samples, 0.25)).max(1.0);
    ((factor * above + slack / lower.median) * below).min(f64::MAX).ln()
}

/// The standard error of a run's figure, as a fraction of it, from the spread of the better half.
fn error_of_run(metric: &Metric) -> f64 {
    // The quartile of a normal distribution is this many deviations from its median.
    const QUARTILE: f64 = 0.6745;
    let quartile = quantile(&metric.samples, 0.5 - 0.25 * worsening(metric.better));
    let spread = (metric.median - quartile).abs() / QUARTILE / metric.median;
    spread / (metric.samples.len() as f64).sqrt()
}
