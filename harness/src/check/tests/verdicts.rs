//! Jobs, tables, windows, leaks, scripts and bounds.

use castally_results::{Better, Metric, Unit};
use castally_scenario::{Comparison, Expect, MetricUnit, Stream, Threshold};

use super::*;
use crate::observation::{BroadcastSeen, Leftover, LiveBroadcast, WindowSeen};

#[test]
fn a_right_observation_passes_without_remark() {
    assert_eq!(Case::right().findings(), Findings::default());
}

#[test]
fn a_wrong_answer_or_a_missing_job_or_reading_fails() {
    let mut case = Case::right();
    case.seen.jobs[0].result = Ok(Answer::Count(5));
    case.fails(Symptom::WrongAnswer, "action 0 (count): expected 6, observed 5");
    case = Case::right();
    case.seen.jobs[0].readings = None;
    case.fails(Symptom::WrongValue, "the backend did not read every accumulator");
    case.seen.jobs.clear();
    case.fails(Symptom::WrongAnswer, "expected 1 job in order, observed 0");
}

#[test]
fn an_executor_with_part_of_a_table_fails() {
    let mut case = Case::right();
    let table = "broadcast".into();
    case.seen.broadcasts = vec![BroadcastSeen { table, entries: vec![2, 1], ..Default::default() }];
    let message = "version 0 of table `broadcast` has 2 entries, but an executor found 1";
    case.fails(Symptom::WrongAnswer, message);
}

#[test]
fn a_job_must_fail_exactly_when_and_as_expected() {
    let mut case = Case::right();
    case.scenario.expect.failure = Some("4 times".into());
    let message = "expected a job to fail with \"4 times\", but none failed";
    case.fails(Symptom::ExpectationUnmet, message);
    (case.seen.jobs[0].result, case.seen.jobs[0].readings) = (Err("failed 4 times".into()), None);
    case.passes();
    case.scenario.expect.failure = Some("merge".into());
    let message = "action 0 (count) failed, but not with \"merge\": failed 4 times";
    case.fails(Symptom::JobFailed, message);
    case.scenario.expect.failure = None;
    case.fails(Symptom::JobFailed, "action 0 (count) failed: failed 4 times");
}

#[test]
fn each_window_must_be_stored_once_with_its_own_total() {
    let window = |window: u32, total: u64| WindowSeen {
        window,
        records: u64::from(window) * 2..u64::from(window) * 2 + 2,
        versions: BTreeMap::new(),
        totals: vec![crate::Json::of(&total)],
    };
    let stored = |windows: &[WindowSeen]| {
        let mut case = Case::new(&[add()], &[Action::Count]);
        (case.scenario.stream, case.seen.windows) = (Some(Stream { windows: 3 }), windows.to_vec());
        case
    };
    let [first, second, third] = [0, 1, 2].map(|index| window(index, 2));
    let with =
        |windows: &[WindowSeen]| stored(&[&[first.clone(), third.clone()], windows].concat());
    with(std::slice::from_ref(&second)).passes();
    with(&[]).fails(Symptom::WrongWindow, "the store lacks window 1");
    with(&[second.clone(), second.clone()])
        .fails(Symptom::WrongWindow, "the store holds more than one total for window 1");
    with(&[WindowSeen { records: 2..5, ..second }])
        .fails(Symptom::WrongWindow, "the store holds the wrong range of records for window 1");
    let message = &with(&[window(1, 4)]).findings().problems[0].message;
    assert!(message.starts_with("total in window 1: expected 2, observed 4"), "{message}");
}

#[test]
fn leaks_are_named_with_their_duplicates() {
    let mut case = Case::right();
    case.scenario.expect.leaks = true;
    case.fails(Symptom::ExpectationUnmet, "expected a leak, but nothing was left");
    let live = |version| LiveBroadcast { table: "geo".into(), version, bytes: 512, digest: 7 };
    case.seen.leftovers.broadcasts = (0..4).map(live).collect();
    case.passes();
    case.scenario.expect.leaks = false;
    case.fails(
        Symptom::Leak,
        "leak: 4 broadcasts of table `geo` never released (versions 0-3; 2 KiB), among them 3 \
         duplicates of the same content",
    );
    let left = [Leftover { holder: "executor 1".into(), what: "threads".into(), count: 3 }];
    (case.seen.leftovers.broadcasts, case.seen.leftovers.resources) = (Vec::new(), left.to_vec());
    case.fails(Symptom::Leak, "leak: threads left: 3 on executor 1");
    assert_eq!(closed(&left).problems[0].symptom, Symptom::Leak);
}

#[test]
fn a_scripted_fault_must_fire() {
    let mut case = Case::right();
    case.fire(FaultKind::ExecutorKill, Target::Partition(3));
    case.scenario.faults.script = vec![case.seen.trace.faults[0].fault];
    case.passes();
    case.seen.trace.faults.clear();
    case.fails(
        Symptom::FaultNeverFired,
        "a scripted fault never fired: executor-kill of the holder of partition 3 (after job 0)",
    );
}

#[test]
fn a_bound_holds_the_median_and_needs_its_metric() {
    let time = Metric::from_samples(Unit::Seconds, Better::Lower, false, vec![0.1, 0.5, 9.0], None);
    let metrics = [("job.time".into(), time)].into();
    let broken = |metric: &str, comparison| {
        let bound =
            Threshold { metric: metric.into(), comparison, limit: 0.5, unit: MetricUnit::Seconds };
        thresholds(&Expect { thresholds: vec![bound], ..Expect::default() }, &metrics)
    };
    assert!(broken("job.time", Comparison::AtMost).is_empty());
    let message = "job.time: expected less than 500 ms, observed 500 ms";
    assert_eq!(broken("job.time", Comparison::Less), [message]);
    assert!(broken("broadcast.ready", Comparison::AtMost)[0].contains("no such metric"));
}
