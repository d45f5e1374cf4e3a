//! A stream's store holds each window once, with its own records.

use castally_trace::numbered;

use super::{Checker, Findings, Symptom};
use crate::observation::Observation;

pub(super) fn check(
    checker: &Checker,
    observation: &Observation,
    stopped: bool,
    findings: &mut Findings,
) {
    if checker.scenario.stream.is_none() {
        return;
    }
    let segments = checker.oracle.segments();
    let mut stored = vec![0u32; segments.len()];
    let (mut strange, mut incomplete) = (Vec::new(), Vec::new());
    for window in &observation.windows {
        let index = window.window as usize;
        if let Some(times) = stored.get_mut(index) {
            *times += 1;
        }
        if segments.get(index).is_none_or(|segment| segment.records != window.records) {
            strange.push(window.window);
        }
        if window.totals.len() != checker.scenario.accumulators.len() {
            incomplete.push(window.window);
        }
    }
    let failed = observation.jobs.last().filter(|_| stopped).map(|job| job.segment);
    let due = failed.unwrap_or(segments.len() as u32);
    let those = |test: &dyn Fn(u32, u32) -> bool| -> Vec<u32> {
        (0..).zip(&stored).filter(|&(window, &times)| test(window, times)).map(|it| it.0).collect()
    };
    let wrongs = [
        (those(&|window, times| window < due && times == 0), "lacks"),
        (those(&|_, times| times > 1), "holds more than one total for"),
        (those(&|window, times| window >= due && times > 0), "holds, despite the failure,"),
        (strange, "holds the wrong range of records for"),
        (incomplete, "lacks an accumulator in"),
    ];
    for (windows, wrong) in wrongs.into_iter().filter(|(windows, _)| !windows.is_empty()) {
        let message = format!("the store {wrong} {}", numbered("window", windows));
        findings.fail(Symptom::WrongWindow, message);
    }
}
