//! Nothing is left once a sample has released all that it meant to.

use std::collections::{BTreeMap, BTreeSet};

use castally_results::{Unit, counted};
use castally_scenario::Scenario;
use castally_trace::numbered;

use super::{Findings, Symptom};
use crate::observation::{Leftover, Leftovers, LiveBroadcast};

pub(super) fn check(scenario: &Scenario, leftovers: &Leftovers, findings: &mut Findings) {
    let mut leaks = name_broadcasts(&leftovers.broadcasts);
    leaks.extend(name_resources(&leftovers.resources));
    if scenario.expect.leaks && leaks.is_empty() {
        findings.fail(Symptom::ExpectationUnmet, "expected a leak, but nothing was left");
    }
    for leak in leaks {
        if scenario.expect.leaks {
            findings.notes.push(format!("leak, as expected: {leak}"));
        } else {
            findings.fail(Symptom::Leak, format!("leak: {leak}"));
        }
    }
}

/// Judges what a visit left behind when it ended, which is never on purpose.
pub fn closed(leftovers: &[Leftover]) -> Findings {
    let mut findings = Findings::default();
    for leak in name_resources(leftovers) {
        findings.fail(Symptom::Leak, format!("leak after the cluster stopped: {leak}"));
    }
    findings
}

fn name_broadcasts(live: &[LiveBroadcast]) -> Vec<String> {
    let mut tables: BTreeMap<&str, Vec<&LiveBroadcast>> = BTreeMap::new();
    for broadcast in live {
        tables.entry(&broadcast.table).or_default().push(broadcast);
    }
    let name = |(table, live): (&str, Vec<&LiveBroadcast>)| {
        let bytes = Unit::Bytes.show(live.iter().map(|it| it.bytes as f64).sum());
        let versions = numbered("version", live.iter().map(|it| it.version));
        let mut message = format!(
            "{} of table `{table}` never released ({versions}; {bytes})",
            counted(live.len(), "broadcast")
        );
        let contents = BTreeSet::from_iter(live.iter().map(|it| it.digest)).len();
        if contents < live.len() {
            let duplicates = counted(live.len() - contents, "duplicate");
            message += &format!(", among them {duplicates} of the same content");
        }
        message
    };
    tables.into_iter().map(name).collect()
}

/// One sentence for each kind of thing left, however many hold it.
fn name_resources(leftovers: &[Leftover]) -> Vec<String> {
    const MOST_HOLDERS: usize = 4;
    let mut kinds: BTreeMap<&str, Vec<&Leftover>> = BTreeMap::new();
    for leftover in leftovers {
        kinds.entry(&leftover.what).or_default().push(leftover);
    }
    let name = |(what, held): (&str, Vec<&Leftover>)| {
        let shown = held.iter().take(MOST_HOLDERS);
        let mut holders: Vec<_> =
            shown.map(|it| format!("{} on {}", it.count, it.holder)).collect();
        if held.len() > MOST_HOLDERS {
            holders.push(format!("more on {}", counted(held.len() - MOST_HOLDERS, "other")));
        }
        format!("{what} left: {}", holders.join(", "))
    };
    kinds.into_iter().map(name).collect()
}
