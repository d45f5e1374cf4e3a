//! The findings of a sweep in plain sentences, each under the key that it is about.

use super::{
    Row, Sweep,
    comparison::statement,
    grouped, method,
    metrics::{self, ENCODED, MEMORY, RETRIES, WASTED, bears_on, measured, telling},
    pace::pace,
};
use crate::{Better, Metric, Point, Unit, counted, statistics::median};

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
    for (backend, whole) in sweep.split(|point| point.backend.clone()) {
        // A point that never started has no figures, and no way in which they were measured.
        let mut parts = whole.split(method::of);
        parts.retain(|(_, part)| part.points().any(|point| !point.metrics.is_empty()));
        if parts.len() > 1 {
            let ways = parts.iter().map(|(way, part)| format!("{} with {way}", part.rows.len()));
            let ways = Vec::from_iter(ways).join("; ");
            let text = format!(
                "The points on {backend} were measured in different ways ({ways}), and are \
                 compared only within each."
            );
            findings.push(("not compared".into(), text));
        }
        for (way, part) in &parts {
            let mut place = match (part.points().any(|point| point.simulated), sweep.backends()) {
                (true, _) => " (simulated)".into(),
                (false, Some(_)) => format!(" on {backend}"),
                (false, None) => String::new(),
            };
            if parts.len() > 1 {
                place += &format!(", {way}");
            }
            findings.push((format!("overall{place}"), overall(part).join("\n")));
            for (index, axis) in part.dimensions.iter().enumerate() {
                findings.push((format!("{}{place}", axis.key), about_axis(part, index).join("\n")));
            }
        }
    }
    findings.retain(|(_, text)| !text.is_empty());
    findings
}

/// What the accumulators and the faults of these points come to.
pub fn checks(points: &[Point]) -> String {
    const EXPECTED: &str = "what is expected from a sequential run";
    let accumulators = || points.iter().flat_map(|point| point.accumulators.values());
    let (all, wrong) =
        (accumulators().count(), accumulators().filter(|it| it.cause.is_some()).count());
    let values = counted(all, "accumulator value");
    let mut sentences = Vec::from_iter(match (all, wrong) {
        (0, _) => None,
        (1, 0) => Some(format!("The accumulator agrees with {EXPECTED}.")),
        (1, _) => Some(format!("The accumulator differs from {EXPECTED}.")),
        (_, 0) => Some(format!("All {values} agree with {EXPECTED}.")),
        (_, 1) => Some(format!("1 of {values} differs from {EXPECTED}.")),
        _ => {
            Some(format!("{} of {values} differ from {EXPECTED}.", Unit::Count.show(wrong as f64)))
        }
    });
    let faulted = || points.iter().filter(|point| point.faults_fired > 0);
    let faults = faulted().fold(0_u64, |sum, point| sum.saturating_add(point.faults_fired));
    let faults = counted(faults as usize, "fault");
    sentences.extend(match faulted().count() {
        0 => None,
        1 => Some(format!("castally injected {faults} on purpose, counting one sample.")),
        hit => Some(format!(
            "castally injected {faults} on purpose, counting one sample of each of {}.",
            counted(hit, "point")
        )),
    });
    sentences.join(" ")
}

/// The range of each leading metric, and whether paced jobs kept up.
fn overall(sweep: &Sweep) -> Vec<String> {
    let mut sentences = Vec::new();
    let mut fetching_differs = false;
    for name in metrics::leading(sweep) {
        let found = sweep.rows.iter().filter_map(|row| Some((row, telling(row.point, name)?)));
        let ways = grouped(found.map(|it| (it.0.on_demand(name), it)));
        let mixed = ways.len() > 1;
        fetching_differs |= mixed;
        sentences.extend(ways.into_iter().filter_map(|(tables, found)| {
            let way = match tables {
                _ if !mixed => String::new(),
                [] => " of tables sent at once".into(),
                _ => format!(" with {} fetched on demand", tables.join(" and ")),
            };
            range(sweep, metrics::opening_a_sentence(name) + &way, found)
        }));
    }
    sentences.extend(fetching_differs.then(|| method::ON_DEMAND.into()));
    sentences.extend(pace(sweep));
    sentences
}

fn range(sweep: &Sweep, name: String, mut found: Vec<(&Row, &Metric)>) -> Option<String> {
    found.sort_by(|a, b| a.1.median.total_cmp(&b.1.median));
    let (lowest, highest) = (found.first()?, found.last()?);
    let [low, high] = [lowest, highest].map(|(_, it)| it.unit.show(it.median));
    let among = if found.len() < sweep.rows.len() {
        format!(" at {} of {}", found.len(), counted(sweep.rows.len(), "point"))
    } else {
        String::new()
    };
    let (worst, end) =
        if lowest.1.better == Better::Higher { (lowest, "lowest") } else { (highest, "highest") };
    let place = sweep.describe(worst.0, &[]);
    Some(match found[..] {
        [(_, Metric { unit, cold: Some(cold), .. })] => {
            format!("{name} is {low}{among}, and {} before warm-up.", unit.show(*cold))
        }
        _ if low == high => format!("{name} is {low}{among}."),
        _ if place.is_empty() => format!("{name} runs from {low} to {high}{among}."),
        _ => format!("{name} runs from {low} to {high}{among}, and is {end} at {place}."),
    })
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

/// The work that is done again at the two ends of an axis of faults, over the points that pair up.
fn retries(sweep: &Sweep, index: usize) -> Option<String> {
    let dimension = &sweep.dimensions[index];
    let last = dimension.levels.len().checked_sub(1).filter(|&last| last > 0)?;
    if !dimension.key.starts_with("faults.") {
        return None;
    }
    let pairs = sweep.pairs(index, 0, last);
    let ends = |name| {
        let both = pairs.iter().filter_map(|(from, to)| {
            Some((measured(from.point, name)?.median, measured(to.point, name)?.median))
        });
        let (from, to): (Vec<_>, Vec<_>) = both.unzip();
        median(&from).zip(median(&to)).filter(|&(from, to)| from > 0.0 || to > 0.0)
    };
    let shown = |(from, to), unit: Unit| format!("from {} to {}", unit.show(from), unit.show(to));
    let wasted = ends(WASTED).map(|it| format!(", and wasted time {}", shown(it, Unit::Seconds)));
    Some(format!(
        "From {} to {}, retries go {}{}{}.",
        dimension.levels[0].label,
        dimension.levels[last].label,
        shown(ends(RETRIES)?, Unit::Count),
        wasted.unwrap_or_default(),
        if pairs.len() > 1 { " (medians over the points)" } else { "" }
    ))
}
