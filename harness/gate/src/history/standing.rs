//! Whether a change still stands as a regression, or was accepted or undone.

use std::collections::HashMap;

use serde::Serialize;

use super::{Run, Step, series::Course};
use crate::{
    Policy,
    policy::{is_counter, worsening},
};

/// How far later runs may move a change point and leave it the one that was accepted.
const DRIFT_OF_ACCEPTED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// A regression that fails the gate.
    Regressed,
    Accepted,
    /// A regression that a later change undid.
    Recovered,
    Improved,
}

/// The state of the change from the first of these levels to the second.
pub(super) fn state(course: &Course, levels: &[f64], accepted: bool, policy: &Policy) -> State {
    let worse_by = |level: f64| (level - levels[0]) * worsening(course.better);
    let allowed = if is_counter(course.exact, course.unit) { 0.0 } else { levels[0] * policy.band };
    let undone = |&later: &f64| worse_by(later) <= allowed.min(worse_by(levels[1]) / 2.0);
    if worse_by(levels[1]) <= 0.0 {
        State::Improved
    } else if accepted {
        State::Accepted
    } else if levels[2..].iter().any(undone) {
        State::Recovered
    } else {
        State::Regressed
    }
}

/// The reason for each accepted step. An acceptance covers the one regression that is nearest to
/// where it was made, and never one that began after it.
pub(super) fn accepted(course: &Course, found: &[Step], levels: &[f64]) -> HashMap<usize, String> {
    let position = |run: &Run| course.runs.partition_point(|other| other.order() < run.order());
    let drift = if course.exact { 0 } else { DRIFT_OF_ACCEPTED };
    let covered = course.acceptances.iter().filter_map(|acceptance| {
        let (placed, seen) = (position(&acceptance.first_run), position(&acceptance.latest_run));
        let worse =
            |index: usize| (levels[index + 1] - levels[index]) * worsening(course.better) > 0.0;
        let (index, _) = (found.iter().enumerate())
            .filter(|(index, step)| worse(*index) && step.at <= seen)
            .filter(|(_, step)| step.at.abs_diff(placed) <= drift)
            .min_by_key(|(_, step)| step.at.abs_diff(placed))?;
        Some((index, acceptance.reason.clone()))
    });
    covered.collect()
}
