//! Saves a finding as a scenario, and tries whether that file shows it again.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use castally_results::{Severity, write_atomically};
use castally_scenario::Scenario;

use super::{
    Search, Summary, runner::TrialRunner, search::FailedTrial, shrink::shrink, summary::Finding,
};
use crate::{
    check::{Symptom, fault_in_words},
    failure::Failure,
    interrupt,
    measure::{file_name, progress_bar, shell_path},
    selection,
};

/// After this long, shrinking settles for what it has.
const SHRINKING_TIME: Duration = Duration::from_secs(60);
/// Real processes do not repeat themselves, so their replay is tried this often.
const REAL_REPLAYS: u32 = 5;

/// Searches, then shrinks each finding and saves it into `out`.
pub fn search_and_shrink(search: &Search, out: &Path) -> Result<Summary, Failure> {
    let bar = progress_bar(1000);
    let (mut summary, simplest) = search.run(&bar)?;
    for (symptom, failed) in simplest {
        bar.set_message(format!("shrinking the {symptom}"));
        summary.findings.push(save(search, symptom, failed, out)?);
    }
    Ok(summary)
}

fn save(
    search: &Search,
    symptom: Symptom,
    failed: FailedTrial,
    out: &Path,
) -> Result<Finding, Failure> {
    let mut runner = search.runner().map_err(Failure::could_not_run)?;
    let deadline = Instant::now() + SHRINKING_TIME;
    let mut message = failed.message;
    let mut fails = |candidate: &Scenario| {
        let seen = (Instant::now() < deadline)
            .then(|| show(&mut runner, failed.point, candidate, symptom));
        seen.flatten().map(|seen| message = seen).is_some()
    };
    let shrunk = shrink(&failed.scenario, failed.fired.as_deref(), &mut fails);
    let faults = shrunk.as_ref().map(|it| it.faults.script.iter().map(fault_in_words).collect());

    let mut replay = shrunk.unwrap_or(failed.scenario);
    let scenario = replay.name.clone();
    replay.name = format!("{scenario}-{symptom}");
    replay.description = format!("Found by chaos trial {} of {scenario}: {message}", failed.number);
    replay.replays = Some(symptom.to_string());
    let path = out.join(format!("{}-{symptom}.toml", file_name(&scenario)));
    write_atomically(&path, replay.to_toml()).map_err(Failure::could_not_run)?;

    // From the file, and with nothing kept from the search, as `run` will have it.
    let saved = castally_scenario::load(&path, &selection::options(search.castally));
    let saved = saved.map_err(|error| Failure::CouldNotRun(error.into()))?.base;
    let mut runner = search.runner().map_err(Failure::could_not_run)?;
    let replays = match search.is_simulated {
        _ if interrupt::requested() => 0,
        true => 1,
        false => REAL_REPLAYS,
    };
    let reproduced =
        (0..replays).filter(|_| show(&mut runner, 0, &saved, symptom).is_some()).count();
    Ok(Finding {
        scenario,
        symptom,
        severity: Severity::Fault,
        subject: failed.subject,
        message,
        trials: failed.trials,
        trial: failed.number,
        faults_before: failed.fired.map(|fired| fired.len()),
        faults,
        executors: replay.cluster.executors,
        partitions: replay.input.partitions,
        replay: format!("castally run {} --backend {}", shell_path(&path), search.backend),
        saved: path.to_string_lossy().into(),
        replays,
        reproduced: reproduced as u32,
    })
}

/// The message with which a scenario shows the symptom, if it does.
fn show(
    runner: &mut TrialRunner,
    point: usize,
    scenario: &Scenario,
    symptom: Symptom,
) -> Option<String> {
    if interrupt::requested() {
        return None;
    }
    Some(runner.run(point, scenario).ok()?.problem(symptom)?.message.clone())
}
