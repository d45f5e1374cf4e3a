//! Turns each `[[fault]]` into a fault, and back.

use std::time::Duration;

use castally_engine::fault::{Moment, Target};

use super::Reader;
use crate::{
    Fault, FaultKind, Scenario, Span,
    error::Collect,
    file::Node,
    keys::{self, FaultEntry},
};

/// The key at fault, what is wrong, and the fix.
type Refusal = (&'static str, String, &'static str);

impl Reader<'_> {
    pub(super) fn faults(&mut self, scenario: &mut Scenario) {
        for node in self.list("fault") {
            let malformed = self.found.malformed.len();
            let entry = keys::FAULT.read(Some(node), &mut self.found.malformed);
            if self.found.malformed.len() > malformed {
                continue;
            }
            let locate = |(key, message, help): Refusal| {
                node.get(key).unwrap_or(node).problem(message, help)
            };
            let fault = entry.fault(scenario.faults.duration).map_err(locate);
            let Some(fault) = self.found.conflicts.note(fault) else { continue };
            self.check_restart(fault.kind, node.get("kind").unwrap_or(node), scenario);
            // An application's jobs and partitions are not known until it runs.
            let doubt = doubt(&entry, fault, scenario).filter(|_| scenario.app.is_none());
            self.found.warnings.extend(doubt.map(locate));
            scenario.faults.script.push(fault);
        }
        for &kind in scenario.faults.chances.keys() {
            let node = self.root.near(&format!("faults.{}", keys::chance_key(kind)));
            self.check_restart(kind, node, scenario);
        }
    }

    fn check_restart(&mut self, kind: FaultKind, node: &Node, scenario: &Scenario) {
        if kind == FaultKind::DriverCrash && scenario.stream.is_none() {
            self.found
                .conflicts
                .push(node.problem("only a stream restarts its driver", "add a [stream] table"));
        }
    }
}

/// Why a valid fault will not do what its author thinks.
fn doubt(entry: &FaultEntry, fault: Fault, scenario: &Scenario) -> Option<Refusal> {
    let segments = scenario.segment_count();
    let jobs = segments.saturating_mul(scenario.job.actions.len() as u64);
    let partitions = u64::from(scenario.input.partitions);
    let numbers = [
        ("action", entry.action, jobs),
        ("after_action", entry.after_action, jobs),
        ("stage", entry.stage, scenario.stage_count()),
        ("partition", entry.partition, partitions),
        ("holder_of", entry.holder_of, partitions),
        ("executor", entry.executor, scenario.cluster.executors.into()),
        ("window", entry.window, segments),
    ];
    let past_the_last = numbers.into_iter().find_map(|(key, number, count)| {
        let number = number.filter(|&number| u64::from(number) >= count)?;
        let message = format!("{key} = {number} is not below {count}, so this fault cannot fire");
        Some((key, message, "everything counts from 0"))
    });
    let lacking = scenario
        .lacks_for(fault.kind)
        .map(|lack| ("kind", format!("this `{}` cannot fire", fault.kind), lack));
    let idle_duration = entry.duration.filter(|_| !fault.kind.lasts());
    past_the_last.or(lacking).or(idle_duration.map(|_| {
        ("duration", "`duration` changes nothing".into(), "this kind of fault takes no time")
    }))
}

impl FaultEntry {
    fn fault(&self, usual_duration: Duration) -> Result<Fault, Refusal> {
        let kind = self.kind.ok_or((
            "kind",
            "this fault has no kind".into(),
            "add one, such as kind = \"task-failure\"",
        ))?;
        let moment = self.moment(kind)?;
        let target = self.target(kind, moment)?;
        Ok(Fault {
            kind,
            moment,
            target,
            duration: self.duration.map_or(usual_duration, |span| span.0),
        })
    }

    fn moment(&self, kind: FaultKind) -> Result<Moment, Refusal> {
        let needs = match kind {
            _ if kind.alters_attempt() => {
                "give `partition`, and `action`, `stage` or `attempt` where they are not 0"
            }
            _ if kind.hits_block() => "give `block` and `executor`",
            _ if kind.drops_partition() => "give `partition`, with or without `after_action`",
            _ if kind.disturbs_executor() => {
                "give `partition`, or `after_action` with a target, or `block` with `executor`"
            }
            _ => "give `window` and `phase`",
        };
        let incomplete = |key| (key, format!("this `{kind}` does not say when it fires"), needs);
        let (key, fits, moment) = if let Some(job) = self.after_action {
            (
                "after_action",
                kind.disturbs_executor() || kind.drops_partition(),
                Some(Moment::AfterJob { job }),
            )
        } else if let Some(block) = self.block {
            let moment = |executor| Moment::Block {
                broadcast: self.broadcast.unwrap_or(0),
                executor,
                block,
            };
            ("block", kind.hits_block() || kind.disturbs_executor(), self.executor.map(moment))
        } else if let Some(window) = self.window {
            (
                "window",
                kind == FaultKind::DriverCrash,
                self.phase.map(|phase| Moment::Window { window, phase }),
            )
        } else {
            let [job, stage, attempt] =
                [self.action, self.stage, self.attempt].map(Option::unwrap_or_default);
            let partition = self.partition.ok_or_else(|| incomplete("kind"))?;
            let fits = !kind.hits_block() && kind != FaultKind::DriverCrash;
            ("partition", fits, Some(Moment::Attempt { job, stage, partition, attempt }))
        };
        if !fits {
            return Err((key, format!("`{key}` is not a moment for `{kind}`"), needs));
        }
        let names_stored = key == "after_action" && kind.drops_partition();
        let owners = [
            ("action", self.action.is_some(), "partition"),
            ("stage", self.stage.is_some(), "partition"),
            ("attempt", self.attempt.is_some(), "partition"),
            ("partition", self.partition.is_some() && !names_stored, "partition"),
            ("block", self.block.is_some(), "block"),
            ("broadcast", self.broadcast.is_some(), "block"),
            ("target_executor", self.target_executor.is_some(), "block"),
            ("window", self.window.is_some(), "window"),
            ("phase", self.phase.is_some(), "window"),
        ];
        match owners.into_iter().find(|&(_, is_set, owner)| is_set && owner != key) {
            Some((stray, ..)) => {
                let help = "a fault has one moment; its target is `executor` or `holder_of`";
                Err((stray, format!("`{stray}` does not go with `{key}`"), help))
            }
            None => moment.ok_or_else(|| incomplete(key)),
        }
    }

    fn target(&self, kind: FaultKind, moment: Moment) -> Result<Target, Refusal> {
        let is_after_job = matches!(moment, Moment::AfterJob { .. });
        let executor = match moment {
            Moment::Block { .. } => ("target_executor", self.target_executor.map(Target::Executor)),
            _ => ("executor", self.executor.map(Target::Executor)),
        };
        let stored = ("partition", self.partition.filter(|_| is_after_job).map(Target::Partition));
        let named = [executor, stored, ("holder_of", self.holder_of.map(Target::Partition))];
        let named: Vec<_> =
            named.into_iter().filter_map(|(key, target)| Some((key, target?))).collect();
        let needs = match kind {
            _ if kind.drops_partition() => {
                "name the partition that it drops, with `partition` or `holder_of`"
            }
            _ if kind.disturbs_executor() => "give one of `executor` and `holder_of`",
            _ => "remove it: this kind hits only its own moment",
        };
        match named[..] {
            [] if is_after_job => {
                Err(("after_action", "`after_action` needs a target".into(), needs))
            }
            [] => Ok(Target::Here),
            [(_, target)] if kind.disturbs_executor() => Ok(target),
            [(_, target @ Target::Partition(_))] if kind.drops_partition() => Ok(target),
            [(key, _)] => Err((key, format!("`{key}` is not a target for `{kind}`"), needs)),
            [.., (key, _)] => Err((key, "a fault has one target".into(), needs)),
        }
    }

    /// The shortest entry that reads back as `fault`.
    pub(crate) fn of(fault: Fault, usual_duration: Duration) -> Self {
        let duration = Some(Span(fault.duration)).filter(|span| span.0 != usual_duration);
        let mut entry = Self { kind: Some(fault.kind), duration, ..Self::default() };
        let unless_zero = |number: u32| Some(number).filter(|&number| number > 0);
        match fault.moment {
            Moment::Attempt { job, stage, partition, attempt } => {
                [entry.action, entry.stage, entry.attempt] = [job, stage, attempt].map(unless_zero);
                entry.partition = Some(partition);
            }
            Moment::AfterJob { job } => entry.after_action = Some(job),
            Moment::Block { broadcast, executor, block } => {
                (entry.broadcast, entry.executor, entry.block) =
                    (unless_zero(broadcast), Some(executor), Some(block));
            }
            Moment::Window { window, phase } => {
                (entry.window, entry.phase) = (Some(window), Some(phase))
            }
        }
        match fault.target {
            Target::Here => {}
            Target::Executor(executor) if entry.block.is_some() => {
                entry.target_executor = Some(executor)
            }
            Target::Executor(executor) => entry.executor = Some(executor),
            Target::Partition(stored)
                if fault.kind.drops_partition() && entry.partition.is_none() =>
            {
                entry.partition = Some(stored)
            }
            Target::Partition(stored) => entry.holder_of = Some(stored),
        }
        entry
    }
}
