//! A comparison as a summary.

use castally_results::{
    counted,
    grid::{Cell, Column, Tone},
    show_percent,
};

use super::{
    show_effect, show_interval,
    summary::{Group, Summary},
    word,
};
use crate::{
    Comparison, Decision, Method, MetricComparison, PointComparison, Status, policy::is_counter,
};

impl Comparison {
    /// The points, the most pressing first. Left out are exact counters that are equal, and
    /// metrics that are not gated unless they changed.
    pub fn summary(&self) -> Summary {
        let mut points: Vec<&PointComparison> = self.points.iter().collect();
        points.sort_by_key(|point| point.status);
        let figures = ["base", "new", "change", "interval", "could see"].map(Column::figures);
        let columns = [Column::words("metric")].into_iter().chain(figures);
        let worst = points.first().map_or(Status::Inconclusive, |point| point.status);
        let mut notes = self.notes.clone();
        notes.push(format!(
            "Unchanged means within {} either way. \"Could see\" is the smallest change for the \
             worse that would have shown.",
            show_percent(self.band)
        ));
        notes.extend(self.cannot_tell.iter().cloned());
        let how = match self.method {
            Method::Paired => "in pairs",
            Method::Stored => "as stored",
            Method::Instructions => "by instructions",
        };
        Summary {
            title: format!("{} (base) against {} (new), {how}", self.base, self.new),
            columns: columns.chain([Column::words("status")]).collect(),
            groups: points.into_iter().map(group).collect(),
            notes,
            tone: match self.decision() {
                Decision::Failed => Tone::Bad,
                Decision::Passed if matches!(worst, Status::Unchanged | Status::Improved) => {
                    Tone::Good
                }
                _ => Tone::Caution,
            },
            headline: self.headline(),
        }
    }

    /// The decision in a few words, with the number of points of each status.
    fn headline(&self) -> String {
        let mut statuses: Vec<Status> = self.points.iter().map(|point| point.status).collect();
        statuses.sort();
        let counts: Vec<String> = (statuses.chunk_by(PartialEq::eq))
            .map(|same| format!("{} {}", same.len(), word(same[0])))
            .collect();
        let verdict = match self.decision() {
            Decision::Failed if self.regressed() => "Regression",
            Decision::Failed => "Something is missing",
            Decision::CannotTell => "Cannot tell whether anything regressed",
            Decision::Passed => "No regression found",
        };
        format!("{verdict} in {}: {}", counted(statuses.len(), "point"), counts.join(", "))
    }
}

fn tone(status: Status) -> Tone {
    match status {
        Status::Regressed => Tone::Bad,
        Status::Improved => Tone::Good,
        Status::Missing | Status::New | Status::Inconclusive => Tone::Caution,
        Status::Unchanged => Tone::Plain,
    }
}

fn group(point: &PointComparison) -> Group {
    let shown = point.metrics.iter().filter(|(_, metric)| {
        matches!(metric.status, Status::Regressed | Status::Improved)
            || metric.gated && !is_counter(metric.exact, metric.unit)
    });
    let pairs = point.metrics.values().filter_map(|metric| metric.pairs).max();
    let pairs = pairs.map(|pairs| format!(" after {}", counted(pairs, "pair"))).unwrap_or_default();
    let accepted = if point.accepted { ", which was accepted" } else { "" };
    Group {
        title: format!("{}: {}{pairs}{accepted}", point.name, word(point.status)),
        tone: tone(point.status),
        notes: point.notes.clone(),
        rows: shown.map(|(name, metric)| row(name, metric)).collect(),
    }
}

fn row(name: &str, metric: &MetricComparison) -> Vec<Cell> {
    let status = word(metric.status);
    vec![
        name.into(),
        metric.unit.show(metric.base).into(),
        metric.unit.show(metric.new).into(),
        show_effect(metric.effect).into(),
        show_interval(metric.exact, metric.interval).into(),
        match metric.detectable {
            Some(0.0) => "any".into(),
            Some(size) => show_percent(size).into(),
            None => "nothing".into(),
        },
        if metric.gated {
            Cell::from(status).tone(tone(metric.status))
        } else {
            Cell::from(status + " (not gated)").tone(Tone::Muted)
        },
    ]
}
