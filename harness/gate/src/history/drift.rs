//! How much slower than usual the machine was in each run, as the other timings show it.

use std::collections::HashMap;

use crate::robust::median;

/// The median of fewer is as noisy as the timing that it should steady.
const LEAST_OTHERS: usize = 4;

/// Each timing is a list of runs, with its logarithm in each. Returns, in the same shape, the
/// median of how far the run's other timings were from their usual level. A run with too few
/// others has no drift.
pub fn drifts(timings: &[Vec<(i64, f64)>]) -> Vec<Vec<f64>> {
    let off_usual = |timing: &Vec<(i64, f64)>| {
        let usual = median(&Vec::from_iter(timing.iter().map(|&(_, log)| log)));
        Vec::from_iter(timing.iter().map(|&(run, log)| (run, log - usual)))
    };
    let timings = Vec::from_iter(timings.iter().map(off_usual));
    let mut by_run: HashMap<i64, Vec<f64>> = HashMap::new();
    timings.iter().flatten().for_each(|&(run, off)| by_run.entry(run).or_default().push(off));
    by_run.values_mut().for_each(|all| all.sort_by(f64::total_cmp));
    let drift = |&(run, own): &(i64, f64)| median_without(&by_run[&run], own);
    timings.iter().map(|timing| timing.iter().map(drift).collect()).collect()
}

fn median_without(sorted: &[f64], own: f64) -> f64 {
    let others = sorted.len() - 1;
    if others < LEAST_OTHERS {
        return 0.0;
    }
    let other = |rank: usize| sorted[rank + usize::from(sorted[rank] >= own)];
    other((others - 1) / 2).midpoint(other(others / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timing_has_no_say_in_its_own_drift() {
        let sorted = [1.0, 2.0, 4.0, 8.0, 16.0];
        assert_eq!(sorted.map(|own| median_without(&sorted, own)), [6.0, 6.0, 5.0, 3.0, 3.0]);
        assert_eq!(median_without(&sorted[1..], 2.0), 0.0);
    }
}
