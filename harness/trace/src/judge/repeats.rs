//! Finds the adds that counted again, and those that never counted, where each add's step is known.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{Work, counts, is_cached_after, why_again, why_evaluated_anew, why_never};
use crate::{Attempt, Cause, Delta, Extent, Reason, StepId, Trace};

/// Adds to one accumulator, and the work that made them.
#[derive(Clone, Copy)]
pub(super) struct Credit<'a> {
    pub work: Work<'a>,
    pub delta: &'a Delta,
}

impl Credit<'_> {
    /// For telling which of two evaluations of the same records saw more of them.
    fn size(&self) -> f64 {
        let value = self.delta.value.as_ref();
        let by_value = value.and_then(|it| it.total.map(f64::abs).or(it.items.map(|n| n as f64)));
        by_value.or(self.delta.adds.map(|adds| adds as f64)).unwrap_or(0.0)
    }

    fn is_whole(&self) -> bool {
        self.work.evaluation.extent == Extent::Whole
    }
}

#[derive(Default)]
pub(super) struct Sorted<'a> {
    pub repeated: Vec<(Credit<'a>, Reason)>,
    pub lost: Vec<(Credit<'a>, Reason)>,
    /// Steps of queries that may have seen the same rows as another.
    pub doubtful: Vec<Credit<'a>>,
}

/// What the trace's attempts did, looked up by place.
pub(super) struct Index<'a> {
    trace: &'a Trace,
    /// The partitions of each batch's steps that counted, and whether one evaluation was whole.
    evaluated: BTreeMap<(u32, StepId), BTreeMap<u32, bool>>,
    whole_partitions: BTreeMap<(u32, StepId), u32>,
    tasks: BTreeMap<(u32, u32), Vec<&'a Attempt>>,
}

/// All that one step of a query added, each partition once.
struct Pass<'a> {
    credits: Vec<Credit<'a>>,
    filters: &'a BTreeSet<String>,
    is_complete: bool,
    size: f64,
}

impl<'a> Index<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let mut index = Self {
            trace,
            evaluated: BTreeMap::new(),
            whole_partitions: BTreeMap::new(),
            tasks: BTreeMap::new(),
        };
        for attempt in &trace.attempts {
            index.tasks.entry((attempt.stage, attempt.partition)).or_default().push(attempt);
            for evaluation in attempt.evaluated.iter().filter(|_| counts(attempt.outcome)) {
                let step = index.evaluated.entry((trace.batch_of(attempt), evaluation.step));
                *step.or_default().entry(evaluation.partition).or_default() |=
                    evaluation.extent == Extent::Whole;
            }
        }
        let whole =
            |partitions: &BTreeMap<u32, bool>| partitions.values().filter(|it| **it).count() as u32;
        index.whole_partitions =
            index.evaluated.iter().map(|(&step, it)| (step, whole(it))).collect();
        index
    }

    /// Sorts the credits of one accumulator between two resets.
    pub fn sort(&self, credits: &[Credit<'a>]) -> Sorted<'a> {
        let (mut counted, uncounted): (Vec<Credit>, Vec<Credit>) =
            credits.iter().partition(|it| counts(it.work.attempt.outcome));
        counted.sort_by_cached_key(|it| (it.work.place(self.trace), it.work.attempt.end));
        let mut sorted = Sorted::default();
        let mut kept = Vec::new();
        let same_place = |one: &Credit, other: &Credit| {
            one.work.place(self.trace) == other.work.place(self.trace)
        };
        for same in counted.chunk_by(same_place) {
            // The first that read it all stands, or else the one that read the most.
            let most =
                || (0..same.len()).max_by(|&a, &b| same[a].size().total_cmp(&same[b].size()));
            let best = same.iter().position(Credit::is_whole).or_else(most).unwrap_or(0);
            kept.push(same[best]);
            for (index, pair) in same.windows(2).enumerate() {
                let surplus = if index < best { pair[0] } else { pair[1] };
                sorted.repeated.push((surplus, why_again(self.trace, pair[0].work, pair[1].work)));
            }
        }
        self.across_queries(&kept, &mut sorted);
        let mut places = BTreeSet::new();
        for credit in uncounted {
            if let Some(reason) = self.why_lost(credit.work)
                && places.insert(credit.work.place(self.trace))
            {
                sorted.lost.push((credit, reason));
            }
        }
        sorted
    }

    /// Whether every partition of a step was evaluated to its end.
    pub fn is_complete(&self, batch: u32, step: StepId) -> bool {
        let host = self.trace.query_functions.get(&step).map_or(step, |function| function.host);
        let partitions = self.trace.lineage.steps.get(&host).and_then(|host| host.partitions);
        let whole = self.whole_partitions.get(&(batch, host)).copied().unwrap_or(0);
        partitions.is_none_or(|all| whole >= all)
    }

    fn why_lost(&self, work: Work) -> Option<Reason> {
        let (batch, step, partition) = work.place(self.trace);
        let attempts = &self.tasks[&(work.attempt.stage, work.attempt.partition)];
        let is_lost = is_cached_after(self.trace, work.attempt.stage, step)
            && attempts.iter().any(|attempt| counts(attempt.outcome))
            && self.evaluated.get(&(batch, step)).is_none_or(|it| !it.contains_key(&partition));
        is_lost.then(|| why_never(self.trace, step, attempts))
    }

    /// Compares the steps that come from one function in the user's queries.
    fn across_queries(&self, kept: &[Credit<'a>], sorted: &mut Sorted<'a>) {
        let mut functions: BTreeMap<_, Vec<Pass>> = BTreeMap::new();
        let step_of = |credit: &Credit| {
            let (batch, step, _) = credit.work.place(self.trace);
            (batch, step)
        };
        for credits in kept.chunk_by(|one, other| step_of(one) == step_of(other)) {
            let (batch, step) = step_of(&credits[0]);
            let Some(function) = self.trace.query_functions.get(&step) else { continue };
            functions.entry((batch, &function.identity)).or_default().push(Pass {
                credits: credits.to_vec(),
                filters: &function.filters,
                is_complete: self.is_complete(batch, step) && credits.iter().all(Credit::is_whole),
                size: credits.iter().map(Credit::size).sum(),
            });
        }
        for ((_, identity), mut passes) in functions {
            passes.sort_by(|one, other| {
                let reach = |pass: &Pass| (!pass.is_complete, pass.filters.len());
                reach(one).cmp(&reach(other)).then(other.size.total_cmp(&one.size))
            });
            let mut standing: Vec<&Pass> = Vec::new();
            for pass in &passes {
                let covers = |wider: &&&Pass| match wider.is_complete {
                    true => wider.filters.is_subset(pass.filters),
                    false => wider.filters == pass.filters,
                };
                match standing.iter().find(covers).filter(|_| identity.is_some()) {
                    Some(wider) => {
                        let reason = self.why_twice(wider, pass);
                        sorted.repeated.extend(pass.credits.iter().map(|&it| (it, reason)));
                    }
                    None => {
                        sorted.doubtful.extend(standing.first().map(|_| pass.credits[0]));
                        standing.push(pass);
                    }
                }
            }
        }
    }

    fn why_twice(&self, one: &Pass, other: &Pass) -> Reason {
        let (one, other) = (one.credits[0].work, other.credits[0].work);
        let (earlier, later) =
            if one.attempt.end <= other.attempt.end { (one, other) } else { (other, one) };
        let feeds = |from: Work, to: Work| {
            let host = |work: Work| self.trace.query_functions[&work.evaluation.step].host;
            self.trace.lineage.ancestry(host(to)).contains(&host(from))
        };
        if feeds(earlier, later) || feeds(later, earlier) {
            return Reason::in_job(Cause::OptimizerCopy, later.attempt.job);
        }
        why_evaluated_anew(self.trace, earlier, later)
    }
}
