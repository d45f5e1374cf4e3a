//! Adds up the work that was done again, whether or not an accumulator counted it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::Serialize;

use super::{
    Finding, StageRef,
    uses::{Use, Uses, every_share},
    window::TaskId,
};
use crate::{Cause, Reason};

/// How many entries there are before they are joined by cause alone.
const LISTED: usize = 50;

/// The tasks that, for one cause and in stages of one name, did work that had been done before.
#[derive(Clone, Debug, Serialize)]
pub struct Recomputed {
    pub cause: Cause,
    /// The first such stage, and what happened in it.
    pub stage: StageRef,
    pub message: String,
    pub tasks: u64,
    /// The whole time of those tasks, some of which may have gone to new work.
    pub seconds: f64,
}

pub(super) fn add_up(uses: &Uses, stages: &BTreeSet<u32>, all: &mut Vec<Recomputed>) {
    for stage in stages.iter().map(|id| &uses.window.stages[id]) {
        let mut whole_splits = HashMap::default();
        let mut groups: Vec<(Reason, Vec<TaskId>)> = Vec::new();
        for (task, _) in stage.counted() {
            let mut sure = uses.of_task(task).filter(|it| it.is_sure);
            let repeat = sure.find_map(|own| {
                let others = uses.beside(&own)?;
                let is_earlier = |other: &Use| other.is_sure && other.order < own.order;
                let same = others.of_share(own.share).iter().copied().find(is_earlier);
                let earlier = same.or_else(|| {
                    let mut splits = others.other_splits(own.share);
                    let whole = splits.find(|split| {
                        let search = || {
                            every_share(split, |it| {
                                it.is_surely_whole() && it.task.stage < task.stage
                            })
                        };
                        *whole_splits.entry((own.site, split[0].share.split)).or_insert_with(search)
                    });
                    Some(whole?[0])
                });
                Some(uses.why_again(&earlier?, &own))
            });
            let Some(reason) = repeat else { continue };
            match groups.iter_mut().find(|(other, _)| *other == reason) {
                Some((_, tasks)) => tasks.push(task),
                None => groups.push((reason, vec![task])),
            }
        }
        for (reason, tasks) in groups {
            let is_full = all.len() >= LISTED;
            let is_like = |old: &Recomputed| {
                old.cause == reason.cause && (is_full || old.stage.name == stage.label.name)
            };
            let place = all.iter().position(is_like).unwrap_or_else(|| {
                let Finding { stage, message, .. } =
                    Finding::of_reason(uses.window, reason, stage.label.id, &tasks);
                all.push(Recomputed {
                    cause: reason.cause,
                    stage,
                    message,
                    tasks: 0,
                    seconds: 0.0,
                });
                all.len() - 1
            });
            let attempts = tasks.iter().map(|&task| &uses.window.task(task).attempt);
            all[place].seconds +=
                attempts.map(|it| it.end.saturating_sub(it.start).as_secs_f64()).sum::<f64>();
            all[place].tasks += tasks.len() as u64;
        }
    }
}
