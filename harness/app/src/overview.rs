//! The accumulators, broadcasts and lineage of a run, as results record them.

use std::collections::{BTreeMap, BTreeSet};

use castally_redact::redact;
use castally_results::{AccumulatorUse, BroadcastUse, LineageStep};
use castally_trace::{Broadcast, StepId, Trace, judge::Judgement};

use crate::review::Group;

/// A loop's later rounds show nothing new.
const MOST_STEPS: usize = 1000;

pub(crate) fn accumulator(
    trace: &Trace,
    judgements: &[Judgement],
    group: &Group,
) -> AccumulatorUse {
    let (made, judged) = (&trace.accumulators[group.shown], &judgements[group.shown]);
    let lines = group.members.iter().flat_map(|&member| &judgements[member].lines);
    let causes = Vec::from_iter(judged.miscounts.iter().map(|it| it.in_words(trace)));
    AccumulatorUse {
        name: made.name.clone(),
        class: made.class.clone(),
        made_at: made.location.clone(),
        added_at: BTreeSet::from_iter(lines).into_iter().cloned().collect(),
        instances: group.members.len() as u32,
        spark_value: judged
            .spark_value
            .as_ref()
            .map_or("unknown".into(), |it| redact(&it.to_string())),
        counted_once: judged.counted_once.as_deref().map(redact),
        cause: (!causes.is_empty()).then(|| causes.join("; ")),
    }
}

pub(crate) fn broadcasts(trace: &Trace) -> Vec<BroadcastUse> {
    let mut lines: Vec<BroadcastUse> = Vec::new();
    let mut places = BTreeMap::new();
    for Broadcast { name, location, bytes, seconds, holders, .. } in &trace.broadcasts {
        let place = *places.entry((name, location)).or_insert_with(|| {
            lines.push(BroadcastUse {
                name: name.clone(),
                made_at: location.clone(),
                ..Default::default()
            });
            lines.len() - 1
        });
        let line = &mut lines[place];
        line.instances += 1;
        line.bytes += bytes;
        line.seconds += seconds;
        line.copies = line.copies.max(holders.len() as u32);
    }
    lines
}

/// What is to be drawn on a step besides its adds and broadcasts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Marks {
    pub faults: BTreeSet<(StepId, String)>,
    pub blamed: BTreeSet<StepId>,
}

/// The steps that ran, with Spark's own folded into the user's step before them.
pub(crate) fn lineage(trace: &Trace, judgements: &[Judgement], marks: &Marks) -> Vec<LineageStep> {
    let mut drawn: Vec<LineageStep> = Vec::new();
    let mut places: BTreeMap<StepId, usize> = BTreeMap::new();
    for id in parents_first(trace) {
        let step = &trace.lineage.steps[&id];
        let placed = |ids: &[StepId]| {
            Vec::from_iter(BTreeSet::from_iter(
                ids.iter().filter_map(|it| Some(*places.get(it)? as u32)),
            ))
        };
        let (parents, shuffled_parents) = (placed(&step.parents), placed(&step.shuffled_parents));
        let host = match (&parents[..], shuffled_parents.is_empty()) {
            (&[parent], true) => Some(parent as usize).filter(|&parent| {
                let before = &drawn[parent];
                let is_same_call =
                    (&before.operation, &before.location) == (&step.operation, &step.location);
                step.location.is_none() || is_same_call
            }),
            _ => None,
        };
        if host.is_none() && drawn.len() == MOST_STEPS {
            continue;
        }
        let place = host.unwrap_or_else(|| {
            let is_unnamed = step.location.is_none() && !shuffled_parents.is_empty();
            drawn.push(LineageStep {
                id: drawn.len() as u32,
                operation: if is_unnamed { "shuffle".into() } else { step.operation.clone() },
                location: step.location.clone(),
                parents,
                shuffled_parents,
                ..LineageStep::default()
            });
            drawn.len() - 1
        });
        drawn[place].is_cached |= step.is_cached;
        drawn[place].is_blamed |= marks.blamed.contains(&id);
        places.insert(id, place);
    }
    let mut mark =
        |step: &StepId, name: &String, list: fn(&mut LineageStep) -> &mut Vec<String>| {
            let list = places.get(step).map(|&place| list(&mut drawn[place]));
            if let Some(list) = list.filter(|list| !list.contains(name)) {
                list.push(name.clone());
            }
        };
    for (accumulator, judgement) in trace.accumulators.iter().zip(judgements) {
        judgement.steps.iter().for_each(|step| mark(step, &accumulator.name, |it| &mut it.adds));
    }
    for broadcast in &trace.broadcasts {
        broadcast
            .readers
            .iter()
            .for_each(|step| mark(step, &broadcast.name, |it| &mut it.broadcasts));
    }
    marks.faults.iter().for_each(|(step, kind)| mark(step, kind, |it| &mut it.faults));
    drawn
}

fn parents_first(trace: &Trace) -> Vec<StepId> {
    let local = trace.query_functions.values().map(|function| function.host);
    let ends = trace.stages.values().map(|stage| stage.last_step).chain(local);
    let mut waiting = Vec::from_iter(ends.rev().map(|id| (id, false)));
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((id, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(id);
        } else if let Some(step) = trace.lineage.steps.get(&id).filter(|_| seen.insert(id)) {
            waiting.push((id, true));
            waiting
                .extend(step.parents.iter().chain(&step.shuffled_parents).map(|&it| (it, false)));
        }
    }
    order
}
