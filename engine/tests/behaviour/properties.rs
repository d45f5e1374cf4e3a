//! Random lineages, fault schedules and broadcast lifecycles, against a sequential evaluation.

use std::collections::BTreeMap;

use proptest::{prelude::*, strategy::Strategy, test_runner::RngSeed};

use crate::{broadcasts::STRATEGIES, support::*};

const ENTRIES: u64 = 40;

#[derive(Clone, Copy, Debug)]
enum Step {
    Note,
    Lookup,
    Filter(u64),
    Cache,
    Shuffle { keys: u64, partitions: u32 },
}

#[derive(Clone, Copy, Debug)]
enum Call {
    /// On the lineage up to this fraction of its steps.
    Act(prop::sample::Index, Action),
    Unpersist,
    Reset,
}

#[derive(Clone, Debug)]
struct Case {
    config: Config,
    options: BroadcastOptions,
    plan: FaultPlan,
    source: (u64, u32),
    steps: Vec<Step>,
    calls: Vec<Call>,
}

fn cases(chance: f64) -> impl Strategy<Value = Case> {
    let step = prop_oneof![
        3 => Just(Step::Note),
        1 => Just(Step::Lookup),
        1 => (1..4u64).prop_map(Step::Filter),
        2 => Just(Step::Cache),
        1 => (1..20u64, 1..6u32).prop_map(|(keys, partitions)| Step::Shuffle { keys, partitions }),
    ];
    let action =
        prop_oneof![Just(Action::Count), Just(Action::Collect), (0..30u64).prop_map(Action::Take)];
    let call = prop_oneof![6 => (any::<prop::sample::Index>(), action).prop_map(|(at, action)| Call::Act(at, action)), 1 => Just(Call::Unpersist), 1 => Just(Call::Reset)];
    let config = (1..5u32, 1..3u32, any::<bool>(), 2..9u32).prop_map(
        |(executors, cores, speculate, beats)| Config {
            cores,
            speculate_after: speculate.then_some(millis(5)),
            heartbeat: millis(5),
            executor_timeout: millis(5) * beats,
            ..config(executors)
        },
    );
    let options = (prop::sample::select(&STRATEGIES[..]), any::<bool>(), 20..400u64).prop_map(
        |(strategy, lazy, size)| BroadcastOptions {
            strategy,
            lazy,
            block_size: Some(size),
            ..BroadcastOptions::default()
        },
    );
    let kinds =
        Vec::from_iter(FaultKind::ALL.into_iter().filter(|&kind| kind != FaultKind::MergePanic));
    let plan =
        (any::<u64>(), prop::collection::btree_map(prop::sample::select(kinds), 0.0..chance, 0..8))
            .prop_map(|(seed, chances)| FaultPlan {
                seed,
                chances,
                duration: millis(25),
                script: Vec::new(),
            });
    (
        config,
        options,
        plan,
        (0..12u64, 1..10u32),
        prop::collection::vec(step, 0..7),
        prop::collection::vec(call, 1..6),
    )
        .prop_map(|(config, options, plan, source, steps, calls)| Case {
            config,
            options,
            plan,
            source,
            steps,
            calls,
        })
}

/// The partitions before the first step and after each.
fn evaluate(case: &Case) -> Vec<Vec<Vec<u64>>> {
    let (each, partitions) = case.source;
    let mut levels = vec![Vec::from_iter(
        (0..u64::from(partitions))
            .map(|partition| Vec::from_iter(partition * each..(partition + 1) * each)),
    )];
    for step in &case.steps {
        let mut level = levels[levels.len() - 1].clone();
        match *step {
            Step::Note | Step::Cache => {}
            Step::Lookup => level
                .iter_mut()
                .flatten()
                .filter(|number| **number < ENTRIES)
                .for_each(|number| *number += format!("name-{number}").len() as u64),
            Step::Filter(divisor) => {
                level.iter_mut().for_each(|numbers| numbers.retain(|number| number % divisor == 0))
            }
            Step::Shuffle { keys, partitions } => {
                let last: BTreeMap<u64, u64> =
                    level.iter().flatten().map(|&number| (number % keys, number)).collect();
                level = vec![Vec::new(); partitions as usize];
                last.iter().for_each(|(key, &number)| {
                    level[Last::partition(key, partitions) as usize].push(number)
                });
            }
        }
        levels.push(level);
    }
    levels
}

fn check(case: &Case, cluster: &Cluster) {
    cluster.arm(case.plan.clone());
    let list = cluster.accumulator("notes", List::<i64>::default()).unwrap();
    let broadcast = cluster.broadcast(&table(ENTRIES), case.options).unwrap();
    let mut lineage = vec![cluster.source(Numbers(case.source.0), case.source.1)];
    for step in &case.steps {
        let last = &lineage[lineage.len() - 1];
        lineage.push(match *step {
            Step::Note => last.map(Note(list.clone())),
            Step::Lookup => last.map(Measure(broadcast.clone())),
            Step::Filter(divisor) => last.filter(Multiples(divisor)),
            Step::Cache => last.cache(),
            Step::Shuffle { keys, partitions } => shuffled(last, keys, partitions),
        });
    }

    let levels = evaluate(case);
    // For each step and partition that has been evaluated, whether that was since the last reset.
    let mut counted = BTreeMap::<(usize, usize), bool>::new();
    for call in &case.calls {
        match *call {
            Call::Unpersist => cluster.unpersist(&broadcast).unwrap(),
            Call::Reset => {
                cluster.reset(&list).unwrap();
                counted.values_mut().for_each(|fresh| *fresh = false);
            }
            Call::Act(at, action) => {
                let depth = at.index(lineage.len());
                let limit =
                    if let Action::Take(limit) = action { limit as usize } else { usize::MAX };
                let expected = Vec::from_iter(levels[depth].iter().flatten().copied().take(limit));
                let finished = lineage[depth].start(action).unwrap().wait().unwrap();
                assert_eq!(finished.count, expected.len() as u64);
                assert!(action == Action::Count || finished.records == expected);

                let short = |prefix: &usize| levels[depth][..*prefix].concat().len() < limit;
                let mut partitions = (0..levels[depth].len()).take_while(short).count();
                for index in (0..depth).rev() {
                    match case.steps[index] {
                        Step::Note => (0..partitions).for_each(|partition| {
                            _ = counted.entry((index, partition)).or_insert(true)
                        }),
                        Step::Shuffle { .. } if partitions > 0 => partitions = levels[index].len(),
                        _ => {}
                    }
                }
            }
        }
        let fresh = counted.iter().filter(|(_, fresh)| **fresh);
        let expected = fresh
            .flat_map(|(&(step, partition), _)| &levels[step][partition])
            .map(|&number| number as i64);
        assert_eq!(cluster.value(&list), Ok(expected.collect()));
    }
    drop((list, broadcast, lineage));
    assert_clean(cluster);
}

fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_job_under_any_faults_counts_exactly_once_in_simulation(case in cases(0.4)) {
        check(&case, &simulated(case.config.clone(), Model { seed: case.plan.seed, jitter: 3.0, ..Model::default() }));
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_job_under_any_faults_counts_exactly_once_over_tcp(case in cases(0.15)) {
        check(&case, &threaded(Config { executor_timeout: millis(2000), ..case.config.clone() }));
    }
}
