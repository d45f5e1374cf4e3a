//! Replays nightly runs: stored comparisons, and change points.
//!
//! A night is what `castally run` measures by default: three fresh processes of each point, with
//! two samples each. It is one side of three successive rounds of the recording, from a moment
//! that is drawn anew for each night.

use std::error::Error;

use castally_gate::{
    Decision, Policy, Status, compare_stored,
    history::{History, Step, drifts, find_steps},
    undisturbed,
};
use castally_results::{Machine, Metric, Point, Results, Unit, Verdict};
use fastrand::Rng;

use crate::{
    Rate,
    recorded::{Recorded, RecordedPoint, unit_of},
};

const ROUNDS: usize = 3;
const SAMPLES: usize = 2;
const TRIALS: usize = 1000;
/// The runs in the history of a stored comparison, and how many comparisons share one.
const HISTORY: usize = 30;
const SHARING: usize = 10;
/// The runs in a history that is searched for change points.
const RUNS: usize = 100;

pub fn stored_rates(recorded: &Recorded, random: &mut Rng) -> Result<Vec<Rate>, Box<dyn Error>> {
    let nights = every_night(recorded);
    let draw = |random: &mut Rng| Results {
        id: random.u64(..).to_string(),
        ..nights[random.usize(..nights.len())].clone()
    };
    let cases = [(false, 0), (false, 100), (true, 0), (true, 30), (true, 100)];
    let mut outcomes = cases.map(|_| Vec::new());
    let mut undecided = Vec::new();
    for _ in 0..TRIALS / SHARING {
        let folder = tempfile::tempdir()?;
        let mut history = History::open_or_create(&folder.path().join("history"))?;
        let runs: Vec<Results> = (0..HISTORY).map(|_| draw(random)).collect();
        history.add(runs.iter().map(|run| (run, "")), Some("recorded"))?;
        let series = history.series("recorded")?;
        for ((with_history, percent), outcomes) in cases.iter().zip(&mut outcomes) {
            for _ in 0..SHARING {
                let (base, mut new) = (draw(random), draw(random));
                let point = random.usize(..recorded.points.len());
                let longest = &recorded.points[point].longest;
                let factor = 1.0 + f64::from(*percent) / 100.0;
                new.points[point].metrics.entry(longest.clone()).and_modify(|metric| {
                    metric.median *= factor;
                    metric.samples.iter_mut().for_each(|sample| *sample *= factor);
                });
                let series = if *with_history { &series[..] } else { &[] };
                let found = compare_stored(("", &base), ("", &new), series, &Policy::default());
                if (*with_history, *percent) == (false, 0) {
                    undecided.push(found.decision() == Decision::CannotTell);
                }
                outcomes.push(match percent {
                    0 => found.regressed(),
                    _ => found.points[point].metrics[longest].status == Status::Regressed,
                });
            }
        }
    }
    let rate = |((with_history, percent), outcomes)| {
        let history = if with_history { HISTORY } else { 0 };
        let case = match percent {
            0 => "no change: false alarm".into(),
            _ => format!("one point {percent}% slower: caught"),
        };
        Rate::of(format!("stored, {history} runs of history, {case}"), outcomes)
    };
    let undecided = Rate::of("stored, 0 runs of history, no change: cannot tell", undecided);
    Ok(cases.into_iter().zip(outcomes).map(rate).chain([undecided]).collect())
}

pub fn change_point_rates(recorded: &Recorded, random: &mut Rng) -> Vec<Rate> {
    let nights = every_night(recorded);
    let names = |(index, point): (usize, &Point)| {
        point.metrics.keys().map(|name| (index, name.clone())).collect::<Vec<_>>()
    };
    let series: Vec<_> = nights[0].points.iter().enumerate().flat_map(names).collect();
    let course = |runs: &[&Results], (point, metric): &(usize, String)| -> Vec<f64> {
        runs.iter().map(|run| undisturbed(&run.points[*point].metrics[metric]).ln()).collect()
    };
    let is_timing = |index: &usize| unit_of(&series[*index].1) == Unit::Seconds;
    let timings = Vec::from_iter((0..series.len()).filter(is_timing));
    let search = |courses: &[Vec<f64>]| -> Vec<Vec<Step>> {
        let by_run = |&index: &usize| (0..).zip(courses[index].iter().copied()).collect();
        let drifts = drifts(&Vec::from_iter(timings.iter().map(by_run)));
        let steps = |(index, logs): (usize, &Vec<f64>)| {
            let drift = timings.binary_search(&index).map_or(&[][..], |at| &drifts[at]);
            find_steps(logs, drift, series.len(), Policy::default().band.ln_1p())
        };
        courses.iter().enumerate().map(steps).collect()
    };

    let (mut alarms, mut found, mut placed, mut covered) = (vec![], vec![], vec![], vec![]);
    let mut placed_in_all = Vec::new();
    for trial in 0..TRIALS {
        let runs: Vec<_> = (0..RUNS).map(|_| &nights[random.usize(..nights.len())]).collect();
        let courses = Vec::from_iter(series.iter().map(|series| course(&runs, series)));
        alarms.push(search(&courses).iter().any(|steps| !steps.is_empty()));

        let (point, at) = (trial % recorded.points.len(), random.usize(20..=RUNS - 20));
        let longest = (point, recorded.points[point].longest.clone());
        let watched = series.iter().position(|series| *series == longest).unwrap_or_default();
        let with_step_in = |slowed: &[usize]| {
            let mut courses = courses.clone();
            for &index in slowed {
                courses[index][at..].iter_mut().for_each(|log| *log += 1.1_f64.ln());
            }
            search(&courses).swap_remove(watched)
        };
        let is_placed = |steps: &[Step]| matches!(steps, [step] if step.at.abs_diff(at) <= 2);
        placed_in_all.push(is_placed(&with_step_in(&timings)));
        let steps = with_step_in(&[watched]);
        found.push(!steps.is_empty());
        placed.push(is_placed(&steps));
        covered.push(steps.iter().any(|step| step.plausible.contains(&at)));
    }
    vec![
        Rate::of(format!("history of {RUNS} runs, no step: any change point"), alarms),
        Rate::of("history with a 10% step: found", found),
        Rate::of("history with a 10% step: placed within 2 runs", placed),
        Rate::of("history with a 10% step: within the widest range named", covered),
        Rate::of("history with a 10% step in every timing: placed within 2 runs", placed_in_all),
    ]
}

fn every_night(recorded: &Recorded) -> Vec<Results> {
    let rounds = recorded.points.iter().map(|point| point.pairs.len()).min().unwrap_or(0);
    let night = |first: usize, side: bool| {
        let points = recorded.points.iter().enumerate();
        let points = points.map(|(index, point)| measured(index, point, first, side)).collect();
        Results { points, ..Results::new("", Machine::default()) }
    };
    let firsts = 0..=rounds.saturating_sub(ROUNDS);
    firsts.flat_map(|first| [false, true].map(|side| night(first, side))).collect()
}

fn measured(index: usize, point: &RecordedPoint, first: usize, new_side: bool) -> Point {
    let metrics = point.pairs[0].metrics.iter().map(|(name, turns)| {
        let samples = (point.pairs.iter().skip(first).take(ROUNDS))
            .flat_map(|pair| pair.metrics[name].samples.iter().take(SAMPLES))
            .map(|&(base, new)| if new_side { new } else { base });
        (
            name.clone(),
            Metric::from_samples(unit_of(name), turns.better, false, samples.collect(), None),
        )
    });
    Point {
        scenario: index.to_string(),
        verdict: Verdict::Pass,
        metrics: metrics.collect(),
        ..Point::default()
    }
}
