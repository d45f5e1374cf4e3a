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

use castally_results::{Better, Point};
pub use pair::{Pair, Turns};
pub use recording::Recording;
use track::Track;
use weight::weight;

use crate::{
    Comparison, Estimate, FALSE_ALARMS, Method, Policy, Status, comparison::OUTPUT_FORMAT,
    matching::compare_points, policy::worsening,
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
        point.latest_seconds = pair.seconds.min(point.seconds / point.pairs as f64);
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
        let first_round: f64 = self.points.iter().map(|point| point.latest_seconds).sum();
        // Had it looked slow, it would have shared the rest with the search and its false leads.
        let spare = ((self.budget - first_round) / 2.0).max(0.0);
        let mut estimate = track.estimate(self.false_alarms(), spare / point.latest_seconds);
        if worsening(*better) < 0.0 {
            estimate.shift = -estimate.shift;
            estimate.interval = estimate.interval.map(|(low, high)| (-high, -low));
        }
        Some(estimate)
    }

    /// The comparison of the finished points of two sides, each with its name. The experiment's
    /// points are those of the new side.
    pub fn conclude(
        &self,
        (base_name, base): (&str, &[Point]),
        (new_name, new): (&str, &[Point]),
    ) -> Comparison {
        Comparison {
            format: OUTPUT_FORMAT,
            method: Method::Paired,
            base: base_name.into(),
            new: new_name.into(),
            band: self.policy.band,
            notes: Vec::new(),
            points: compare_points(base, new, &self.policy, |point, metric, _, _| {
                self.estimate(point, metric)
            }),
        }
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
    fn is_decided(&self) -> bool {
        self.withdrawn || (self.pairs > 0 && self.urgency.is_none())
    }
}
