//! Finds updates that were merged more than once.
//!
//! The log shows which stage merged an update, but not which of its RDDs added it. A repeat is
//! certain when one stage ran every place that another can have added in. When two stages share
//! only some places, equal updates may be a repeat or two steps that add alike.

mod group;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use group::{Group, Repeat};

use crate::{
    amount::Amount,
    event::Query,
    findings::{Cause, Certainty, Finding},
    history::History,
    ledger::{Ledger, Merge},
    stage::Stage,
};

/// How many earlier groups a group is compared with for each of its RDDs, and in all.
const COMPARED: usize = 8;

/// The findings of the passes that are `due`.
pub(crate) fn find(ledger: &Ledger, history: &History, due: &[bool]) -> Vec<Finding> {
    let mut search = Search { ledger, history, is_sum: ledger.is_sum(), findings: Vec::new() };
    let mut groups: Vec<Group> = Vec::new();
    let mut by_rdd = HashMap::<u32, Vec<usize>>::new();
    let mut by_updates = HashMap::new();
    for (index, pass) in ledger.passes.iter().enumerate() {
        let stage = &history.stages[&pass.stage];
        let (new_groups, repeats) = Group::split(index, pass, stage);
        if due[index] {
            search.inside_stage(stage, repeats);
        }
        for group in new_groups {
            let twin = match stage.query {
                Some(Query::Batch(_)) => by_updates.insert(updates(&group), groups.len()),
                _ => None,
            };
            if due[index] {
                let users = group.sites.rdds.iter().rev().filter_map(|rdd| by_rdd.get(rdd));
                let related: BTreeSet<_> = users.take(COMPARED).flatten().collect();
                let related = related.into_iter().map(|&other| &groups[other]);
                let related = related.filter(|other| other.pass != index).collect();
                search.across_stages(&group, related, twin.map(|twin| &groups[twin]));
            }
            for &rdd in &group.sites.rdds {
                // The first users have all partitions, and the latest are the likeliest match.
                let users = by_rdd.entry(rdd).or_default();
                if users.len() == COMPARED {
                    users.remove(COMPARED / 2);
                }
                users.push(groups.len());
            }
            groups.push(group);
        }
    }
    search.findings
}

fn updates(group: &Group) -> Vec<(u32, u64)> {
    group.placed.iter().map(|(&partition, merge)| (partition, merge.update.bits())).collect()
}

struct Search<'a> {
    ledger: &'a Ledger,
    history: &'a History,
    is_sum: bool,
    findings: Vec<Finding>,
}

impl Search<'_> {
    fn inside_stage(&mut self, stage: &Stage, repeats: Vec<Repeat>) {
        let (raced, rerun): (Vec<_>, Vec<_>) = repeats.into_iter().partition(|repeat| {
            let when = |task: u32| {
                let task = stage.tasks[task as usize];
                (task.stage_attempt, task.executors_gone)
            };
            repeat.of.is_some_and(|first| when(first.task) == when(repeat.merge.task))
        });
        for (cause, repeats) in [(Cause::TwoAttempts, raced), (Cause::ShuffleLost, rerun)] {
            self.note(Finding::new(cause, Certainty::Certain, stage), stage, &repeats, None);
        }
    }

    fn across_stages(&mut self, group: &Group, mut related: Vec<&Group>, twin: Option<&Group>) {
        // The fullest evaluation first, so that a `take` does not stand in for it.
        related.sort_by(|one, other| other.total.size().total_cmp(&one.total.size()));
        let merges = self.ledger.passes[group.pass].merges.len();
        let (mut left, mut total_left) = (group.placed.clone(), group.total);
        let (mut covered, mut found) = (BTreeSet::new(), false);
        for &earlier in &related {
            let (holds, inside) =
                (earlier.sites.within(&group.sites), group.sites.within(&earlier.sites));
            let shared = group.shared(earlier);
            let (repeats, excess) = if group.lines_up_with(earlier) {
                if !(holds || inside || group.adds_only_when_refilling(earlier, merges)) {
                    continue;
                }
                (take_repeats(&mut left, earlier), None)
            } else if shared.is_disjoint(&covered)
                && ((holds && group.is_complete) || (inside && earlier.is_complete))
            {
                let repeats = group.merges().map(|merge| Repeat { merge, of: None }).collect();
                (repeats, Some(total_left.smaller(earlier.total)))
            } else {
                continue;
            };
            if earlier.is_complete {
                covered.extend(shared);
            }
            found |= !repeats.is_empty();
            total_left = total_left - excess.unwrap_or_else(|| sum(&repeats));
            let finding = Finding::new(cause(group, earlier), Certainty::Certain, group.stage);
            self.note(finding.after(earlier.stage), group.stage, &repeats, excess);
        }
        if !found {
            self.doubt(group, &related, twin);
        }
    }

    /// Notes equal updates that the lineage can neither blame nor excuse.
    fn doubt(&mut self, group: &Group, related: &[&Group], twin: Option<&Group>) {
        let may_add = |rdd: &u32| !self.history.clears(*rdd, self.ledger.id);
        let parent = related.iter().filter(|earlier| group.echoes(earlier)).find_map(|earlier| {
            let rdd = group.shared(earlier).into_iter().rfind(may_add)?;
            Some((*earlier, Cause::SharedParent, group.stage.rdd(rdd)))
        });
        let twin =
            twin.filter(|twin| twin.stage.query != group.stage.query && !twin.placed.is_empty());
        let twin = twin.map(|twin| (twin, Cause::SimilarQuery, None));
        if let Some((earlier, cause, rdd)) = parent.or(twin) {
            let finding = Finding::new(cause, Certainty::Unclear, group.stage).after(earlier.stage);
            let finding = Finding { parent: rdd.map(|rdd| rdd.call_site.clone()), ..finding };
            let repeats: Vec<_> = group.merges().map(|merge| Repeat { merge, of: None }).collect();
            self.note(finding, group.stage, &repeats, None);
        }
    }

    fn note(
        &mut self,
        mut finding: Finding,
        stage: &Stage,
        repeats: &[Repeat],
        excess: Option<Amount>,
    ) {
        let surely_changed = |repeat: &Repeat| {
            repeat.merge.changed_value
                && repeat.of.is_some_and(|of| of.update == repeat.merge.update)
        };
        // Merging again does no harm to a maximum or a set.
        let is_harmless = match self.is_sum {
            true => excess.unwrap_or_else(|| sum(repeats)).size() == 0.0,
            false => !repeats.iter().any(|repeat| repeat.merge.changed_value),
        };
        if is_harmless {
            return;
        }
        if self.is_sum {
            finding.excess = Some(excess.unwrap_or_else(|| sum(repeats)));
        } else if !repeats.iter().all(surely_changed) {
            finding.certainty = Certainty::Unclear;
        }
        let partitions =
            repeats.iter().map(|repeat| stage.tasks[repeat.merge.task as usize].partition);
        self.findings.push(finding.of(partitions));
    }
}

/// Takes from `left` the partitions that `earlier` merged too.
fn take_repeats(left: &mut BTreeMap<u32, Merge>, earlier: &Group) -> Vec<Repeat> {
    let repeated = left.extract_if(.., |partition, _| earlier.placed.contains_key(partition));
    repeated
        .map(|(partition, merge)| Repeat { merge, of: Some(earlier.placed[&partition]) })
        .collect()
}

/// What the repeats added too much. Of two evaluations, the larger is the one that read it all.
fn sum(repeats: &[Repeat]) -> Amount {
    let excess = |repeat: &Repeat| {
        let update = repeat.merge.update.amount()?;
        Some(repeat.of.and_then(|of| of.update.amount()).map_or(update, |of| update.smaller(of)))
    };
    repeats.iter().filter_map(excess).sum()
}

fn cause(group: &Group, earlier: &Group) -> Cause {
    let (stage, before) = (group.stage, earlier.stage);
    let gone = |group: &Group| {
        group.merges().map(|merge| group.task(merge).executors_gone).collect::<BTreeSet<_>>()
    };
    let lost_executor = gone(group).last() > gone(earlier).first();
    let own_rdd = |stage: &Stage| stage.rdds.first().map(|rdd| rdd.id);
    let same_shuffle = stage.is_map && before.is_map && own_rdd(stage) == own_rdd(before);
    if group.refilled {
        if lost_executor { Cause::CacheLostWithExecutor } else { Cause::CacheEvicted }
    } else if same_shuffle && (lost_executor || !stage.partial_attempts.is_empty()) {
        Cause::ShuffleLost
    } else if stage.stops_early() || before.stops_early() {
        Cause::PartialAction
    } else if before.samples() {
        Cause::Sampling
    } else {
        Cause::SecondAction
    }
}
