//! The findings of a sweep in plain sentences, each under the key that it is about.

use super::{
    Sweep, grouped,
    metrics::{
        self, ACHIEVED, ASKED, ENCODED, MEMORY, RETRIES, WASTED, bears_on, fell_behind, measured,
        telling,
    },
    ranking::statement,
};
use crate::{Metric, Point, Unit, counted, statistics::median};

/// An effect that nobody swept for is mentioned if it is clear and at least this factor.
const WORTH_A_MENTION: f64 = 1.25;

pub fn findings(sweep: &Sweep) -> Vec<(String, String)> {
    let mut findings = Vec::new();
    if let Some(backends) = sweep.backends() {
        let mut sentences = about_axis(sweep, backends);
        if sweep.points().any(|point| point.simulated) {
            sentences.push("Simulated times are not ranked against measured ones.".into());
        }
        findings.push(("backend".into(), sentences.join("\n")));
    }
    for (backend, part) in sweep.by_backend() {
        let place = match (part.points().any(|point| point.simulated), sweep.backends()) {
            (true, _) => " (simulated)".into(),
            (false, Some(_)) => format!(" on {backend}"),
            (false, None) => String::new(),
        };
        findings.push((format!("overall{place}"), overall(&part).join("\n")));
        for (index, dimension) in part.dimensions.iter().enumerate() {
            findings
                .push((format!("{}{place}", dimension.key), about_axis(&part, index).join("\n")));
        }
    }
    findings.retain(|(_, text)| !text.is_empty());
    findings
}

/// What the accumulators and the faults of these points come to.
pub fn checks(points: &[Point]) -> String {
    let accumulators = || points.iter().flat_map(|point| point.accumulators.values());
    let (all, wrong) =
        (accumulators().count(), accumulators().filter(|it| it.cause.is_some()).count());
    let values = counted(all, "accumulator value");
    let mut sentences = Vec::from_iter(match (all, wrong) {
        (0, _) => None,
        (1, 0) => Some("The accumulator agrees with the oracle.".into()),
        (1, _) => Some("The accumulator differs from the oracle.".into()),
        (_, 0) => Some(format!("All {values} agree with the oracle.")),
        (_, 1) => Some(format!("1 of {values} differs from the oracle.")),
        _ => {
            Some(format!("{} of {values} differ from the oracle.", Unit::Count.show(wrong as f64)))
        }
    });
    let faults = points.iter().fold(0_u64, |sum, point| sum.saturating_add(point.faults_fired));
    if faults > 0 {
        sentences.push(format!("{} fired.", counted(faults as usize, "fault")));
    }
    sentences.join(" ")
}

/// The range of each leading metric.
fn overall(sweep: &Sweep) -> Vec<String> {
    let ranges = metrics::leading(sweep).into_iter().filter_map(|name| {
        let mut all: Vec<_> = sweep.points().filter_map(|point| telling(point, name)).collect();
        all.sort_by(|a, b| a.median.total_cmp(&b.median));
        let [low, high] = [all.first()?, all.last()?].map(|it| it.unit.show(it.median));
        let name = metrics::opening_a_sentence(name);
        Some(match all[..] {
            [Metric { unit, cold: Some(cold), .. }] => {
                format!("{name} is {low}, and {} cold.", unit.show(*cold))
            }
            _ if low == high => format!("{name} is {low}."),
            _ => format!("{name} runs from {low} to {high}."),
        })
    });
    let mut sentences = Vec::from_iter(ranges.reduce(|all, range| format!("{all} {range}")));
    sentences.extend(pace(sweep));
    sentences
}

/// The highest asked rate that all points sustained, and the lowest and highest that some did not.
fn pace(sweep: &Sweep) -> Option<String> {
    let paced =
        sweep.points().filter_map(|point| Some((measured(point, ASKED)?.median.to_bits(), point)));
    let mut rates: Vec<_> =
        grouped(paced).into_iter().map(|(rate, points)| (f64::from_bits(rate), points)).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let show = |rate| Unit::PerSecond.show(rate);
    let any_behind =
        |(_, points): &&(f64, Vec<&Point>)| points.iter().any(|point| fell_behind(point));
    let held = rates.iter().take_while(|rate| !any_behind(rate)).last();
    let held =
        held.map(|(rate, _)| format!("Every point kept up with an add rate of {}.", show(*rate)));
    let mut behind = rates.iter().filter(any_behind);
    let behind = [behind.next(), behind.next_back()].into_iter().flatten().map(|(rate, points)| {
        let slow = || points.iter().filter(|point| fell_behind(point));
        let achieved: Vec<f64> =
            slow().filter_map(|point| Some(measured(point, ACHIEVED)?.median)).collect();
        let achieving =
            median(&achieved).map(|it| format!(", achieving {}", show(it))).unwrap_or_default();
        format!(
            "At {}, {} of {} fell behind{achieving}.",
            show(*rate),
            slow().count(),
            counted(points.len(), "point")
        )
    });
    held.into_iter().chain(behind).reduce(|all, sentence| format!("{all} {sentence}"))
}

/// A sentence or two for each metric that the axis was swept for, and for any other that it moves.
fn about_axis(sweep: &Sweep, index: usize) -> Vec<String> {
    let dimension = &sweep.dimensions[index];
    let (aimed_at, mut others): (Vec<_>, Vec<_>) =
        metrics::leading(sweep).into_iter().partition(|name| bears_on(dimension, name));
    if !dimension.is_load() {
        others.extend([ENCODED, MEMORY]);
    }
    let statements =
        |names: Vec<_>| names.into_iter().filter_map(|name| statement(sweep, index, name));
    let expected: Vec<_> = statements(aimed_at).collect();
    let mention_all = expected.is_empty();
    let unexpected =
        statements(others).filter(|it| mention_all || it.clear_size >= WORTH_A_MENTION);
    let texts = expected.into_iter().chain(unexpected).map(|statement| statement.text);
    texts.chain(retries(sweep, index)).collect()
}

/// What the highest chance of a fault costs in work that is done again.
fn retries(sweep: &Sweep, index: usize) -> Option<String> {
    let dimension = &sweep.dimensions[index];
    let last =
        dimension.levels.len().checked_sub(1).filter(|_| dimension.key.starts_with("faults."))?;
    let typical = |name| {
        let medians =
            sweep.rows_at(index, last).filter_map(|row| Some(measured(row.point, name)?.median));
        median(&medians.collect::<Vec<_>>()).filter(|&typical| typical > 0.0)
    };
    let retried = counted(typical(RETRIES)?.ceil() as usize, "extra attempt");
    let wasted =
        typical(WASTED).map(|it| format!(" and wastes {} of work", Unit::Seconds.show(it)));
    Some(format!(
        "At {}, a typical point makes {retried}{}.",
        dimension.levels[last].label,
        wasted.unwrap_or_default()
    ))
}
