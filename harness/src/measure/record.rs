//! What results keep of a sample's trace and of a point's data.

use std::collections::BTreeMap;

use castally_results::{Attempt, FiredFault, MOST_EVENTS, Point, StoredWindow};
use castally_scenario::{Scenario, data::Data};

use crate::{check::moment_in_words, observation::Observation};

pub(super) fn trace(scenario: &Scenario, observation: &Observation, point: &mut Point) {
    let fault = |seen: &castally_trace::FiredFault| FiredFault {
        kind: seen.fault.kind.to_string(),
        moment: moment_in_words(seen.fault.moment),
        executor: seen.executor,
        at: seen.at.as_secs_f64(),
    };
    let attempt = |seen: &castally_trace::Attempt| Attempt {
        job: seen.job,
        stage: crate::outline::stage_number(scenario, seen.stage),
        partition: seen.partition,
        attempt: seen.attempt,
        executor: seen.executor,
        start: seen.start.as_secs_f64(),
        end: seen.end.as_secs_f64(),
        outcome: seen.outcome,
    };
    let attempts = if observation.trace.faults.is_empty() { 0 } else { MOST_EVENTS };
    point.faults_fired = observation.trace.faults.len() as u64;
    point.faults = observation.trace.faults.iter().take(MOST_EVENTS).map(fault).collect();
    point.attempts = observation.trace.attempts.iter().take(attempts).map(attempt).collect();
    let windows = observation.windows.iter();
    point.windows = windows
        .map(|it| StoredWindow { window: it.window, versions: it.versions.clone() })
        .collect();
}

/// A digest of what was read from each of the user's files, so that a change of data shows.
/// Generated data follows from the scenario and the version of castally.
pub(super) fn fingerprints(scenario: &Scenario, data: &Data) -> BTreeMap<String, String> {
    let mut fingerprints = BTreeMap::new();
    if scenario.input.file.is_some() {
        fingerprints.insert("data.input".into(), format!("{:016x}", data.input.digest()));
    }
    for (name, _) in scenario.broadcasts.iter().filter(|(_, table)| table.file.is_some()) {
        let digests = data.tables[name].iter().map(|it| format!("{:016x}", it.digest()));
        fingerprints.insert(format!("data.{name}"), Vec::from_iter(digests).join(" "));
    }
    fingerprints
}
