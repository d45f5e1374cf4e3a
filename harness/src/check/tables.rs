//! Every executor held the whole table, with every key and value as the scenario has them.

use super::{Checker, Findings, Symptom};
use crate::observation::{BroadcastSeen, Observation};

pub(super) fn check(checker: &Checker, observation: &Observation, findings: &mut Findings) {
    if let Some(message) = observation.broadcasts.iter().find_map(|seen| fault(checker, seen)) {
        findings.fail(Symptom::WrongAnswer, message);
    }
}

fn fault(checker: &Checker, seen: &BroadcastSeen) -> Option<String> {
    let versions = checker.data.tables.get(&seen.table)?;
    let contents = &versions[seen.version as usize % versions.len()];
    let (name, entries) =
        (format!("version {} of table `{}`", seen.version, seen.table), contents.len());
    if let Some(found) = seen.entries.iter().find(|&&found| found != entries as u64) {
        return Some(format!("{name} has {entries} entries, but an executor found {found}"));
    }
    if seen.copies.is_empty() {
        return None;
    }
    let digests =
        checker.oracle.digests(contents, checker.scenario.broadcasts.get(&seen.table)?.shards);
    let copy =
        seen.copies.iter().find(|copy| digests.get(copy.shard as usize) != Some(&copy.digest))?;
    let shard = if digests.len() > 1 { format!("shard {} of ", copy.shard) } else { String::new() };
    Some(format!(
        "executor {} holds other keys or values for {shard}{name} than the driver was given",
        copy.executor
    ))
}
