//! Failures that users of Spark and Dask reported, each with the right result.

use serde::{Serialize, Serializer, ser::Error as _};

use crate::{broadcasts::in_blocks_of, support::*};

#[test]
fn spark_732_25896_37487_a_second_pass_or_a_rerun_map_stage_counts_once() {
    on_both(config(2), |cluster| {
        let list = cluster.accumulator("rows", List::<i64>::default()).unwrap();
        let rows = cluster.source(Numbers(5), 4).map(Note(list.clone()));
        let reduced = shuffled(&rows, 3, 2);
        cluster.arm(script([after_job(FaultKind::ShuffleLoss, Target::Partition(1))]));
        assert_eq!([reduced.count(), reduced.count(), rows.count()], [Ok(3), Ok(3), Ok(20)]);
        assert_eq!(cluster.value(&list), Ok((0..20).collect()));
    });
}

#[test]
fn spark_22681_a_result_that_arrives_twice_or_late_counts_once() {
    on_both(Config { speculate_after: Some(millis(20)), ..config(2) }, |cluster| {
        cluster.arm(script([
            at_attempt(FaultKind::DuplicateResult, 0, 0),
            at_attempt(FaultKind::LateResult, 1, 0),
        ]));
        let (numbers, count) = counted(cluster);
        assert_eq!(numbers.count(), Ok(TOTAL));
        cluster.census().unwrap();
        assert_eq!(cluster.value(&count), Ok(TOTAL));
    });
}

#[test]
fn spark_41497_a_task_that_cached_and_then_failed_still_counts() {
    on_both(config(2), |cluster| {
        cluster.arm(script([at_attempt(FaultKind::TaskFailureAfter, 2, 0)]));
        let (numbers, count) = counted(cluster);
        assert_eq!((numbers.cache().count(), cluster.value(&count)), (Ok(TOTAL), Ok(TOTAL)));
    });
}

#[test]
fn spark_25568_a_merge_that_panics_is_named_and_spares_the_other_accumulators() {
    on_both(config(1), |cluster| {
        let brittle = cluster.accumulator("brittle", Brittle).unwrap();
        let count = cluster.accumulator("sound", Count::default()).unwrap();
        let error = cluster
            .source(Numbers(10), 2)
            .map(Risk(brittle.clone(), count.clone()))
            .count()
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "the merge of accumulator `brittle` failed: panicked: cannot merge"
        );
        assert_eq!((cluster.value(&brittle), cluster.value(&count)), (Err(error), Ok(20)));
    });
}

#[test]
fn spark_32994_set_deltas_merge_early_in_bounded_memory() {
    // Unmerged, the 300 deltas would take many times the limit.
    on_both(Config { accumulator_limit: 40_000, ..config(2) }, |cluster| {
        let set = cluster.accumulator("users", Set::default()).unwrap();
        let same_users = cluster.source(Numbers(100), 300).map(KeyBy(100)).map(Keys);
        assert_eq!(same_users.map(Gather(set.clone())).count(), Ok(30_000));
        assert_eq!(cluster.value(&set).unwrap().len(), 100);
    });
}

#[test]
fn spark_18188_a_corrupt_block_is_neither_stored_nor_served() {
    for kind in [FaultKind::BlockCorruption, FaultKind::BlockTruncation] {
        on_both(config(3), |cluster| {
            cluster.arm(script([at_block(kind, 0, 0), at_block(kind, 1, 2)]));
            let broadcast =
                cluster.broadcast(&bytes::Bytes::from(vec![7; 400]), in_blocks_of(100)).unwrap();
            assert_eq!(
                cluster.on_each_executor(Echo(broadcast.clone())),
                Ok(vec![vec![7; 400]; 3])
            );
            let spread = cluster.spread(&broadcast).unwrap();
            let wasted = if kind == FaultKind::BlockCorruption { 100 } else { 50 };
            // One damaged copy came from the driver and one from a peer; the driver replaced both.
            assert_eq!(
                (spread.driver_bytes, spread.peer_bytes),
                (400 + wasted + 100, 700 + wasted)
            );
        });
    }
}

#[test]
fn spark_3709_13328_and_dask_5704_survivors_finish_promptly_when_holders_die() {
    for strategy in [Strategy::Pipeline, Strategy::Torrent] {
        let cluster = simulated(config(6), Model::default());
        cluster.arm(script([0, 1, 5].map(|executor| at_block(FaultKind::RelayKill, executor, 4))));
        let broadcast = cluster
            .broadcast(&table(300), BroadcastOptions { strategy, ..in_blocks_of(200) })
            .unwrap();
        assert_eq!(cluster.on_each_executor(Echo(broadcast.clone())), Ok(vec![table(300); 3]));
        assert_eq!(cluster.wait_for(&broadcast).unwrap().pending, 0);
        assert!(cluster.now() < millis(50), "no timeout was needed");
    }
}

#[test]
fn spark_22986_tasks_on_one_executor_share_one_value() {
    on_both(Config { cores: 4, ..config(2) }, |cluster| {
        let broadcast = cluster
            .broadcast(&table(1000), BroadcastOptions { lazy: true, ..in_blocks_of(500) })
            .unwrap();
        let places = cluster.source(Numbers(1), 32).map(Locate(broadcast)).collect().unwrap();
        assert_eq!(std::collections::BTreeSet::from_iter(places).len(), 2);
    });
}

/// A table that fails to encode after its first blocks have left.
struct HalfWay;

struct Unserializable;

impl Serialize for Unserializable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom("no"))
    }
}

impl Payload for HalfWay {
    type Shared = Blob;

    fn size_hint(&self) -> u64 {
        0
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        encoder.write(&[0; 1000])?;
        encoder.chunk(&Unserializable)
    }
}

#[test]
fn spark_32715_a_broadcast_that_fails_half_way_leaves_nothing() {
    on_both(config(3), |cluster| {
        assert!(matches!(cluster.broadcast(&HalfWay, in_blocks_of(100)), Err(Error::Codec(_))))
    });
}

#[test]
fn spark_8414_broadcasts_do_not_pile_up() {
    on_both(config(2), |cluster| {
        for _ in 0..100 {
            let broadcast = cluster.broadcast(&table(20), BroadcastOptions::default()).unwrap();
            assert_eq!(cluster.source(Numbers(1), 2).map(Measure(broadcast)).count(), Ok(2));
            assert_eq!(cluster.census().unwrap().driver, Holdings::default());
        }
    });
}

#[test]
fn spark_3721_sizes_are_64_bits() {
    let (cluster, size) = (simulated(config(2), Model::default()), 5 << 30);
    let broadcast = cluster.broadcast(&Blank(size), BroadcastOptions::default()).unwrap();
    assert_eq!(cluster.on_each_executor(Echo(broadcast.clone())), Ok(vec![size; 2]));
    assert_eq!(cluster.spread(&broadcast).unwrap().peer_bytes, size);
}
