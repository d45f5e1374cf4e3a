//! What one run shows: the judge's findings, in words for the job's author.

use std::{cmp::Ordering, collections::BTreeMap};

use castally_engine::fault::FaultKind;
use castally_redact::redact;
use castally_results::{Finding, Point, Severity, Symptom, Verdict};
use castally_trace::{
    Language, Trace,
    judge::{self, Judgement, Miscount},
};

use crate::{
    AppFault, Application, Run, merge_laws,
    overview::{self, Marks},
    recording::Recording,
};

/// The accumulators of one name that one line made.
pub(crate) struct Group {
    pub members: Vec<usize>,
    /// The first that is wrong, or else the last.
    pub shown: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// What could not be checked, a sentence each.
    pub unchecked: Vec<String>,
    /// What makes a pass say less than it seems to.
    pub notes: Vec<String>,
    pub application: castally_results::Application,
    /// For each run of a search, the kind of each fault that fired.
    pub fired: Vec<Vec<FaultKind>>,
    pub(crate) judgements: Vec<Judgement>,
    pub(crate) marks: Marks,
}

impl Review {
    pub fn of(application: &Application, run: &mut Run) -> Self {
        let (findings, unchecked) = merge_laws::check(application, run);
        let mut review = Self { findings, unchecked, ..Self::default() };
        let trace = &run.recording.trace;
        review.judgements = judge::accumulators(trace);
        review.unchecked.extend(run.recording.gaps.iter().cloned());
        if trace.attempts.is_empty() {
            review
                .unchecked
                .push("Spark started and ran no task, so there was nothing to check".into());
        }
        for group in groups(trace, &review.judgements) {
            review.accumulator(trace, &group);
        }
        review.findings.extend(judge::broadcasts(trace));
        review.application.command = application.shown_command();
        review.application.broadcasts = overview::broadcasts(trace);
        review.draw(trace);
        review
    }

    /// Gives a point its findings and its verdict. [`Point::note_unchecked`] must follow.
    pub fn record(self, point: &mut Point) {
        let faults = self.findings.iter().filter(|it| it.severity == Severity::Fault);
        point.problems = faults.map(|it| it.message.clone()).collect();
        point.verdict = if point.problems.is_empty() { Verdict::Pass } else { Verdict::Fail };
        (point.findings, point.unchecked, point.notes) =
            (self.findings, self.unchecked, self.notes);
        point.application = Some(self.application);
    }

    /// Takes in which of its faults fired in the run that was reviewed.
    pub fn note_faults(&mut self, run: &Run, faults: &[AppFault]) {
        let recording = &run.recording;
        for (number, fault) in faults.iter().enumerate() {
            match recording.fired.contains(&number) {
                true => self.mark_faults(recording, std::slice::from_ref(fault)),
                false => self.note_not_fired(recording, fault),
            }
        }
        self.draw(&recording.trace);
    }

    pub(crate) fn mark_faults(&mut self, recording: &Recording, fired: &[AppFault]) {
        let struck = |it: &AppFault| Some((recording.struck_step(it)?, it.kind.to_string()));
        self.marks.faults.extend(fired.iter().filter_map(struck));
    }

    pub(crate) fn note_not_fired(&mut self, recording: &Recording, fault: &AppFault) {
        self.unchecked
            .push(format!("this fault did not fire: {}", recording.fault_in_words(fault)));
    }

    pub(crate) fn draw(&mut self, trace: &Trace) {
        self.application.lineage = overview::lineage(trace, &self.judgements, &self.marks);
    }

    fn accumulator(&mut self, trace: &Trace, group: &Group) {
        let (name, judged) = (&trace.accumulators[group.shown].name, &self.judgements[group.shown]);
        for miscount in &judged.miscounts {
            self.findings.push(miscounted(trace, group.shown, judged, miscount));
            self.marks.blamed.insert(miscount.step);
        }
        if judged.miscounts.is_empty() {
            let partial =
                format!("{name} counts only some of the rows, since no action read them all");
            self.notes.extend(judged.is_partial.then_some(partial));
            self.unchecked.extend(judged.doubt.iter().map(|doubt| format!("{name} {doubt}")));
        }
        if group.members.iter().all(|&member| self.judgements[member].steps.is_empty()) {
            self.notes.push(format!(
                "no task's add reached {name}, so this input does not test how it counts"
            ));
        }
        self.application.accumulators.push(overview::accumulator(trace, &self.judgements, group));
    }
}

/// In the order in which the job made them.
pub(crate) fn groups(trace: &Trace, judgements: &[Judgement]) -> Vec<Group> {
    let mut lines: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, accumulator) in trace.accumulators.iter().enumerate() {
        lines.entry((&accumulator.location, &accumulator.name)).or_default().push(index);
    }
    let group = |members: Vec<usize>| {
        let first =
            |is: fn(&Judgement) -> bool| members.iter().copied().find(|&it| is(&judgements[it]));
        let wrong = first(|it| !it.miscounts.is_empty()).or_else(|| first(|it| it.doubt.is_some()));
        Group { shown: wrong.unwrap_or(members[members.len() - 1]), members }
    };
    let mut groups = Vec::from_iter(lines.into_values().map(group));
    groups.sort_by_key(|group| group.members[0]);
    groups
}

pub(crate) fn miscounted(
    trace: &Trace,
    index: usize,
    judged: &Judgement,
    miscount: &Miscount,
) -> Finding {
    let accumulator = &trace.accumulators[index];
    let value = judged.spark_value.as_ref().map(|it| redact(&it.to_string())).unwrap_or_default();
    let once = judged.counted_once.as_ref().map(|it| format!(", and {} counted once", redact(it)));
    let message = format!(
        "{} is {value} in Spark{}: {}",
        accumulator.name,
        once.unwrap_or_default(),
        miscount.in_words(trace)
    );
    let symptom = match miscount.cause().direction() {
        Ordering::Greater => Symptom::Overcount,
        _ => Symptom::Undercount,
    };
    let location = miscount.line.clone().or(accumulator.location.clone());
    let language = location.as_deref().map(Language::of).unwrap_or_default();
    Finding {
        location,
        fix: Some(miscount.cause().fix(language)),
        ..Finding::new(symptom, &accumulator.name, message)
    }
}
