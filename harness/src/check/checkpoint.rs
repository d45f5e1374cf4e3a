//! Pairs each reading of the accumulators with the oracle's.

use std::{collections::BTreeMap, sync::Arc};

use castally_results::AccumulatorResult;
use serde_json::{Value, json};

use super::{Checker, Findings};
use crate::{
    Json,
    observation::{Observation, Reading},
    oracle::{Truth, Versions},
};

/// Values of more items than this are abridged in results.
const MOST_ITEMS: usize = 100;
const ITEMS_KEPT: usize = 5;

/// The accumulators as read after an action of the last segment of a period.
pub(super) struct Checkpoint<'a> {
    pub truth: Arc<Truth>,
    pub action: u32,
    observed: &'a [Reading],
}

impl Checkpoint<'_> {
    pub fn segment(&self) -> u32 {
        self.truth.segments.end - 1
    }

    pub fn job(&self, checker: &Checker) -> u32 {
        self.segment() * checker.actions() + self.action
    }

    pub fn ends_period(&self, checker: &Checker) -> bool {
        self.action + 1 == checker.actions()
    }

    pub fn expected(&self, accumulator: usize) -> &Reading {
        &self.truth.readings[self.action as usize][accumulator]
    }

    pub fn observed(&self, accumulator: usize) -> &Reading {
        &self.observed[accumulator]
    }

    pub fn in_words(&self, checker: &Checker) -> String {
        match checker.scenario.stream {
            Some(_) => format!("window {}", self.segment()),
            None => checker.job_in_words(self.job(checker)),
        }
    }
}

/// In order. Readings out of place or incomplete are left out, for other checks to miss.
pub(super) fn all<'a>(checker: &Checker, observation: &'a Observation) -> Vec<Checkpoint<'a>> {
    let segments = checker.oracle.segments().len() as u32;
    let checkpoint = |segment, action, versions: &Versions, observed: &'a Vec<Reading>| {
        let valid = segment < segments
            && action < checker.actions()
            && observed.len() == checker.scenario.accumulators.len();
        valid.then(|| Checkpoint {
            truth: checker.oracle.truth(segment, versions),
            action,
            observed,
        })
    };
    if checker.scenario.stream.is_some() {
        let (windows, action) = (observation.windows.iter(), checker.actions() - 1);
        let mut checkpoints: Vec<_> = windows
            .filter_map(|it| checkpoint(it.window, action, &it.versions, &it.totals))
            .collect();
        checkpoints.sort_by_key(Checkpoint::segment);
        return checkpoints;
    }
    let jobs = observation.jobs.iter().filter(|job| job.segment + 1 == segments);
    jobs.filter_map(|it| checkpoint(it.segment, it.action, &Versions::new(), it.readings.as_ref()?))
        .collect()
}

pub(super) fn results(
    checker: &Checker,
    checkpoints: &[Checkpoint],
    findings: &Findings,
) -> BTreeMap<String, AccumulatorResult> {
    let mut results = BTreeMap::new();
    for (index, accumulator) in checker.scenario.accumulators.iter().enumerate() {
        let reading = |checkpoint: &Checkpoint| {
            let (ours, theirs) = (checkpoint.expected(index), checkpoint.observed(index));
            let expected = abridged(ours);
            let observed = match theirs {
                _ if theirs == ours => expected.clone(),
                // In the oracle's spelling, so that an equal value has an equal digest.
                _ => abridged(&theirs.clone().and_then(|value| Json::of(&value.parse()))),
            };
            castally_results::Reading { after: checkpoint.in_words(checker), expected, observed }
        };
        let readings: Vec<_> = checkpoints.iter().map(reading).collect();
        let Some(last) = readings.last() else { continue };
        let result = AccumulatorResult {
            kind: accumulator.kind.clone(),
            expected: last.expected.clone(),
            observed: last.observed.clone(),
            cause: findings.causes.get(&accumulator.name).cloned(),
            on_spark: None,
            readings,
        };
        results.insert(accumulator.name.clone(), result);
    }
    results
}

fn abridged(reading: &Reading) -> Value {
    let value = match reading {
        Ok(value) => value,
        Err(reason) => return json!({ "error": reason }),
    };
    let Some((items, first)) = value.head(ITEMS_KEPT).filter(|(items, _)| *items > MOST_ITEMS)
    else {
        return value.parse();
    };
    let digest = format!("{:08x}", crc32fast::hash(value.text().as_bytes()));
    json!({ "items": items, "digest": digest, "first": first })
}
