//! The paired test: says which point to measure next, and what the pairs so far show.
//!
//! It runs nothing itself, so the same code judges live processes and recordings of them.

mod e_value;
mod lead;
mod pair;
mod recording;
mod track;
mod weight;

use std::collections::BTreeMap;

use castally_results::{Better, Point, Unit};
pub use pair::{Pair, Turns};
pub use recording::Recording;
use track::{GROSS_PAIRS, Track};
use weight::weight;

use crate::{
    Comparison, Estimate, FALSE_ALARMS, Method, Policy, Status, matching::compare_points,
    policy::worsening,
};

/// The most of the time that goes into proving improvements while other points still wait.
const IMPROVEMENTS_SHARE: f64 = 0.3;

/// A paired comparison of some points within a budget.
pub struct Experiment {
    policy: Policy,
    budget: f64,
    points: Vec<ComparedPoint>,
    spent_on_improvements: f64,
}

#[derive(Default)]
struct ComparedPoint {
    pairs: usize,
    seconds: f64,
    latest_seconds: f64,
    withdrawn: bool,
    tracks: BTreeMap<String, (Better, Track)>,
    /// The highest [`Track::urgency`] among its gated metrics, or `None` once all are decided.
    urgency: Option<f64>,
    looks_improved: bool,
}

impl Experiment {
    /// `budget` is in seconds.
    pub fn new(policy: &Policy, points: usize, budget: f64) -> Self {
        let points = std::iter::repeat_with(ComparedPoint::default).take(points).collect();
        Self { policy: policy.clone(), budget, points, spent_on_improvements: 0.0 }
    }

    /// The point that should get the next pair, or `None` if all are decided or no pair fits in
    /// the seconds that are left.
    ///
    /// Each point gets one pair. Then the next always goes where a regression is likeliest to
    /// turn up, so a point that looks sound waits until the others look as sound. The choice
    /// rests on past pairs alone, so the next one is still a fair bet.
    pub fn next(&self, seconds_left: f64) -> Option<usize> {
        let open = || {
            (self.points.iter().enumerate())
                .filter(|(_, point)| !point.is_decided() && point.latest_seconds < seconds_left)
        };
        let may_prove = self.spent_on_improvements <= IMPROVEMENTS_SHARE * self.spent();
        let urgency = |point: &ComparedPoint| point.urgency.unwrap_or_default();
        let chosen = (open().find(|(_, point)| point.pairs == 0))
            .or_else(|| open().find(|(_, point)| point.looks_improved && may_prove))
            .or_else(|| open().max_by(|a, b| urgency(a.1).total_cmp(&urgency(b.1))));
        chosen.map(|(index, _)| index)
    }

    pub fn record(&mut self, index: usize, pair: &Pair) {
        let point = &mut self.points[index];
        if point.looks_improved {
            self.spent_on_improvements += pair.seconds;
        }
        point.pairs += 1;
        point.seconds += pair.seconds;
        point.latest_seconds = pair.seconds.min(point.mean_seconds());
        for (name, turns) in &pair.metrics {
            let Some(contrast) = turns.contrast() else { continue };
            let fresh =
                || (turns.better, Track::new(&self.policy, weight(name, pair, &self.policy)));
            point.tracks.entry(name.clone()).or_insert_with(fresh).1.push(contrast);
        }
        let false_alarms = self.false_alarms();
        let unproven =
            || self.gated(&self.points[index]).filter(|track| track.is_open(false_alarms));
        let urgency = unproven().map(Track::urgency).reduce(f64::max);
        let looks_improved = unproven().any(|track| track.lead.looks_improved());
        (self.points[index].urgency, self.points[index].looks_improved) = (urgency, looks_improved);
    }

    /// Gives a point no more pairs: it has failed, or one pair says all.
    pub fn withdraw(&mut self, point: usize) {
        self.points[point].withdrawn = true;
    }

    /// What the pairs so far say about a metric, if there are any. It is cheaper than
    /// [`estimate`](Self::estimate).
    pub fn status(&self, point: usize, metric: &str) -> Option<Status> {
        Some(self.points[point].tracks.get(metric)?.1.status(self.false_alarms()))
    }

    pub fn estimate(&self, point: usize, metric: &str) -> Option<Estimate> {
        let point = &self.points[point];
        let (better, track) = point.tracks.get(metric)?;
        let after_first_round = self.budget - self.first_round();
        // Had it looked slow, it would have shared the rest with the search and its false leads.
        let unused = after_first_round + point.latest_seconds - point.seconds;
        let spare = (after_first_round / 2.0).min(unused).max(0.0);
        let mut estimate = track.estimate(self.false_alarms(), spare / point.latest_seconds);
        if worsening(*better) < 0.0 {
            estimate.shift = -estimate.shift;
            estimate.interval = estimate.interval.map(|(low, high)| (-high, -low));
        }
        Some(estimate)
    }

    /// The comparison of the finished points of two sides, each with its name. The experiment's
    /// points are those of the new side.
    pub fn conclude(&self, base: (&str, &[Point]), new: (&str, &[Point])) -> Comparison {
        let estimate = |point, metric: &str, _: &_, _: &_| self.estimate(point, metric);
        let points = compare_points(base.1, new.1, &self.policy, estimate);
        let mut comparison = Comparison::new(Method::Paired, base, new, points, &self.policy);
        comparison.cannot_tell.extend(self.too_short());
        comparison
    }

    /// A point that still needs pairs before it could show even a doubling, if there is one.
    pub fn short_of_pairs(&self) -> Option<usize> {
        self.points.iter().position(|point| self.is_short_of_pairs(point))
    }

    /// A point that looks sound gets few pairs, so what counts is whether it could have had
    /// enough in the time that was spent, had it looked slow.
    fn is_short_of_pairs(&self, point: &ComparedPoint) -> bool {
        let other_first_pairs = self.first_round() - point.latest_seconds;
        let could_have_had = (self.spent() - other_first_pairs) / point.mean_seconds();
        let was_left_alone = point.pairs > 0
            && could_have_had.round() >= GROSS_PAIRS as f64
            && !self.gated(point).any(Track::has_doubled_so_far);
        !point.is_decided() && point.pairs < GROSS_PAIRS && !was_left_alone
    }

    fn too_short(&self) -> Option<String> {
        self.short_of_pairs()?;
        let slowest = self.points.iter().map(ComparedPoint::mean_seconds).fold(0.0, f64::max);
        let open = self.points.iter().filter(|point| !point.withdrawn).count();
        let needed = match slowest * (open + GROSS_PAIRS) as f64 {
            0.0 => "a larger --budget".into(),
            seconds => format!(
                "a --budget of {}s or more, as a pair takes up to {}",
                seconds.ceil(),
                Unit::Seconds.show(slowest)
            ),
        };
        Some(format!(
            "The time ran out before any verdict was possible: even a doubling takes \
             {GROSS_PAIRS} pairs of one point to show. It needs {needed}."
        ))
    }

    fn first_round(&self) -> f64 {
        self.points.iter().map(|point| point.latest_seconds).sum()
    }

    /// How many points need no more pairs.
    pub fn decided(&self) -> usize {
        self.points.iter().filter(|point| point.is_decided()).count()
    }

    fn spent(&self) -> f64 {
        self.points.iter().map(|point| point.seconds).sum()
    }

    fn gated<'a>(&'a self, point: &'a ComparedPoint) -> impl Iterator<Item = &'a Track> {
        let gated = point.tracks.iter().filter(|(name, _)| self.policy.gates(name));
        gated.map(|(_, (_, track))| track)
    }

    /// The share of the error budget for a metric of weight 1. Every point has had a pair, and so
    /// shown which metrics it has, long before any has had enough to be called changed.
    fn false_alarms(&self) -> f64 {
        let gated = self.points.iter().flat_map(|point| self.gated(point));
        FALSE_ALARMS / gated.map(|track| track.weight).sum::<f64>().max(1.0)
    }
}

impl ComparedPoint {
    fn mean_seconds(&self) -> f64 {
        self.seconds / self.pairs.max(1) as f64
    }

    fn is_decided(&self) -> bool {
        self.withdrawn || (self.pairs > 0 && self.urgency.is_none())
    }
}
