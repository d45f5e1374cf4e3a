//! Every job ran and gave the right answer.

use castally_results::counted;

use super::{Checker, Findings, Symptom, checkpoint::Checkpoint};
use crate::{
    observation::{Answer, JobSeen, Observation, Record},
    oracle::Versions,
};

/// Returns whether a job failed, after which nothing more runs.
pub(super) fn check(
    checker: &Checker,
    observation: &Observation,
    checkpoints: &[Checkpoint],
    findings: &mut Findings,
) -> bool {
    let stopped = failure(checker, observation, checkpoints, findings);
    let all = checker.oracle.segments().len() as u32 * checker.actions();
    let ran = observation.jobs.len() as u32;
    // After a crash, a stream's last driver has run only the windows that were left.
    let first = match checker.scenario.stream {
        Some(_) => observation.jobs.first().map_or(all, |job| job.segment * checker.actions()),
        None => 0,
    };
    let in_order = observation.jobs.iter().zip(first..).all(|(job, number)| {
        (job.segment, job.action) == (number / checker.actions(), number % checker.actions())
    });
    if !in_order || first + ran > all || (first + ran < all && !stopped) {
        let message = format!("expected {} in order, observed {ran}", counted(all as usize, "job"));
        findings.fail(Symptom::WrongAnswer, message);
        return stopped;
    }
    answers(checker, &observation.jobs, checkpoints, findings);
    let reads = match checker.scenario.job.add_rate {
        Some(_) => checkpoints.last().is_some_and(|last| last.ends_period(checker)),
        None => checkpoints.len() as u32 == all,
    };
    let needs_readings =
        checker.scenario.stream.is_none() && !checker.scenario.accumulators.is_empty();
    if needs_readings && !stopped && !reads {
        findings.fail(Symptom::WrongValue, "the backend did not read every accumulator");
    }
    stopped
}

fn failure(
    checker: &Checker,
    observation: &Observation,
    checkpoints: &[Checkpoint],
    findings: &mut Findings,
) -> bool {
    let failed = observation.jobs.iter().find_map(|job| {
        let name = || checker.job_in_words(job.segment * checker.actions() + job.action);
        job.result.as_ref().err().map(|reason| (name(), reason))
    });
    let unreadable = |text: &str| {
        let mut readings = checkpoints.iter().flat_map(|it| {
            (0..checker.scenario.accumulators.len()).map(|index| it.observed(index))
        });
        readings.any(|reading| reading.as_ref().is_err_and(|reason| reason.contains(text)))
    };
    match (&failed, &checker.scenario.expect.failure) {
        (Some((job, reason)), Some(text)) if reason.contains(text) => {
            findings.notes.push(format!("{job} failed, as expected: {reason}"));
        }
        (Some((job, reason)), Some(text)) => {
            let message = format!("{job} failed, but not with \"{text}\": {reason}");
            findings.fail(Symptom::JobFailed, message);
        }
        (Some((job, reason)), None) => {
            findings.fail(Symptom::JobFailed, format!("{job} failed: {reason}"));
        }
        (None, Some(text)) if !unreadable(text) => {
            let message = format!("expected a job to fail with \"{text}\", but none failed");
            findings.fail(Symptom::ExpectationUnmet, message);
        }
        (None, _) => {}
    }
    failed.is_some()
}

fn answers(
    checker: &Checker,
    jobs: &[JobSeen],
    checkpoints: &[Checkpoint],
    findings: &mut Findings,
) {
    let whole_run =
        checker.scenario.stream.is_none().then(|| checker.oracle.truth(0, &Versions::new()));
    // A window that was never stored has no versions to check it by.
    let window = |segment| {
        let found = checkpoints.binary_search_by_key(&segment, Checkpoint::segment);
        found.ok().map(|index| &checkpoints[index].truth)
    };
    let wrong = jobs.iter().find_map(|job| {
        let truth = whole_run.as_ref().or_else(|| window(job.segment))?;
        let (expected, observed) =
            (truth.answer(job.segment, job.action), job.result.as_ref().ok()?);
        (expected != observed).then(|| {
            let name = checker.job_in_words(job.segment * checker.actions() + job.action);
            format!("{name}: {}", difference(expected, observed))
        })
    });
    if let Some(message) = wrong {
        findings.fail(Symptom::WrongAnswer, message);
    }
}

fn difference(expected: &Answer, observed: &Answer) -> String {
    if let (Answer::Records(expected), Answer::Records(observed)) = (expected, observed)
        && let Some(at) = expected.iter().zip(observed).position(|(ours, theirs)| ours != theirs)
    {
        let record = |Record { row, count, hit }| {
            format!("row {row} (count {count}, {})", if hit { "hit" } else { "miss" })
        };
        let (expected, observed) = (record(expected[at]), record(observed[at]));
        return format!("expected {expected} as record {at}, observed {observed}");
    }
    let brief = |answer: &Answer| match answer {
        Answer::Count(count) => count.to_string(),
        Answer::Records(records) => counted(records.len(), "record"),
        Answer::Done => "no result".into(),
    };
    format!("expected {}, observed {}", brief(expected), brief(observed))
}
