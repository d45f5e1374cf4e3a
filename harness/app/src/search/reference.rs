//! What runs without faults give, and how a run with faults differs from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use castally_engine::fault::FaultKind;
use castally_redact::redact;
use castally_results::{Finding, Severity, Symptom};
use castally_trace::{Cause, Snapshot, Trace, judge};

use super::rows_read::RowsRead;
use crate::{
    AppFault, Application, Run,
    outputs::{Baseline, Outputs, local_path},
    review::miscounted,
};

/// How Spark ends a job rather than mix two versions of a shuffle.
const SAFE_ABORTS: [&str; 2] = ["indeterminate output", "cannot rollback"];

const RANDOM_SHUFFLE: &str = "derive the key from the row, such as a hash of its columns, or \
    checkpoint() the data before the shuffle. A key that is random, or depends on the order of \
    rows, sends rows elsewhere when a map task runs again";
const SIDE_EFFECT: &str = "make what the task writes safe to repeat: let Spark write the files, or \
    write under a name made from the partition's number and rename it at the end";
const RECOMPUTED: &str = "a cached partition must come out the same when it is computed again: \
    make its steps deterministic and free of side effects, or checkpoint() it";

/// An accumulator in any run: its line, its name, and how many of those came before it.
type AccumulatorKey = (Option<String>, String, usize);

pub(super) struct Reference {
    pub clean: Run,
    pub outputs: Baseline,
    /// The paths outside `{out}` and the listed outputs that Spark wrote to.
    pub written_elsewhere: BTreeMap<String, Option<PathBuf>>,
    /// Both hold only what was the same in every run without faults.
    values: BTreeMap<AccumulatorKey, Vec<Snapshot>>,
    rows_read: RowsRead,
}

/// A way in which a run differs from those without faults.
pub(super) struct Difference {
    pub finding: Finding,
    /// The accumulator, in the first run's trace.
    pub accumulator: Option<u32>,
    /// Whether a value that depends on the time could explain it.
    pub may_be_time: bool,
}

fn keyed(trace: &Trace) -> Vec<AccumulatorKey> {
    let mut before: BTreeMap<_, usize> = BTreeMap::new();
    let key = |it: &castally_trace::Accumulator| {
        let earlier = before.entry((it.location.clone(), it.name.clone())).or_default();
        (it.location.clone(), it.name.clone(), std::mem::replace(earlier, *earlier + 1))
    };
    trace.accumulators.iter().map(key).collect()
}

fn values(trace: &Trace) -> BTreeMap<AccumulatorKey, Vec<Snapshot>> {
    let read =
        |it: &castally_trace::Accumulator| it.values.iter().filter_map(|it| it.1.clone()).collect();
    keyed(trace).into_iter().zip(trace.accumulators.iter().map(read)).collect()
}

fn are_alike(ours: &[Snapshot], theirs: &[Snapshot]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(one, other)| one.is_like(other))
}

impl Reference {
    pub fn new(application: &Application, clean: Run) -> Self {
        let listed = [application.app.outputs_for(&clean.out()), vec![clean.out()]].concat();
        let paths =
            clean.recording.written.iter().map(|it| (it, local_path(it, &application.folder)));
        let elsewhere = paths.filter(|(_, path)| {
            path.as_ref().is_none_or(|path| !listed.iter().any(|output| path.starts_with(output)))
        });
        let name = |written: &String, path: &Option<PathBuf>| match path {
            Some(path) => {
                path.strip_prefix(&application.folder).unwrap_or(path).display().to_string()
            }
            None => redact(written),
        };
        let mut reference = Self {
            written_elsewhere: elsewhere
                .map(|(written, path)| (name(written, &path), path))
                .collect(),
            values: values(&clean.recording.trace),
            rows_read: RowsRead::of(&clean.recording),
            outputs: Baseline::new(Outputs::default()),
            clean,
        };
        reference.outputs = Baseline::new(reference.read_outputs(application, &reference.clean));
        reference
    }

    pub fn read_outputs(&self, application: &Application, run: &Run) -> Outputs {
        let app = &application.app;
        let listed = app.outputs.iter().cloned().zip(app.outputs_for(&run.out()));
        // What an earlier run left there says nothing about this one.
        let wrote = |path: &PathBuf| {
            run.recording
                .written
                .iter()
                .any(|it| local_path(it, &application.folder).as_ref() == Some(path))
        };
        let elsewhere = self.written_elsewhere.iter();
        let elsewhere =
            elsewhere.filter_map(|(name, path)| Some((name.clone(), path.clone().filter(wrote)?)));
        Outputs::read(&Vec::from_iter(listed.chain(elsewhere)))
    }

    /// Takes in another run without faults.
    pub fn learn(&mut self, application: &Application, run: &Run) {
        self.outputs.learn(&self.read_outputs(application, run));
        let (values, rows_read) = (values(&run.recording.trace), RowsRead::of(&run.recording));
        self.values
            .retain(|key, ours| values.get(key).is_some_and(|theirs| are_alike(ours, theirs)));
        self.rows_read.keep_steady(&rows_read);
    }

    /// What is compared between runs, a sentence each.
    pub fn in_words(&self) -> Vec<String> {
        let all = keyed(&self.clean.recording.trace);
        let names = |is_steady: bool| {
            let chosen = all.iter().filter(|key| self.values.contains_key(key) == is_steady);
            Vec::from_iter(BTreeSet::from_iter(chosen.map(|key| &*key.1))).join(", ")
        };
        let (steady, varying) = (names(true), names(false));
        let mut sentences = vec!["the command's exit status".to_owned()];
        sentences
            .extend((!steady.is_empty()).then(|| format!("the value and every add of {steady}")));
        sentences.extend(
            (!varying.is_empty())
                .then(|| format!("every add of {varying}, whose value varies without faults")),
        );
        sentences.extend(
            (!self.rows_read.is_empty()).then(|| "the number of rows through each shuffle".into()),
        );
        sentences.extend(self.outputs.in_words());
        sentences.iter().map(|what| format!("Compared: {what}")).collect()
    }

    /// `fired` gives the findings their lines and fixes, which are right if it is one fault.
    pub fn differences(&self, run: &Run, outputs: &Outputs, fired: &[AppFault]) -> Vec<Difference> {
        let mut found = self.of_accumulators(run);
        let Some(fault) = fired.first() else { return found };
        let clean = &self.clean.recording;
        let answer = |subject: String, message: String, may_be_time| {
            let fix = match fault.kind {
                FaultKind::ShuffleLoss | FaultKind::ExecutorKill => RANDOM_SHUFFLE,
                FaultKind::CacheEviction => RECOMPUTED,
                _ => SIDE_EFFECT,
            };
            let location = clean.struck_line(fault);
            let finding = Finding::new(Symptom::WrongAnswer, subject, message);
            let finding = Finding { location, fix: Some(fix.into()), ..finding };
            Difference { finding, accumulator: None, may_be_time }
        };
        if let Some(failure) = &run.failure {
            // A job that checks its own counts fails because of them.
            found.extend(found.is_empty().then(|| self.failed(run, failure, fault)));
            return found;
        }
        let outputs = self.outputs.differences(outputs);
        if outputs.is_empty()
            && let Some((stage, ours, theirs)) =
                self.rows_read.difference(&RowsRead::of(&run.recording))
        {
            let job = clean.trace.job_name(clean.stages[&stage].job);
            let message = format!(
                "{job} read {theirs} rows from its shuffle, and {ours} without the fault, so rows were lost or duplicated"
            );
            found.push(answer(format!("the rows of {job}"), message, false));
        }
        found.extend(outputs.into_iter().map(|it| answer(it.table, it.message, it.is_in_values)));
        found
    }

    fn failed(&self, run: &Run, failure: &str, fault: &AppFault) -> Difference {
        let mut finding = Finding::new(Symptom::JobFailed, "the job", failure);
        if SAFE_ABORTS.iter().any(|sign| run.log.contains(sign)) {
            finding.severity = Severity::Advice;
            finding.message = "Spark aborts the job, since the lost map output cannot be computed \
                               again in the same way. No wrong result is kept"
                .into();
            finding.fix =
                Some("checkpoint() the data before this shuffle, or partition it by a key".into());
        }
        finding.location = self.clean.recording.struck_line(fault);
        Difference { finding, accumulator: None, may_be_time: false }
    }

    fn of_accumulators(&self, run: &Run) -> Vec<Difference> {
        let trace = &run.recording.trace;
        let clean = BTreeMap::from_iter(keyed(&self.clean.recording.trace).into_iter().zip(0..));
        let (judgements, now) = (judge::accumulators(trace), values(trace));
        let mut found: Vec<Difference> = Vec::new();
        for (index, (key, judged)) in keyed(trace).into_iter().zip(&judgements).enumerate() {
            let steady = self.values.get(&key);
            let changed =
                steady.and_then(|ours| ours.iter().zip(&now[&key]).find(|(a, b)| !a.is_like(b)));
            let miscounts = judged
                .miscounts
                .iter()
                .filter(|it| it.reasons.keys().any(|it| needs_fault(it.cause)));
            // A lost add may not matter to a maximum, and two miscounts may cancel in a sum.
            let matters = steady.is_none() || changed.is_some() || judged.miscounts.len() > 1;
            let mut findings = Vec::from_iter(
                miscounts.filter(|_| matters).map(|it| miscounted(trace, index, judged, it)),
            );
            if let Some((ours, theirs)) =
                changed.filter(|_| findings.is_empty() && run.failure.is_none())
            {
                let message =
                    format!("{} is {theirs} in Spark, and {ours} without the fault", key.1);
                let location = judged.lines.first().cloned().or(key.0.clone());
                findings.push(Finding {
                    location,
                    ..Finding::new(Symptom::WrongValue, &key.1, redact(&message))
                });
            }
            for finding in findings {
                let may_be_time = finding.symptom == Symptom::WrongValue;
                found.push(Difference {
                    finding,
                    accumulator: clean.get(&key).copied(),
                    may_be_time,
                });
            }
        }
        found
    }

    /// Gives a trial's accumulators what the law checker found out in the first run.
    pub fn annotate(&self, run: &mut Run) {
        let known = &self.clean.recording.trace.accumulators;
        let known = BTreeMap::from_iter(
            known.iter().map(|it| ((&it.location, &it.class), it.is_idempotent)),
        );
        for it in &mut run.recording.trace.accumulators {
            it.is_idempotent = known.get(&(&it.location, &it.class)).copied().flatten();
        }
    }
}

fn needs_fault(cause: Cause) -> bool {
    use Cause::*;
    !matches!(cause, SecondAction | SecondUse | Sampling | OptimizerCopy | PartialAction | Wrapped)
}
