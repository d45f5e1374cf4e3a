//! Sends the application's own accumulator classes through the law checker, with the terms that it
//! really added.

use std::{collections::BTreeMap, path::Path};

use castally_laws::{Interpreter, Recorded, RecordedVerdict};
use castally_results::{Finding, Severity, Symptom};
use castally_trace::Language;

use crate::{Application, Run, events::Accumulator, recording::Recording};

/// The findings, and what could not be checked. Also tells the trace which merges are idempotent.
pub(crate) fn check(application: &Application, run: &mut Run) -> (Vec<Finding>, Vec<String>) {
    let saved = run.scratch.path().join("laws");
    let Recording { trace, accumulators, .. } = &run.recording;
    let mut has_adds = vec![false; accumulators.len()];
    for evaluation in trace.attempts.iter().flat_map(|attempt| &attempt.evaluated) {
        evaluation.deltas.iter().for_each(|delta| has_adds[delta.accumulator as usize] = true);
    }
    let (mut findings, mut unchecked) = (Vec::new(), Vec::new());
    let (mut checkers, mut idempotent) = (BTreeMap::new(), BTreeMap::new());
    for ((seen, made), has_adds) in accumulators.iter().zip(&trace.accumulators).zip(has_adds) {
        let line = (made.location.clone(), made.class.clone());
        if !seen.is_custom || !has_adds || idempotent.contains_key(&line) {
            continue;
        }
        let checker = checkers.entry((&seen.interpreter, &seen.code)).or_insert_with(|| {
            let interpreter = interpreter(&run.recording, seen);
            Recorded::new(interpreter, &application.sandbox.prefix(), &application.folder)
        });
        let verdict = match checker {
            Ok(checker) => checker.check(&saved.join(&seen.id)),
            Err(error) => RecordedVerdict::NotExercised { why: error.to_string() },
        };
        let whose = format!("the merge of {} ({})", made.name, made.class);
        match &verdict {
            RecordedVerdict::Held { .. } => {}
            RecordedVerdict::NotExercised { why } => {
                unchecked.push(format!("{whose} could not be checked: {why}"));
            }
            RecordedVerdict::Broken { law, example, only_order } => {
                let message = format!("{whose} breaks the law that {}: {example}", law.statement());
                let merge = match made.location.as_deref().map(Language::of) {
                    Some(Language::Python) => "addInPlace",
                    _ => "merge",
                };
                findings.push(Finding {
                    severity: if *only_order { Severity::Advice } else { Severity::Fault },
                    location: made.location.clone(),
                    fix: Some(format!(
                        "make {merge} give what one task would have after all the adds of both \
                         sides, in either order"
                    )),
                    ..Finding::new(Symptom::BrokenMerge, &made.name, message)
                });
            }
        }
        let is_idempotent = match verdict {
            RecordedVerdict::Held { idempotent } => Some(idempotent),
            _ => None,
        };
        idempotent.insert(line, is_idempotent);
    }
    for made in &mut run.recording.trace.accumulators {
        let line = (made.location.clone(), made.class.clone());
        made.is_idempotent = idempotent.get(&line).copied().flatten();
    }
    (findings, unchecked)
}

fn interpreter(recording: &Recording, seen: &Accumulator) -> Interpreter {
    match (&seen.interpreter, seen.context.and_then(|it| recording.contexts.get(&it))) {
        (None, Some(context)) => Interpreter::Jvm {
            java: context.java.clone().into(),
            class_path: format!("{}:{}", context.class_path, seen.code.as_deref().unwrap_or("."))
                .into(),
            spark_core: Path::new(&context.spark_core).into(),
        },
        (python, _) => Interpreter::Python {
            python: python.as_deref().unwrap_or("python3").into(),
            sys_path: seen.path.clone(),
        },
    }
}
