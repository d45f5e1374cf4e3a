//! Finds updates that two SQL queries, or two parts of one, may both have counted.
//!
//! Each query makes RDDs of its own, even from the same Dataset. What they have in common shows
//! only in their plans.

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashMap;

use super::{
    Amount, Doubt, Finding, Function, Query,
    evidence::{Evidence, SEARCHED},
    uses::{Site, Use, Uses},
    window::TaskId,
};

/// The tasks that may have added in one query's functions.
struct Run<'a> {
    query: &'a Rc<Query>,
    tasks: Vec<TaskId>,
    first: Use,
    total: Amount,
    /// They cannot have added anywhere else.
    added_only_here: bool,
    /// They read every row of the query's steps.
    is_whole: bool,
    is_due: bool,
    stands: bool,
}

pub(super) fn query_of<'a>(uses: &Uses<'a>, it: &Use) -> Option<&'a Rc<Query>> {
    let Site::Step(step) = it.site else { return None };
    uses.window.steps.get(&step)?.query.as_ref()
}

impl Run<'_> {
    fn functions(&self) -> &[Function] {
        self.query.functions.as_deref().unwrap_or_default()
    }

    /// Whether the other ran every function of this one, on all the rows that this one did.
    fn is_held_by(&self, other: &Self) -> bool {
        let within = |one: &Self, other: &Self| {
            one.functions().iter().all(|it| it.identity.is_some() && other.functions().contains(it))
        };
        let is_twin =
            other.added_only_here && within(other, self) && self.total.is_about(other.total);
        let is_fuller = other.is_whole && other.total.size() >= self.total.size();
        self.added_only_here && within(self, other) && (is_twin || is_fuller)
    }
}

pub(super) fn find(evidence: &Evidence, due: &[TaskId]) -> Vec<Finding> {
    let uses = evidence.uses;
    let is_in_query = |&task: &TaskId| uses.of_task(task).any(|it| query_of(uses, &it).is_some());
    if !due.iter().any(is_in_query) {
        return Vec::new();
    }
    let mut runs = runs(evidence, &due.iter().map(|task| task.stage).collect());
    let mut by_function = HashMap::<u64, Vec<usize>>::default();
    for (index, run) in runs.iter().enumerate() {
        run.functions()
            .iter()
            .for_each(|it| by_function.entry(it.likeness).or_default().push(index));
    }
    let rivals = |runs: &[Run], own: usize| {
        let alike = runs[own].functions().iter().map(|it| &by_function[&it.likeness]);
        let is_rival = |&&other: &&usize| {
            runs[other].stands && runs[other].query.execution != runs[own].query.execution
        };
        BTreeSet::from_iter(
            alike.flat_map(|all| all.iter().filter(is_rival).take(SEARCHED)).copied(),
        )
    };

    let mut findings = Vec::new();
    for own in (0..runs.len()).rev() {
        let may_pair = |other: &usize| runs[own].is_due || runs[*other].is_due;
        let mut holders = rivals(&runs, own).into_iter().filter(may_pair);
        if let Some(other) = holders.find(|&other| runs[own].is_held_by(&runs[other])) {
            runs[own].stands = false;
            findings.push(strike_out(evidence, &runs[own], &runs[other]));
        }
    }
    for (own, run) in runs.iter().enumerate().filter(|(_, run)| run.is_due && run.stands) {
        let earlier =
            rivals(&runs, own).into_iter().find(|&other| other < own || !runs[other].is_due);
        let was_forgotten =
            |it: &Function| evidence.ledger.forgotten_functions.may_hold(it.likeness);
        let (doubt, other) = match earlier {
            Some(other) => (Doubt::SimilarQuery, &runs[other]),
            None if run.query.functions.is_none() => (Doubt::UnknownPlan, run),
            None if run.query.may_call_twice => (Doubt::FunctionTwice, run),
            None if run.functions().iter().any(was_forgotten) => (Doubt::TooLongAgo, run),
            None => continue,
        };
        let stages = [run.first.task.stage, other.first.task.stage];
        let finding = Finding::of_doubt(uses.window, doubt, stages, None, &run.tasks);
        let excess = earlier.map(|_| run.total.smaller(other.total));
        findings.push(Finding { excess, ..finding.after(uses.window, stages[1]) });
    }
    findings
}

/// In the order in which they began.
fn runs<'a>(evidence: &'a Evidence, due: &BTreeSet<u32>) -> Vec<Run<'a>> {
    let (mut runs, mut places) = (Vec::new(), HashMap::default());
    for (task, merge) in evidence.ledger.merges().filter(|(_, merge)| merge.stands()) {
        let suspects = evidence.suspects(task);
        let queries = Vec::from_iter(suspects.iter().map(|it| query_of(evidence.uses, it)));
        for (suspect, query) in suspects.iter().zip(&queries) {
            let Some(query) = *query else { continue };
            let place = *places.entry(Rc::as_ptr(query)).or_insert_with(|| {
                runs.push(Run {
                    query,
                    tasks: Vec::new(),
                    first: *suspect,
                    total: Amount::ZERO,
                    added_only_here: true,
                    is_whole: true,
                    is_due: false,
                    stands: true,
                });
                runs.len() - 1
            });
            let run = &mut runs[place];
            run.is_whole &= suspect.is_surely_whole();
            if run.tasks.last() != Some(&task) {
                run.tasks.push(task);
                run.total = run.total + merge.update.measure();
                run.added_only_here &=
                    queries.iter().all(|it| it.is_some_and(|it| Rc::ptr_eq(it, query)));
                run.is_whole &= evidence.uses.window.stages[&task.stage].is_complete();
                run.is_due |= due.contains(&task.stage);
            }
        }
    }
    runs
}

fn strike_out(evidence: &Evidence, run: &Run, holder: &Run) -> Finding {
    run.tasks.iter().filter_map(|&task| evidence.standing(task)).for_each(|it| it.strike_out());
    let (earlier, later) =
        if run.first.order < holder.first.order { (run, holder) } else { (holder, run) };
    let reason = evidence.uses.why_again(&earlier.first, &later.first);
    let window = evidence.uses.window;
    let finding = Finding::of_reason(window, reason, later.first.task.stage, &run.tasks);
    Finding { excess: Some(run.total), ..finding.after(window, earlier.first.task.stage) }
}

/// The functions of queries that added, and that the judge no longer remembers.
#[derive(Default)]
pub(super) struct Forgotten {
    likenesses: BTreeSet<u64>,
    /// There were too many to list, so any function may be among them.
    pub is_full: bool,
}

impl Forgotten {
    const LISTED: usize = 4096;

    pub fn add(&mut self, query: &Query) {
        // A stream's batch never comes back.
        let functions = query.functions.iter().flatten().filter(|it| !it.is_of_one_batch);
        self.likenesses.extend(functions.map(|it| it.likeness));
        if self.likenesses.len() > Self::LISTED {
            *self = Self { likenesses: BTreeSet::new(), is_full: true };
        }
    }

    fn may_hold(&self, likeness: u64) -> bool {
        self.is_full || self.likenesses.contains(&likeness)
    }
}
