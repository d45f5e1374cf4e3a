//! Every reading of every accumulator is the oracle's, or wrong only as `[expect]` allows.

use std::cmp::Ordering;

use castally_results::{Finding, counted};
use castally_scenario::{Allowed, Number};
use serde_json::Value;

use super::{
    Checker, Findings, Symptom,
    cause::{Explainer, Explanation},
    checkpoint::Checkpoint,
    words::{brief, cut_off},
};
use crate::{
    Json,
    observation::{Observation, Reading},
};

pub(super) fn check(
    checker: &Checker,
    observation: &Observation,
    checkpoints: &[Checkpoint],
    findings: &mut Findings,
) {
    let explainer = Explainer::new(checker, &observation.trace);
    for (index, accumulator) in checker.scenario.accumulators.iter().enumerate() {
        let allowed = checker.scenario.expect.accumulators.get(&accumulator.name);
        let allowed = allowed.copied().unwrap_or(Allowed::Exact);
        Examined { checker, index, name: &accumulator.name, allowed }.check(
            &explainer,
            checkpoints,
            findings,
        );
    }
}

/// One accumulator under examination.
struct Examined<'a> {
    checker: &'a Checker<'a>,
    index: usize,
    name: &'a str,
    allowed: Allowed,
}

impl Examined<'_> {
    fn check(&self, explainer: &Explainer, checkpoints: &[Checkpoint], findings: &mut Findings) {
        let Some(last) = checkpoints.last() else { return };
        let mut wrong: Vec<&Checkpoint> = checkpoints
            .iter()
            .filter(|it| !self.agrees(it.expected(self.index), it.observed(self.index)))
            .collect();
        // A job's last reading holds all of its earlier errors, and a stream's first comes first.
        if self.checker.scenario.stream.is_none() {
            wrong.reverse();
        }
        let number_holds = self.check_number(last, findings);
        let Some(&first) = wrong.first() else {
            return self.check_readable(checkpoints, findings);
        };
        let explain = |checkpoint: &Checkpoint| {
            let agrees =
                |predicted: &Reading| self.agrees(predicted, checkpoint.observed(self.index));
            explainer.explain(checkpoint, self.index, agrees)
        };
        let refused = wrong.iter().find(|checkpoint| match self.allowed {
            Allowed::Exact => true,
            Allowed::SparkRules => {
                !(self.checker.counts_as_spark() && explain(checkpoint).accounts_for_it)
            }
            Allowed::Number(_) => {
                !(number_holds
                    && (self.checker.counts_as_spark() || std::ptr::eq(**checkpoint, last)))
            }
        });
        let shown = *refused.unwrap_or(&first);
        let explanation = explain(shown);
        let mut message = self.describe(shown, std::ptr::eq(shown, last), &explanation);
        if self.checker.scenario.stream.is_some() && wrong.len() > 1 {
            message += &format!(" ({} wrong in all)", counted(wrong.len(), "window"));
        }
        match refused {
            Some(_) => findings.problems.push(Finding {
                fix: explanation.fix.clone(),
                ..Finding::new(self.symptom(shown, &explanation), self.name, message)
            }),
            None => findings.notes.push(format!("{message} (allowed by [expect])")),
        }
        findings.causes.insert(self.name.into(), explanation.cause);
    }

    fn agrees(&self, reference: &Reading, observed: &Reading) -> bool {
        let kind = self.checker.kinds.get(&self.checker.scenario.accumulators[self.index].kind);
        match (kind, reference, observed) {
            (Some(kind), Ok(reference), Ok(observed)) => {
                reference == observed
                    || kind.agrees(
                        &reference.parse(),
                        &observed.parse(),
                        self.checker.counts_as_spark(),
                    )
            }
            (_, reference, observed) => reference.is_err() && observed.is_err(),
        }
    }

    /// Whether `[expect]` gives a number, and the last reading is that.
    fn check_number(&self, last: &Checkpoint, findings: &mut Findings) -> bool {
        let Allowed::Number(wanted) = self.allowed else { return false };
        let observed = last.observed(self.index);
        let holds = number(observed).is_some_and(|number| number.compare(wanted).is_eq());
        if !holds {
            let (name, observed) = (self.name, brief(observed));
            let message = format!("{name}: [expect] asks for {wanted}, observed {observed}");
            findings.fail(Symptom::ExpectationUnmet, message);
        }
        holds
    }

    /// An overflow is no miscount, but it leaves the user without a value.
    fn check_readable(&self, checkpoints: &[Checkpoint], findings: &mut Findings) {
        let unreadable = checkpoints.iter().find_map(|it| it.observed(self.index).as_ref().err());
        let Some(reason) = unreadable else { return };
        let message = format!("{} has no value: {reason}", self.name);
        match &self.checker.scenario.expect.failure {
            Some(text) if reason.contains(text) => findings.notes.push(message + " (as expected)"),
            _ => findings.fail(Symptom::WrongValue, message),
        }
    }

    fn describe(
        &self,
        checkpoint: &Checkpoint,
        is_last: bool,
        explanation: &Explanation,
    ) -> String {
        let place = match (&self.checker.scenario.stream, is_last) {
            (Some(_), _) => format!(" in {}", checkpoint.in_words(self.checker)),
            (None, false) => format!(" after {}", checkpoint.in_words(self.checker)),
            (None, true) => String::new(),
        };
        let contrast = contrast(checkpoint.expected(self.index), checkpoint.observed(self.index));
        format!("{}{place}: {contrast}: {}", self.name, explanation.cause)
    }

    fn symptom(&self, checkpoint: &Checkpoint, explanation: &Explanation) -> Symptom {
        let by_size = || {
            Some(
                number(checkpoint.observed(self.index))?
                    .compare(number(checkpoint.expected(self.index))?),
            )
        };
        match explanation.direction.or_else(by_size) {
            Some(Ordering::Greater) => Symptom::Overcount,
            Some(Ordering::Less) => Symptom::Undercount,
            _ => Symptom::WrongValue,
        }
    }
}

fn number(reading: &Reading) -> Option<Number> {
    reading.as_ref().ok()?.text().parse().ok()
}

/// Two readings side by side, or for collections the first place where they part.
fn contrast(expected: &Reading, observed: &Reading) -> String {
    let pair = |ours: Option<&Value>, theirs: Option<&Value>| {
        let show =
            |value: Option<&Value>| value.map_or("nothing".into(), |it| cut_off(&it.to_string()));
        format!("expected {}, observed {}", show(ours), show(theirs))
    };
    match (&expected.as_ref().map(Json::parse), &observed.as_ref().map(Json::parse)) {
        (Ok(Value::Object(ours)), Ok(Value::Object(theirs))) => {
            let extra = theirs.keys().filter(|key| !ours.contains_key(*key));
            let mut keys =
                ours.keys().filter(|key| ours.get(*key) != theirs.get(*key)).chain(extra);
            if let Some(key) = keys.next() {
                let (pair, all) = (pair(ours.get(key), theirs.get(key)), keys.count() + 1);
                return format!("{pair} for {key:?} ({} wrong in all)", counted(all, "key"));
            }
        }
        (Ok(Value::Array(ours)), Ok(Value::Array(theirs))) => {
            if ours.len() != theirs.len() {
                return format!(
                    "expected {}, observed {}",
                    counted(ours.len(), "item"),
                    theirs.len()
                );
            }
            if let Some(at) = ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs) {
                return format!("{} as item {at}", pair(ours.get(at), theirs.get(at)));
            }
        }
        _ => {}
    }
    format!("expected {}, observed {}", brief(expected), brief(observed))
}
