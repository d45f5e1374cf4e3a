//! What a change of code did to a Spark application, with the line that did it.
//!
//! Lines move with every edit, so findings and broadcasts are matched by name and file alone.

use castally_results::{Application, BroadcastUse, Finding, Point, Unit, Verdict, counted};

use crate::{
    PointComparison, Policy, Status,
    identity::{FindingKey, take, without_lines},
};

const BROADCAST_BYTES: &str = "app.broadcast_bytes";
const BROADCAST_COUNTS: [&str; 2] = ["app.broadcasts", BROADCAST_BYTES];
const WORK_COUNTS: [&str; 3] = ["app.jobs", "app.stages", "app.recomputed_partitions"];

/// Adds to `compared`, whose metrics have been compared already.
pub(crate) fn compare(base: &Point, new: &Point, policy: &Policy, compared: &mut PointComparison) {
    let (Some(before), Some(after)) = (&base.application, &new.application) else { return };
    let any_regressed = |names: &[&str]| {
        let mut metrics = names.iter().filter_map(|name| compared.metrics.get(*name));
        metrics.any(|metric| metric.status == Status::Regressed)
    };
    let (more_broadcast, more_work) =
        (any_regressed(&BROADCAST_COUNTS), any_regressed(&WORK_COUNTS));
    let is_exact = compared.metrics.get(BROADCAST_BYTES).is_some_and(|bytes| bytes.exact);
    let tolerance = if is_exact { 0.0 } else { policy.band };

    let mut regressions: Vec<String> = new_findings(base, new).map(describe).collect();
    for (old, broadcast) in changed_broadcasts(before, after) {
        let named = format!("{}broadcast {}", place(&broadcast.made_at), broadcast.name);
        let bytes = |broadcast: &BroadcastUse| Unit::Bytes.show(broadcast.bytes as f64);
        let size = bytes(broadcast);
        regressions.extend(match old {
            Some(old) if broadcast.instances > old.instances => Some(format!(
                "{named} is sent {}, up from {}",
                counted(broadcast.instances as usize, "time"),
                old.instances
            )),
            Some(old) if broadcast.bytes as f64 > old.bytes as f64 * (1.0 + tolerance) => {
                Some(format!("{named} grew from {} to {size}", bytes(old)))
            }
            // One that was only renamed or moved leaves the totals as they were.
            None if more_broadcast => Some(format!("{named} is new, with {size}")),
            _ => None,
        });
    }
    if more_work {
        regressions.extend(first_new_step(before, after));
    }
    let is_worse =
        !regressions.is_empty() || (base.verdict, new.verdict) == (Verdict::Pass, Verdict::Fail);
    if is_worse {
        compared.status = Status::Regressed;
    }
    compared.notes.splice(..0, regressions);
}

fn new_findings<'a>(base: &Point, new: &'a Point) -> impl Iterator<Item = &'a Finding> {
    let mut known: Vec<FindingKey> = base.findings.iter().map(FindingKey::of).collect();
    new.findings.iter().filter(move |finding| {
        let key = FindingKey::of(finding);
        take(&mut known, |known| *known == key).is_none()
    })
}

fn describe(finding: &Finding) -> String {
    format!("{}new {}: {}", place(&finding.location), finding.symptom, finding.message)
}

fn place(location: &Option<String>) -> String {
    location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default()
}

/// Each broadcast of `after` that `before` does not have in the same size, with its old self.
fn changed_broadcasts<'a>(
    before: &'a Application,
    after: &'a Application,
) -> Vec<(Option<&'a BroadcastUse>, &'a BroadcastUse)> {
    let key =
        |it: &BroadcastUse| (without_lines(&it.name), it.made_at.as_deref().map(without_lines));
    let whole = |it: &BroadcastUse| (key(it), it.bytes, it.instances);
    let mut old: Vec<&BroadcastUse> = before.broadcasts.iter().collect();
    let changed: Vec<&BroadcastUse> = (after.broadcasts.iter())
        .filter(|new| take(&mut old, |old| whole(old) == whole(new)).is_none())
        .collect();
    changed.into_iter().map(|new| (take(&mut old, |old| key(old) == key(new)), new)).collect()
}

fn first_new_step(before: &Application, after: &Application) -> Option<String> {
    let steps = before.lineage.iter().zip(&after.lineage);
    let same = steps.take_while(|(old, new)| old.operation == new.operation).count();
    let step = after.lineage[same..].iter().find(|step| step.location.is_some())?;
    Some(format!("{}the lineage first differs here, at {}", place(&step.location), step.operation))
}
