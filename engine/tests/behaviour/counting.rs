//! What accumulators say under each counting, whatever goes wrong.

use crate::support::*;

/// Checks the count that `job` leaves: 8000 exactly once, and `on_spark` under Spark's rules.
fn counts(config: Config, faults: &[Fault], on_spark: u64, job: impl Fn(&Dataset<u64>)) {
    for (counting, expected) in [(Counting::ExactlyOnce, TOTAL), (Counting::Spark, on_spark)] {
        on_both(Config { counting, ..config.clone() }, |cluster| {
            cluster.arm(script(faults.iter().copied()));
            let (numbers, count) = counted(cluster);
            job(&numbers);
            assert_eq!(cluster.value(&count), Ok(expected), "{counting:?} under {faults:?}");
            assert_eq!(
                Vec::from_iter(cluster.take_trace().faults.iter().map(|fired| fired.fault)),
                faults
            );
        });
    }
}

fn count_twice(dataset: &Dataset<u64>) {
    assert_eq!(dataset.count().unwrap(), dataset.count().unwrap());
}

#[test]
fn a_failed_attempt_adds_nothing() {
    use FaultKind::*;
    for kind in [TaskFailureBefore, TaskFailure, TaskFailureAfter, TaskPanic] {
        counts(config(2), &[at_attempt(kind, 3, 0)], TOTAL, |numbers| {
            assert_eq!(numbers.count(), Ok(TOTAL))
        });
    }
}

#[test]
fn a_speculated_task_counts_once() {
    let straggler = Fault { duration: millis(50_000), ..at_attempt(FaultKind::Straggler, 3, 0) };
    let config = Config { speculate_after: Some(millis(50)), ..config(2) };
    counts(config, &[straggler], TOTAL, |numbers| {
        assert_eq!(shuffled(numbers, 5, 2).count(), Ok(5))
    });
}

#[test]
fn a_second_action_counts_again_only_on_spark() {
    counts(config(2), &[], 16_000, count_twice);
    counts(config(2), &[], TOTAL, |numbers| count_twice(&numbers.cache()));
}

#[test]
fn recomputation_counts_again_only_on_spark() {
    let eviction = after_job(FaultKind::CacheEviction, Target::Partition(3));
    counts(config(2), &[eviction], 9000, |numbers| count_twice(&numbers.cache()));
    let loss = after_job(FaultKind::ShuffleLoss, Target::Partition(3));
    counts(config(2), &[loss], 9000, |numbers| count_twice(&shuffled(numbers, 5, 2)));
    let kill = after_job(FaultKind::ExecutorKill, Target::Partition(3));
    counts(config(1), &[kill], 16_000, |numbers| count_twice(&numbers.cache()));
}

#[test]
fn a_cached_partition_outlives_its_deltas_only_on_spark() {
    let failure = at_attempt(FaultKind::TaskFailure, 3, 0);
    counts(config(2), &[failure], 7000, |numbers| assert_eq!(numbers.cache().count(), Ok(TOTAL)));
}

#[test]
fn take_stops_inside_a_partition_only_on_spark() {
    counts(config(2), &[], 8001, |numbers| {
        assert_eq!(numbers.take(1), Ok(vec![0]));
        assert_eq!(numbers.count(), Ok(TOTAL));
    });
}

#[test]
fn take_commits_the_shortest_prefix_and_hides_the_caches_beyond_it() {
    on_both(config(4), |cluster| {
        let (numbers, count) = counted(cluster);
        let sparse = numbers.cache().filter(Multiples(1500));
        cluster.arm(script([at_attempt(FaultKind::Straggler, 1, 0)]));
        assert_eq!(sparse.take(2), Ok(vec![0, 1500]));
        assert_eq!(cluster.value(&count), Ok(2000));
        assert_eq!(outcomes(&cluster.take_trace(), AttemptOutcome::Discarded), [2]);
        assert_eq!(sparse.count(), Ok(6));
        assert_eq!(cluster.value(&count), Ok(TOTAL));
    });
}

#[test]
fn take_widens_as_spark_does() {
    on_both(Config { counting: Counting::Spark, ..config(2) }, |cluster| {
        // Of 40 partitions of 10, those with a multiple of 100 are 0, 10, 20 and 30.
        assert_eq!(
            cluster.source(Numbers(10), 40).filter(Multiples(100)).take(3),
            Ok(vec![0, 100, 200])
        );
        let trace = cluster.take_trace();
        assert_eq!(trace.attempts.len(), 1 + 3 + 12 + 12);
        assert_eq!(
            trace.attempts.iter().filter(|attempt| attempt.stopped_after == Some(1)).count(),
            1
        );
    });
}

#[test]
fn after_a_failed_job_the_value_covers_exactly_the_committed_partitions() {
    on_both(config(2), |cluster| {
        let (numbers, count) = counted(cluster);
        assert!(matches!(
            numbers.map(Explode(5500)).count(),
            Err(Error::TaskFailed { partition: 5, failures: 4, .. })
        ));
        let [Coverage { step, partitions }] = &cluster.coverage(&count).unwrap()[..] else {
            panic!("one step adds")
        };
        assert_eq!(*step, numbers.step().unwrap());
        assert_eq!(*partitions, outcomes(&cluster.take_trace(), AttemptOutcome::Succeeded));
        assert_eq!(cluster.value(&count), Ok(partitions.len() as u64 * PER_PARTITION));
        numbers.count().unwrap();
        assert_eq!(cluster.value(&count), Ok(TOTAL));
    });
}

#[test]
fn reset_keeps_the_record_and_is_refused_during_a_job() {
    on_both(config(2), |cluster| {
        let list = cluster.accumulator("order", List::<i64>::default()).unwrap();
        let idle = cluster.accumulator("idle", Count::default()).unwrap();
        let numbers = cluster.source(Numbers(2), 3).map(Note(list.clone()));
        cluster.source(Numbers(1), 1).map(Note(list.clone())).count().unwrap();
        cluster.arm(script([at_attempt(FaultKind::Straggler, 0, 0)]));
        let job = numbers.start(Action::Take(1)).unwrap();
        assert_eq!(cluster.reset(&list), Err(Error::ResetDuringJob("order".into())));
        assert_eq!(cluster.reset(&idle), Ok(()));
        job.wait().unwrap();
        cluster.reset(&list).unwrap();
        numbers.count().unwrap();
        assert_eq!(cluster.value(&list), Ok(vec![2, 3, 4, 5]));
    });
}

#[test]
fn a_list_is_in_step_then_partition_order_whatever_is_freed_first() {
    on_both(config(3), |cluster| {
        let list = cluster.accumulator("order", List::<i64>::default()).unwrap();
        let mut steps = Vec::from_iter(
            (1..=4).map(|each| cluster.source(Numbers(each), 2).map(Note(list.clone()))),
        );
        cluster.arm(script([at_attempt(FaultKind::Straggler, 0, 0)]));
        steps.iter().rev().for_each(|step| _ = step.count().unwrap());
        let expected: Vec<i64> = (1..=4).flat_map(|each| 0..2 * each).collect();
        for freed in [2, 0, 1, 0] {
            assert_eq!(cluster.value(&list).unwrap(), expected);
            steps.remove(freed);
        }
        assert_eq!(cluster.value(&list), Ok(expected));
    });
}

#[test]
fn an_executor_that_returns_from_the_dead_adds_nothing() {
    let config = Config { heartbeat: millis(10), executor_timeout: millis(30), ..config(2) };
    let cluster = simulated(config, Model::default());
    cluster.arm(script([at_attempt(FaultKind::ExecutorPause, 3, 0)]));
    let (numbers, count) = counted(&cluster);
    assert_eq!(numbers.count(), Ok(TOTAL));
    assert!(cluster.now() < millis(100), "the job did not wait for the pause");
    cluster.sleep_until(millis(500));
    assert_eq!((cluster.value(&count), cluster.take_trace().returned_from_dead), (Ok(TOTAL), 1));
}

#[test]
fn an_injected_merge_panic_fails_the_job_by_name() {
    on_both(config(2), |cluster| {
        cluster.arm(script([at_attempt(FaultKind::MergePanic, 3, 0)]));
        let (numbers, count) = counted(cluster);
        let error = numbers.count().unwrap_err();
        assert_eq!(
            error.to_string(),
            "the merge of accumulator `seen` failed: panicked: injected fault"
        );
        assert_eq!(cluster.value(&count), Err(error));
        assert_eq!(cluster.take_trace().faults.len(), 1);
        cluster.reset(&count).unwrap();
        assert_eq!(cluster.value(&count), Ok(0));
    });
}

#[test]
fn a_growing_kind_fails_at_its_limit_and_names_the_sketch() {
    on_both(Config { accumulator_limit: 50_000, ..config(2) }, |cluster| {
        let set = cluster.accumulator("users", Set::default()).unwrap();
        let error =
            cluster.source(Numbers(100), 800).map(Gather(set)).count().unwrap_err().to_string();
        assert!(
            error.starts_with("accumulator `users` outgrew its limit of 50000 bytes; use ")
                && error.contains("distinct"),
            "{error}"
        );

        let list = cluster.accumulator("rows", List::<i64>::default()).unwrap();
        let fill = |each| cluster.source(Numbers(each), 10).map(Note(list.clone())).count();
        assert_eq!(fill(300), Ok(3000));
        assert!(matches!(fill(400), Err(Error::TooLarge { .. })), "freed steps count too");
    });
}

#[test]
fn the_census_counts_what_the_program_still_holds() {
    on_both(config(1), |cluster| {
        let held = [counted(cluster), counted(cluster)];
        let _unused = cluster.accumulator("unused", Count::default()).unwrap();
        let cached = held[0].0.cache();
        cached.count().unwrap();
        let census = cluster.census().unwrap();
        assert_eq!((census.driver.accumulators, census.driver.steps), (3, 2));
        assert_eq!(census.executors, [(0, Holdings { partitions: 8, ..Holdings::default() })]);
    });
}

#[test]
fn the_slower_of_two_attempts_is_cancelled_while_its_stage_goes_on() {
    let config =
        Config { counting: Counting::Spark, speculate_after: Some(millis(20)), ..config(3) };
    let cluster = simulated(config, Model::default());
    let long =
        |attempt| Fault { duration: millis(500), ..at_attempt(FaultKind::Straggler, 1, attempt) };
    cluster.arm(script([at_attempt(FaultKind::Straggler, 0, 0), long(0), long(1)]));
    let (numbers, count) = counted(&cluster);
    assert_eq!((numbers.count(), cluster.value(&count)), (Ok(TOTAL), Ok(TOTAL)));
    assert_eq!(outcomes(&cluster.take_trace(), AttemptOutcome::Discarded), [0, 1]);
}

#[test]
fn a_task_is_not_retried_while_another_attempt_of_it_runs() {
    let cluster =
        simulated(Config { speculate_after: Some(millis(60)), ..config(2) }, Model::default());
    cluster.arm(script([
        at_attempt(FaultKind::Straggler, 0, 0),
        at_attempt(FaultKind::TaskFailure, 0, 1),
    ]));
    assert_eq!(cluster.source(Numbers(1), 1).count(), Ok(1));
    assert_eq!(cluster.take_trace().attempts.len(), 2);
}
