//! Compares two stored results.
//!
//! The samples of one run share its machine and its minute, so they say little about how much
//! two runs differ. That comes from the history. Without one, only a gross change counts. And a
//! timing is excused as far as the machine itself was slower, as [`slowness`] estimates it.

use std::collections::BTreeSet;

use castally_results::{Metric, Results, Unit, Verdict, show_ratio};
use statrs::distribution::ContinuousCDF;

use crate::{
    Comparison, Estimate, FALSE_ALARMS, Match, Method, Policy, Status,
    busy::slowness,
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

/// Processes that wait for each other suffer more from a neighbour than a plain loop does: up to
/// the machine's slowness to this power.
const CONTENTION: f64 = 2.0;
/// From this slowness on, timings that did not regress are no pass either.
const TOO_BUSY: f64 = 1.35;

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
    let (base_slowness, new_slowness) = (slowness(base, new), slowness(new, base));
    let mut any_timing = false;
    let points = compare_points(&base.points, &new.points, policy, |index, name, from, to| {
        let key = PointKey::of(&new.points[index]);
        let series = history.iter().find(|series| series.key == key);
        let noise = series.and_then(|series| series.noise(name, [&base.id, &new.id]));
        without_history += usize::from(noise.is_none() && policy.gates(name));
        let is_worse = (undisturbed(to) - undisturbed(from)) * worsening(to.better) > 0.0;
        let is_timed = matches!(to.unit, Unit::Seconds | Unit::PerSecond);
        any_timing |= is_timed && policy.gates(name);
        let slowness = if is_worse { new_slowness } else { base_slowness };
        let excuse = if is_timed { CONTENTION * slowness.ln() } else { 0.0 };
        estimate(from, to, noise, excuse, tests, policy)
    });

    let (base_side, new_side) = ((base_name, &base.points[..]), (new_name, &new.points[..]));
    let mut comparison = Comparison::new(Method::Stored, base_side, new_side, points, policy);
    let Comparison { notes, cannot_tell, .. } = &mut comparison;
    if describe(&base.machine) != describe(&new.machine) {
        notes.push(format!(
            "The machines differ, which alone can change timings and memory: {} against {}.",
            describe(&base.machine),
            describe(&new.machine)
        ));
    }
    for (name, slowness) in [(base_name, base_slowness), (new_name, new_slowness)] {
        let busy = format!("The machine was up to {} as slow during {name}", show_ratio(slowness));
        if any_timing && slowness >= TOO_BUSY {
            cannot_tell.push(format!(
                "{busy}, which is too busy to compare timings. Run it again on an idle machine, \
                 or compare in pairs or with --instructions."
            ));
        } else if any_timing && slowness > 1.0 + policy.band {
            notes.push(format!("{busy}, so its timings have a wider margin."));
        }
    }
    if without_history > 0 {
        notes.push(format!(
            "Too little history for {without_history} of {tests} timings and memory figures: the \
             noise between runs is unknown, so only a gross change counts. Give --history with \
             {MIN_RUNS} other runs or more, or compare in pairs."
        ));
    }
    for (name, results) in [(base_name, base), (new_name, new)] {
        let any_skipped = results.with_verdict(Verdict::Skipped).next().is_some();
        let list = if any_skipped { &mut *cannot_tell } else { &mut *notes };
        list.extend(results.cut_short.iter().map(|why| {
            format!("{name} was cut short ({why}). Finish it with `castally run --resume`.")
        }));
    }
    notes.extend(changed_settings(base, new));
    comparison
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
