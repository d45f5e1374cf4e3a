//! How many rows each stage read from shuffles. That shows lost or duplicated rows even in a job
//! with no output to compare.

use std::collections::{BTreeMap, BTreeSet};

use castally_trace::{Purpose, judge::counts};

use crate::recording::Recording;

/// The rows and the id of each stage, sorted, by the shape in the stages' keys. Stages of one shape
/// may start in another order in each run.
pub(super) struct RowsRead(BTreeMap<String, Vec<(u64, u32)>>);

fn are_equal(ours: &[(u64, u32)], theirs: &[(u64, u32)]) -> bool {
    ours.iter().map(|it| it.0).eq(theirs.iter().map(|it| it.0))
}

impl RowsRead {
    /// A stage is left out if a map task that ran again gave it another number of rows, as a random
    /// sample may.
    pub fn of(recording: &Recording) -> Self {
        let trace = &recording.trace;
        let mut read: BTreeMap<&String, (u32, BTreeMap<u32, u64>)> = BTreeMap::new();
        let (mut written, mut changed) = (BTreeMap::new(), BTreeSet::new());
        for (attempt, records) in trace.attempts.iter().zip(&recording.records) {
            let Some(facts) = recording.stages.get(&attempt.stage) else { continue };
            if !counts(attempt.outcome) {
                continue;
            }
            let (_, tasks) = read.entry(&facts.key).or_insert((attempt.stage, BTreeMap::new()));
            tasks.insert(attempt.partition, records.shuffle_records_read);
            let (shuffle, rows) =
                (trace.stages[&attempt.stage].shuffle, records.shuffle_records_written);
            if written
                .insert((shuffle, attempt.partition), rows)
                .is_some_and(|before| before != rows)
            {
                changed.extend(shuffle);
            }
        }
        let mut shapes: BTreeMap<String, Vec<(u64, u32)>> = BTreeMap::new();
        for (key, (stage, tasks)) in read {
            let (facts, rows) = (&recording.stages[&stage], tasks.values().sum());
            let is_comparable = trace.stages[&stage].caches.is_empty()
                && trace.jobs[&facts.job].purpose == Purpose::Whole
                && !facts.reads.iter().any(|shuffle| changed.contains(shuffle));
            if is_comparable && rows > 0 {
                let shape = key.rsplit_once('.').map_or(&**key, |(shape, _)| shape);
                shapes.entry(shape.into()).or_default().push((rows, stage));
            }
        }
        shapes.values_mut().for_each(|stages| stages.sort_unstable());
        Self(shapes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keep_steady(&mut self, other: &Self) {
        self.0.retain(|shape, ours| other.0.get(shape).is_some_and(|it| are_equal(ours, it)));
    }

    /// The first of our stages that differs, with our rows and theirs.
    pub fn difference(&self, other: &Self) -> Option<(u32, u64, u64)> {
        let differing = |(shape, ours): (&String, &Vec<(u64, u32)>)| {
            let theirs = other.0.get(shape).filter(|it| it.len() == ours.len())?;
            let lacking = |all: &[(u64, u32)], among: &[(u64, u32)]| {
                all.iter().copied().find(|one| among.iter().all(|it| it.0 != one.0))
            };
            let first = ours.iter().zip(theirs).find(|(one, other)| one.0 != other.0)?;
            let (rows, stage) = lacking(ours, theirs).unwrap_or(*first.0);
            Some((stage, rows, lacking(theirs, ours).unwrap_or(*first.1).0))
        };
        self.0.iter().filter_map(differing).min()
    }
}
