//! Lineages, actions and retries.

use crate::support::*;

#[test]
fn the_four_actions_give_the_sequential_result() {
    on_both(config(3), |cluster| {
        let evens = cluster.source(Numbers(2500), 5).filter(Multiples(2));
        assert_eq!(evens.count(), Ok(6250));
        assert_eq!(evens.collect(), Ok((0..12_500).step_by(2).collect()));
        assert_eq!(evens.take(1300), Ok((0..2600).step_by(2).collect()));
        assert_eq!(evens.take(0), Ok(vec![]));
        assert_eq!(evens.take(99_999).unwrap().len(), 6250);

        let visits = cluster.accumulator("visits", Count::default()).unwrap();
        evens.foreach(Visit(visits.clone())).unwrap();
        evens.foreach(Visit(visits.clone())).unwrap();
        assert_eq!(cluster.value(&visits), Ok(12_500), "each foreach is a step of its own");
    });
}

#[test]
fn nothing_runs_before_an_action() {
    on_both(config(2), |cluster| {
        let (numbers, count) = counted(cluster);
        let _cached = numbers.cache();
        cluster.sleep_until(cluster.now() + millis(20));
        assert_eq!(cluster.value(&count), Ok(0));
    });
}

#[test]
fn reducers_fold_in_partition_order_and_emit_in_key_order() {
    on_both(config(3), |cluster| {
        let pairs = cluster.source(Numbers(100), 7).map(KeyBy(10)).reduce_by_key(Last, 1);
        assert_eq!(pairs.collect(), Ok((0..10).map(|key| (key, 690 + key)).collect()));
    });
}

#[test]
fn a_second_action_reuses_caches_and_shuffle_outputs() {
    on_both(config(2), |cluster| {
        let (numbers, _count) = counted(cluster);
        for (reused, tasks) in [(numbers.cache(), 8), (shuffled(&numbers, 10, 3), 3)] {
            let first = reused.collect();
            let counted = cluster
                .take_trace()
                .attempts
                .into_iter()
                .filter(|attempt| attempt.evaluated == [numbers.step().unwrap()]);
            assert_eq!(counted.count(), 8);
            assert_eq!(reused.collect(), first);
            let attempts = cluster.take_trace().attempts;
            assert_eq!(attempts.len(), tasks);
            assert!(attempts.iter().all(|attempt| attempt.evaluated.is_empty()));
        }
    });
}

#[test]
fn a_task_that_exhausts_its_attempts_fails_the_job_with_the_reason() {
    on_both(Config { max_attempts: 3, ..config(2) }, |cluster| {
        let error = cluster.source(Numbers(10), 4).map(Explode(25)).count().unwrap_err();
        assert_eq!(
            error.to_string(),
            "partition 2 of stage 0 failed 3 times; the last time: panicked: bad record 25"
        );
        assert_eq!(cluster.source(Numbers(10), 4).count(), Ok(40));
    });
}

#[test]
fn chance_spares_the_last_attempt() {
    on_both(config(2), |cluster| {
        cluster.arm(FaultPlan {
            chances: [(FaultKind::TaskFailure, 1.0)].into(),
            ..FaultPlan::default()
        });
        assert_eq!(cluster.source(Numbers(10), 2).count(), Ok(20));
        assert_eq!(outcomes(&cluster.take_trace(), AttemptOutcome::Failed), [0, 0, 0, 1, 1, 1]);
    });
}

#[test]
fn a_per_partition_map_that_stops_early_still_counts_whole_partitions() {
    on_both(config(2), |cluster| {
        let count = cluster.accumulator("seen", Count::default()).unwrap();
        let firsts =
            cluster.source(Numbers(5000), 2).map(Tick(count.clone())).map_partitions(First);
        assert_eq!(firsts.collect(), Ok(vec![0, 5000]));
        assert_eq!(cluster.value(&count), Ok(10_000));
    });
}

#[test]
fn jobs_run_side_by_side_and_a_dropped_one_is_cancelled() {
    on_both(config(2), |cluster| {
        let (numbers, count) = counted(cluster);
        let reduced = shuffled(&numbers, 10, 4);
        let [dropped, first, second] = [(); 3].map(|()| reduced.start(Action::Count).unwrap());
        drop(dropped);
        assert_eq!((second.wait().unwrap().count, first.wait().unwrap().count), (10, 10));
        assert_eq!(cluster.value(&count), Ok(TOTAL));
    });
}

#[test]
fn mistakes_in_building_are_errors() {
    let bare = Cluster::simulate(config(1), Registry::new(), Model::default()).unwrap();
    assert!(
        matches!(bare.source(Numbers(1), 1).count(), Err(Error::Unregistered(name)) if name.ends_with("Numbers"))
    );
    assert!(matches!(
        bare.broadcast(&table(1), BroadcastOptions::default()),
        Err(Error::Unregistered(_))
    ));

    let cluster = simulated(config(1), Model::default());
    assert!(matches!(cluster.source(Numbers(1), 0).count(), Err(Error::Setting(_))));
    let foreign = bare.accumulator("foreign", Count::default()).unwrap();
    assert_eq!(
        cluster.source(Numbers(1), 1).map(Tick(foreign.clone())).count(),
        Err(Error::ForeignHandle)
    );
    assert_eq!(cluster.value(&foreign), Err(Error::ForeignHandle));
    assert!(matches!(
        Cluster::simulate(config(0), registry(), Model::default()),
        Err(Error::Setting(_))
    ));
}

#[test]
fn a_dataset_that_outlives_its_cluster_says_so() {
    for cluster in [simulated(config(1), Model::default()), threaded(config(1))] {
        let numbers = cluster.source(Numbers(1), 1);
        drop(cluster);
        assert_eq!(numbers.count(), Err(Error::Stopped));
    }
}

#[test]
fn a_job_that_outlasts_the_deadline_times_out() {
    on_both(config(1), |cluster| {
        cluster.arm(script([Fault {
            duration: millis(50_000),
            ..at_attempt(FaultKind::Straggler, 0, 0)
        }]));
        cluster.set_deadline(Some(cluster.now() + millis(50)));
        assert_eq!(cluster.source(Numbers(1), 1).count(), Err(Error::TimedOut));
        cluster.set_deadline(None);
    });
}

#[test]
fn a_shuffle_larger_than_one_reply_arrives_whole() {
    let cluster = simulated(config(2), Model::default());
    let pages = cluster.source(Numbers(1), 8).map(Pad(3 << 20)).reduce_by_key(Longest, 1);
    let lengths = pages.collect().unwrap().into_iter().map(|(key, page)| (key, page.len()));
    assert!(lengths.eq((0..8).map(|key| (key, 3 << 20))));
}

#[test]
fn short_tasks_queue_on_executors_and_long_ones_do_not() {
    // With a round trip of 20 ms, 200 tasks one at a time take over 4 s.
    for (per_task, seconds) in [(50e-6, 0.2..0.4), (400e-6, 1.3..1.6), (2e-3, 4.4..4.5)] {
        let costs = Costs { per_task, ..Costs::default() };
        let cluster =
            simulated(config(1), Model { latency: millis(10), costs, ..Model::default() });
        cluster.source(Numbers(0), 200).count().unwrap();
        assert!(seconds.contains(&cluster.now().as_secs_f64()), "{per_task}: {:?}", cluster.now());
    }
}

#[test]
fn a_function_that_fails_on_each_executor_is_not_retried() {
    on_both(config(2), |cluster| {
        let unreadable = cluster.broadcast(
            &vec![f64::NAN],
            BroadcastOptions { serializer: Serializer::Json, ..Default::default() },
        );
        assert!(matches!(
            cluster.on_each_executor(Echo(unreadable.unwrap())),
            Err(Error::TaskFailed { failures: 1, .. })
        ));
    });
}
