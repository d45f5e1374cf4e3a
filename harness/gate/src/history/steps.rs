//! Finds the runs at which a noisy series steps to a new level.
//!
//! Lone wild runs are first pulled towards their neighbours. Candidates then come from seeded
//! binary segmentation (Kovács and others, Biometrika 110, 2023), which takes log-linear
//! time and also finds short excursions. The weakest candidate is dropped until each one left
//! passes two tests, corrected for every place and series that was searched.
//!
//! A timing is searched twice. Less the machine's drift, it shows smaller steps of its own. As it
//! is, it shows those that it shares with most other timings.

use std::{
    cmp::Ordering,
    ops::{Range, RangeInclusive},
};

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF};

use crate::{
    FALSE_ALARMS,
    robust::{deviation, mean, median, student},
};

/// The fewest runs that make a level. One or two odd runs are a bad night, not a change.
pub(super) const MIN_LEVEL: usize = 3;
/// Noise is never taken to be less than this, although memory figures can repeat exactly.
const MIN_NOISE: f64 = 0.003;
/// How many deviations a run may stand from its neighbours before it is pulled in.
const WILD: f64 = 3.0;
/// The t statistic that makes a split a candidate.
const CANDIDATE: f64 = 4.0;
/// The t statistic, 1% on one side, with which a step must also show before the drift is taken
/// out. Otherwise a timing would seem to regress when most others improve.
const CONFIRMED: f64 = 2.33;
/// A place is plausible while twice its log-likelihood is within this of the best: the 95% point
/// of the larger of two exponential variables, one for each side.
const PLAUSIBLE: f64 = 7.35;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The first run on the new level.
    pub at: usize,
    /// The runs that could be the first.
    pub plausible: RangeInclusive<usize>,
    /// The standard error of the step's size.
    pub error: f64,
}

/// The steps of at least `least` in `logs`, which is one of `searched` such series. `drift` is
/// the machine's in each run, or empty.
pub fn find(logs: &[f64], drift: &[f64], searched: usize, least: f64) -> Vec<Step> {
    if logs.len() < 2 * MIN_LEVEL {
        return Vec::new();
    }
    let mut chance = FALSE_ALARMS / (searched.max(1) * logs.len()) as f64;
    let mut own = Vec::new();
    if drift.iter().any(|&drift| drift != 0.0) {
        chance /= 2.0;
        let steadied = Vec::from_iter(logs.iter().zip(drift).map(|(log, drift)| log - drift));
        own = Signal::new(&steadied).steps(&[], chance, least);
    }
    Signal::new(logs).steps(&own, chance, least).into_iter().map(|judged| judged.step).collect()
}

/// The stretches between these cuts of `runs` runs.
pub(super) fn levels(cuts: impl Iterator<Item = usize>, runs: usize) -> Vec<Range<usize>> {
    let mut start = 0;
    cuts.chain([runs]).map(|end| std::mem::replace(&mut start, end)..end).collect()
}

/// The deviation of one run, from the differences between near runs, of which a step spoils few.
pub(super) fn noise(logs: &[f64]) -> f64 {
    let differences = |lag| logs.iter().zip(logs.iter().skip(lag)).map(|(a, b)| b - a);
    let near: Vec<f64> = differences(1).chain(differences(2)).collect();
    (deviation(&near, 0.0) / std::f64::consts::SQRT_2).max(MIN_NOISE)
}

/// The two levels on either side of a cut.
fn around(cuts: &[usize], index: usize, runs: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| cuts[before])..*cuts.get(index + 1).unwrap_or(&runs)
}

struct Signal<'a> {
    logs: &'a [f64],
    noise: f64,
    /// The logs, with wild ones pulled in.
    tamed: Vec<f64>,
    /// The sum of the tamed logs before each position.
    sums: Vec<f64>,
}

struct Judged {
    step: Step,
    shift: f64,
    /// That noise alone would look like this at one given place.
    chance: f64,
}

impl Judged {
    fn strength(&self) -> f64 {
        self.shift.abs() / self.step.error
    }
}

impl<'a> Signal<'a> {
    fn new(logs: &'a [f64]) -> Self {
        const WINDOW: usize = 2 * MIN_LEVEL - 1;
        let noise = noise(logs);
        let tame = |(run, log): (usize, &f64)| {
            let start = run.saturating_sub(WINDOW / 2).min(logs.len() - WINDOW);
            let mut window: [f64; WINDOW] = std::array::from_fn(|offset| logs[start + offset]);
            window.sort_unstable_by(f64::total_cmp);
            let local = window[WINDOW / 2];
            log.clamp(local - WILD * noise, local + WILD * noise)
        };
        let tamed: Vec<f64> = logs.iter().enumerate().map(tame).collect();
        let mut sums = vec![0.0];
        tamed.iter().for_each(|log| sums.push(sums[sums.len() - 1] + log));
        Self { logs, noise, tamed, sums }
    }

    /// The `own` steps are proven and placed already, and need only show in this signal too.
    fn steps(&self, own: &[Judged], chance: f64, least: f64) -> Vec<Judged> {
        let own_at = |at: usize| own.iter().find(|own| own.step.at == at);
        let holds = |judged: &Judged| match own_at(judged.step.at) {
            Some(own) => {
                judged.shift * own.shift.signum() >= least && judged.strength() >= CONFIRMED
            }
            None => judged.chance <= chance && judged.shift.abs() >= least,
        };
        let mut cuts = self.candidates();
        cuts.retain(|at| own.iter().all(|own| own.step.at.abs_diff(*at) >= MIN_LEVEL));
        cuts.extend(own.iter().map(|own| own.step.at));
        cuts.sort_unstable();
        loop {
            // Moving one cut changes the best place of the next, so they settle in order.
            for index in 0..cuts.len() {
                if own_at(cuts[index]).is_none() {
                    let best = self.best_cut(around(&cuts, index, self.logs.len()));
                    cuts[index] = best.map_or(cuts[index], |(at, _)| at);
                }
            }
            let judge = |index: usize| {
                let mut judged = self.judge(around(&cuts, index, self.logs.len()), cuts[index]);
                if let Some(own) = own_at(cuts[index]) {
                    judged.step.plausible = own.step.plausible.clone();
                }
                judged
            };
            let judged = Vec::from_iter((0..cuts.len()).map(judge));
            let rank = |judged: &Judged| (own_at(judged.step.at).is_some(), judged.strength());
            let weakest = (judged.iter().enumerate())
                .filter(|(_, judged)| !holds(judged))
                .min_by(|(_, a), (_, b)| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal));
            match weakest {
                Some((index, _)) => cuts.remove(index),
                None => return judged,
            };
        }
    }

    fn level(&self, runs: Range<usize>) -> f64 {
        (self.sums[runs.end] - self.sums[runs.start]) / runs.len() as f64
    }

    /// How much a cut lowers the sum of squared residuals within `runs`.
    fn gain(&self, runs: &Range<usize>, at: usize) -> f64 {
        let weight = ((at - runs.start) * (runs.end - at)) as f64 / runs.len() as f64;
        weight * (self.level(at..runs.end) - self.level(runs.start..at)).powi(2)
    }

    fn places(runs: &Range<usize>) -> RangeInclusive<usize> {
        runs.start + MIN_LEVEL..=runs.end.saturating_sub(MIN_LEVEL)
    }

    fn best_cut(&self, runs: Range<usize>) -> Option<(usize, f64)> {
        let cuts = Self::places(&runs).map(|at| (at, self.gain(&runs, at)));
        cuts.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The best cut of each of a fixed set of overlapping windows, taken greedily: a window that
    /// holds a cut already is spent.
    fn candidates(&self) -> Vec<usize> {
        let runs = self.logs.len();
        let mut found = Vec::new();
        let mut width = runs;
        while width >= 2 * MIN_LEVEL {
            for start in (0..runs - width).step_by(width / 3).chain([runs - width]) {
                let best = self.best_cut(start..start + width);
                let strong = best.filter(|(_, gain)| gain.sqrt() > CANDIDATE * self.noise);
                found.extend(strong.map(|(at, gain)| (gain, at, start..start + width)));
            }
            width = width * 7 / 10;
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut cuts = std::collections::BTreeSet::new();
        for (_, at, window) in found {
            if cuts.range(window.start + 1..window.end).next().is_none() {
                cuts.insert(at);
            }
        }
        cuts.into_iter().collect()
    }

    fn judge(&self, runs: Range<usize>, at: usize) -> Judged {
        let (before, after) = (runs.start..at, at..runs.end);
        let (variance, spell) = self.scatter([before.clone(), after.clone()]);
        let variance = variance * spell;
        let error = (variance / before.len() as f64 + variance / after.len() as f64).sqrt();
        let shift = self.level(after.clone()) - self.level(before.clone());
        let freedom = (self.logs.len() - 2) as f64 / spell;
        let by_t_test = 2.0 * student(freedom as usize).sf(shift.abs() / error);
        let best = self.gain(&runs, at);
        let mut near = Self::places(&runs)
            .filter(|&other| best - self.gain(&runs, other) <= PLAUSIBLE * variance);
        let first = near.next().unwrap_or(at);
        let plausible = first..=near.next_back().unwrap_or(first);
        let chance = by_t_test.max(self.chance_by_precedent(before, after));
        Judged { step: Step { at, plausible, error }, shift, chance }
    }

    /// The variance of a run, and how many runs are worth one independent run: more than one if
    /// slow runs come in spells, as in an AR(1) process.
    fn scatter(&self, levels: [Range<usize>; 2]) -> (f64, f64) {
        let residuals: Vec<f64> = (levels.into_iter())
            .flat_map(|runs| {
                let level = self.level(runs.clone());
                self.tamed[runs].iter().map(move |log| log - level)
            })
            .collect();
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        let variance = (squares / (residuals.len() - 2) as f64).max(self.noise.powi(2));
        let lagged = mean(residuals.windows(2).map(|pair| pair[0] * pair[1]));
        let correlation = (lagged / variance).clamp(0.0, 0.8);
        (variance, (1.0 + correlation) / (1.0 - correlation))
    }

    /// The chance that the shorter level is a streak of the odd runs that the longer one has too.
    /// Taming hides those from the t test, which would take a machine with a slow mode for changed.
    fn chance_by_precedent(&self, before: Range<usize>, after: Range<usize>) -> f64 {
        let mut levels = [&self.logs[before], &self.logs[after]];
        levels.sort_by_key(|level| level.len());
        let [short, long] = levels;
        let (odd, usual) = (median(short), median(long));
        let is_odd = |log: &&f64| (*log - odd).abs() < (*log - usual).abs();
        let [streak, precedents] = levels.map(|level| level.iter().filter(is_odd).count());
        let Ok(odd_runs) = Binomial::new(precedents as f64 / long.len() as f64, short.len() as u64)
        else {
            return 1.0;
        };
        if streak < MIN_LEVEL { 1.0 } else { odd_runs.sf(streak as u64 - 1) }
    }
}
