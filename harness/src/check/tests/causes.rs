//! A miscount names its cause, and passes only as `[expect]` allows.

use castally_scenario::Allowed;
use castally_trace::Extent;

use castally_results::Finding;

use super::*;
use crate::observation::Record;

const TWO_COUNTS: [Action; 2] = [Action::Count, Action::Count];

fn counted_twice(total: u64) -> Case {
    let mut case = Case::new(&[add()], &TWO_COUNTS);
    case.succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), 6);
    case.succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), total);
    case
}

#[test]
fn a_second_action_is_named() {
    counted_twice(12).fails(
        Symptom::Overcount,
        "total: expected 6, observed 12: action 1 (count) evaluated partitions 0-2 again, since \
         no cache follows the add",
    );
}

#[test]
fn each_recomputation_is_traced_to_the_fault_that_lost_it() {
    let mut case = Case::new(&[add(), Step::Cache], &TWO_COUNTS);
    case.succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), 6);
    case.fire(FaultKind::ExecutorKill, Target::Executor(0));
    case.fire(FaultKind::CacheEviction, Target::Partition(1));
    case.succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), 12);
    case.fails(
        Symptom::Overcount,
        "total: expected 6, observed 12: partitions 0, 2 were recomputed after executor 0 was \
         killed; partition 1 was recomputed after a cache eviction",
    );
}

#[test]
fn lost_shuffle_output_is_named() {
    let mut case = Case::new(&[add(), Step::Shuffle], &[Action::Count]);
    case.succeed(0, &[0, 1, 2], &[0]).fire(FaultKind::ShuffleLoss, Target::Partition(2));
    case.succeed(0, &[2], &[0]).succeed(1, &[0, 1, 2], &[]).finish(Answer::Count(3), 8);
    case.fails(
        Symptom::Overcount,
        "total: expected 6, observed 8: partition 2 was recomputed after shuffle output was lost",
    );
}

#[test]
fn a_block_that_outlives_its_attempt_is_named() {
    let fates =
        [(Outcome::Failed, "failed"), (Outcome::Discarded, "lost to speculation or was cancelled")];
    for (outcome, fate) in fates {
        let mut case = Case::new(&[add(), Step::Cache], &[Action::Count]);
        case.attempt(0, 1, outcome);
        case.succeed(0, &[0, 2], &[0]).succeed(0, &[1], &[]).finish(Answer::Count(6), 4);
        let message = format!(
            "total: expected 6, observed 4: partition 1 was cached by an attempt that then \
             {fate}, so the block survived and its adds did not"
        );
        case.fails(Symptom::Undercount, &message);
    }
}

#[test]
fn a_take_that_stops_part_way_is_named() {
    let first = Answer::Records(vec![Record { row: 0, count: 1, hit: false }]);
    let mut case = Case::new(&[add()], &[Action::Take(1), Action::Count]);
    case.succeed(0, &[0], &[0]).seen.trace.attempts[0].evaluated[0].extent =
        Extent::Stopped(Some(1));
    case.finish(first, 1).succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), 7);
    case.fails(
        Symptom::Overcount,
        "total: expected 6, observed 7: action 0 (take:1) counted part of partition 0, and \
         action 1 (count) counted it again",
    );
}

#[test]
fn spark_rules_allow_only_what_the_attempts_explain_and_only_under_sparks_counting() {
    let allowing = |total, counting| {
        let mut case = counted_twice(total);
        case.scenario.job.counting = counting;
        case.scenario.expect.accumulators.insert("total".into(), Allowed::SparkRules);
        case
    };
    allowing(12, Counting::Spark).passes();
    assert!(allowing(12, Counting::Spark).findings().notes[0].contains("observed 12: action 1"));
    allowing(11, Counting::Spark).fails(
        Symptom::Overcount,
        "total: expected 6, observed 11: the attempts do not explain it (by Spark's rules they \
         give 12)",
    );
    assert_eq!(allowing(12, Counting::ExactlyOnce).findings().problems.len(), 1);
}

#[test]
fn an_expected_number_must_be_the_value() {
    let expecting = |mut case: Case| {
        case.scenario
            .expect
            .accumulators
            .insert("total".into(), Allowed::Number(castally_scenario::Number::Whole(12)));
        case
    };
    expecting(counted_twice(12)).passes();
    expecting(Case::right())
        .fails(Symptom::ExpectationUnmet, "total: [expect] asks for 12, observed 6");
}

#[test]
fn an_early_reading_that_is_wrong_fails_although_the_last_is_right() {
    let mut case = counted_twice(6);
    case.seen.jobs[0].readings = Some(vec![crate::Json::of(&json!(4))]);
    let message = &case.findings().problems[0].message;
    assert!(
        message.starts_with("total after action 0 (count): expected 6, observed 4"),
        "{message}"
    );
}

#[test]
fn a_wrong_map_shows_a_key_that_differs() {
    let mut case = Case::right();
    case.scenario = job(&[add()], &[Action::Count], "count-by-key", Some("ip"));
    case.seen.jobs[0].readings = Some(vec![crate::Json::of(&json!({ "a": 3, "b": 2, "c": 1 }))]);
    case.passes();
    case.seen.jobs[0].readings = Some(vec![crate::Json::of(&json!({ "a": 3, "c": 2 }))]);
    let Finding { symptom, message, subject, .. } = &case.findings().problems[0];
    assert_eq!((*symptom, &**subject), (Symptom::WrongValue, "total"));
    assert!(message.contains("expected 2, observed nothing for \"b\" (2 keys wrong"), "{message}");
}
