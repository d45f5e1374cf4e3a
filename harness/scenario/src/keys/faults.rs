//! The keys of `[faults]` and `[[fault]]`.

use std::sync::LazyLock;

use castally_engine::fault::WindowPhase;

use super::{
    Form, Setting,
    key::{Key, Section, key},
    tables::DAY,
};
use crate::{FaultKind, FaultPlan, Scenario, Span};

/// The key under `[faults]` that gives the chance of `kind`.
pub(crate) fn chance_key(kind: FaultKind) -> String {
    kind.to_string().replace('-', "_")
}

pub(crate) static FAULTS: LazyLock<Section<FaultPlan>> = LazyLock::new(|| {
    let Form::Choice(meanings) = FaultKind::form() else { unreachable!("kinds are a choice") };
    let chance = |kind: FaultKind| {
        let meaning = meanings.iter().find(|(word, _)| *word == kind.to_string());
        let get = move |plan: &FaultPlan| Some(plan.chances.get(&kind).copied().unwrap_or(0.0));
        let set = move |plan: &mut FaultPlan, chance: f64| {
            plan.chances.extend((chance > 0.0).then_some((kind, chance)));
        };
        Key::new(&chance_key(kind), meaning.map_or("", |(_, meaning)| meaning), get, set)
            .within(0, 1)
    };
    let mut keys: Vec<_> = FaultKind::ALL.into_iter().map(chance).collect();
    keys.push(
        Key::<FaultPlan>::new(
            "duration",
            "How long a fault that takes time lasts.",
            |plan| Some(Span(plan.duration)),
            |plan, duration| plan.duration = duration.0,
        )
        .within(0, DAY),
    );
    keys.push(Key::apart::<u64>(
        "seed",
        "Decides which faults fire. Default: the scenario's seed.",
    ));
    let doc = "Faults by chance, at each attempt, block or window where they can fire. Chance \
         spares a task's last allowed attempt.";
    Section::new("faults", doc, Scenario::default().faults, keys)
});

/// A `[[fault]]` as it is written.
#[derive(Clone, Debug, Default)]
pub(crate) struct FaultEntry {
    pub kind: Option<FaultKind>,
    pub action: Option<u32>,
    pub stage: Option<u32>,
    pub partition: Option<u32>,
    pub attempt: Option<u32>,
    pub after_action: Option<u32>,
    pub broadcast: Option<u32>,
    pub block: Option<u32>,
    pub window: Option<u32>,
    pub phase: Option<WindowPhase>,
    pub executor: Option<u32>,
    pub holder_of: Option<u32>,
    pub target_executor: Option<u32>,
    pub duration: Option<Span>,
}

pub(crate) static FAULT: LazyLock<Section<FaultEntry>> = LazyLock::new(|| {
    type Table = FaultEntry;
    let keys = vec![
        key!(kind, "What goes wrong. Required."),
        key!(
            action,
            "With `partition`: the job, which is `window * actions + action`. Default: 0."
        ),
        key!(stage, "With `partition`: the stage, one more after each shuffle. Default: 0."),
        key!(
            partition,
            "Moment: as an attempt at this partition is launched. With `after_action`: the stored \
             partition to drop."
        ),
        key!(attempt, "With `partition`: which attempt. Default: 0."),
        key!(after_action, "Moment: after this job ends. It needs a target."),
        key!(broadcast, "With `block`: the broadcast, in the order of creation. Default: 0."),
        key!(block, "Moment: as this block first reaches `executor`."),
        key!(window, "Moment: as this window of a stream first reaches `phase`."),
        key!(phase, "With `window`: how far it has come."),
        key!(executor, "Target: this executor. With `block`: the one that receives it."),
        key!(
            holder_of,
            "Target: the executor that stores this partition, or for `cache-eviction` and \
             `shuffle-loss` the partition itself."
        ),
        key!(
            target_executor,
            "With `block`: the executor to hit, if not the one that receives it."
        ),
        key!(duration, "How long it lasts. Default: `faults.duration`.").within(0, DAY),
    ];
    let doc = "One scripted fault: a kind, one moment, and a target if it is not the moment's own \
         executor or partition. Everything counts from 0. A fault that never fires fails the \
         point.";
    Section::new("fault", doc, Table::default(), keys)
});
