//! Judges how an application uses broadcasts, and where it should use one.

use std::collections::BTreeMap;

use castally_results::{Finding, Severity, Symptom, Unit};

use crate::{Broadcast, Language, Trace};

/// Twice may be chance.
const REPEATED: usize = 3;
/// SQL sends a table anew for each query, which matters only if it is large.
const LARGE_TABLE: u64 = 1 << 20;
const PILE: usize = 5;
/// The size at which Spark itself warns of a large task.
const LARGE_CLOSURE: u64 = 1000 << 10;

pub fn broadcasts(trace: &Trace) -> Vec<Finding> {
    let mut lines: BTreeMap<_, Vec<&Broadcast>> = BTreeMap::new();
    let mut contents: BTreeMap<_, Vec<&Broadcast>> = BTreeMap::new();
    for it in &trace.broadcasts {
        lines.entry((&it.location, &it.name)).or_default().push(it);
        if it.digest.is_some() && (!it.is_sql || it.bytes >= LARGE_TABLE) {
            contents.entry((it.context, it.digest)).or_default().push(it);
        }
    }
    let mut findings = Vec::from_iter(lines.values().filter_map(|made| mutated(made)));
    findings.extend(contents.values().filter_map(|equal| repeated(equal)));
    let is_told = |pile: &Finding| {
        findings
            .iter()
            .any(|it| it.symptom == Symptom::BroadcastRepeated && it.location == pile.location)
    };
    let piles =
        Vec::from_iter(lines.values().filter_map(|made| pile(made)).filter(|it| !is_told(it)));
    findings.extend(piles);
    findings.extend(closures(trace));
    findings.sort_by(|one, other| key(one).cmp(&key(other)));
    findings.dedup_by(|one, other| key(one) == key(other));
    findings
}

fn key(finding: &Finding) -> (Symptom, &Option<String>, &str) {
    (finding.symptom, &finding.location, &finding.subject)
}

fn bytes(bytes: u64) -> String {
    Unit::Bytes.show(bytes as f64)
}

fn about(broadcast: &Broadcast, symptom: Symptom, message: String, fix: &str) -> Finding {
    Finding {
        severity: Severity::Advice,
        location: broadcast.location.clone(),
        fix: Some(fix.into()),
        ..Finding::new(symptom, &broadcast.name, format!("{} {message}", broadcast.name))
    }
}

fn mutated(made: &[&Broadcast]) -> Option<Finding> {
    let changed = made.iter().find(|it| it.is_mutated)?;
    let read = changed.read_at.as_ref().map_or(String::new(), |line| format!(" (read at {line})"));
    let message = format!(
        "changed while tasks used it{read}. Each executor or worker has its own copy, so what a \
         task sees depends on which tasks ran there before it"
    );
    let fix = "treat the value as read-only: copy it in the task before changing it";
    let finding = about(changed, Symptom::BroadcastMutated, message, fix);
    Some(Finding { severity: Severity::Fault, ..finding })
}

fn repeated(equal: &[&Broadcast]) -> Option<Finding> {
    let last = equal.last().filter(|_| equal.len() >= REPEATED)?;
    let message =
        format!("was broadcast {} times with the same {}", equal.len(), bytes(last.bytes));
    let fix = match last.is_sql {
        true => "join once and cache the result, since each action broadcasts the table again",
        false => "broadcast it once, before the loop, and use that variable each time",
    };
    Some(about(last, Symptom::BroadcastRepeated, message, fix))
}

/// Broadcasts that a line went on making while the older ones were no longer read.
fn pile(made: &[&Broadcast]) -> Option<Finding> {
    let last = made.last().filter(|it| !it.is_sql)?;
    let is_stale = |it: &&&Broadcast| {
        !it.is_released
            && it.context == last.context
            && it.last_read.is_some_and(|at| at < last.made)
    };
    let stale = Vec::from_iter(made.iter().filter(is_stale));
    let message = format!(
        "was made {} times, and {} that no task read any more were never released ({})",
        made.len(),
        stale.len(),
        bytes(stale.iter().map(|it| it.bytes).sum())
    );
    let fix = "call destroy() on each once the last action that reads it has ended";
    (stale.len() + 1 >= PILE).then(|| about(last, Symptom::Leak, message, fix))
}

fn closures(trace: &Trace) -> impl Iterator<Item = Finding> {
    let large = trace.closures.iter().filter(|(_, size)| **size >= LARGE_CLOSURE);
    large.filter_map(|(step, &size)| {
        let step = trace.lineage.steps.get(step)?;
        let read = match step.location.as_deref().map(Language::of) {
            Some(Language::Java) => "value()",
            _ => "value",
        };
        let message = format!(
            "the function of {} carries {}, which every task deserializes again",
            step.operation,
            bytes(size)
        );
        Some(Finding {
            severity: Severity::Advice,
            location: step.location.clone(),
            fix: Some(format!("send it as `shared = sc.broadcast(table)`, and read `shared.{read}` in the function")),
            ..Finding::new(Symptom::LargeClosure, &step.operation, message)
        })
    })
}
