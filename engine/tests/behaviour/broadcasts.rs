//! Values reach every executor whole, by every route, and leave when they should.

use bytes::Bytes;

use crate::support::*;

pub const STRATEGIES: [Strategy; 4] =
    [Strategy::Pipeline, Strategy::Torrent, Strategy::Direct, Strategy::PerTask];

pub fn in_blocks_of(block_size: u64) -> BroadcastOptions {
    BroadcastOptions { block_size: Some(block_size), ..BroadcastOptions::default() }
}

fn echoed<P: Payload<Shared: Echoes>>(
    cluster: &Cluster,
    value: &P,
    options: BroadcastOptions,
) -> (Vec<<P::Shared as Echoes>::Copy>, Spread) {
    let broadcast = cluster.broadcast(value, options).unwrap();
    (
        cluster.on_each_executor(Echo(broadcast.clone())).unwrap(),
        cluster.wait_for(&broadcast).unwrap(),
    )
}

#[test]
fn every_serializer_and_compression_gives_the_same_value() {
    on_both(config(2), |cluster| {
        let table = table(3000);
        for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
            for serializer in [Serializer::Bincode, Serializer::Postcard, Serializer::Json] {
                let options = BroadcastOptions { serializer, compression, ..in_blocks_of(4096) };
                assert!(
                    echoed(cluster, &table, options).0 == [table.clone(), table.clone()],
                    "{options:?}"
                );
            }
            let (archive, options) = (
                Rkyv { value: &table, size_hint: 0 },
                BroadcastOptions { compression, ..in_blocks_of(4096) },
            );
            assert!(echoed(cluster, &archive, options).0 == [table.clone(), table.clone()]);
        }
    });
}

#[test]
fn every_shape_survives_any_block_size() {
    on_both(config(1), |cluster| {
        let floats = Vec::from_iter((0..9000).map(|index| f64::from(index) / 7.0));
        assert_eq!(echoed(cluster, &floats, in_blocks_of(1 << 20)).0, [floats]);
        for options in [1, 7, 64, 1 << 20].map(in_blocks_of) {
            assert_eq!(echoed(cluster, &table(9), options).0, [table(9)]);
            assert_eq!(echoed(cluster, &table(0), options).0, [table(0)]);
            assert_eq!(
                echoed(cluster, &Whole(("é".to_owned(), 3)), options).0,
                [("é".to_owned(), 3)]
            );
            for length in [0, 1, 128] {
                let bytes = Vec::from_iter(0..length);
                assert_eq!(echoed(cluster, &Bytes::from(bytes.clone()), options).0, [bytes]);
            }
        }
        assert!(matches!(cluster.broadcast(&table(1), in_blocks_of(0)), Err(Error::Setting(_))));
    });
}

#[test]
fn compression_shrinks_what_it_can_and_never_grows_a_block() {
    let cluster = simulated(config(1), Model::default());
    let mut random = Random::new(1);
    let noise = Bytes::from_iter((0..50_000).map(|_| random.bits() as u8));
    for compression in [Compression::Lz4, Compression::Zstd] {
        let options = BroadcastOptions { compression, ..in_blocks_of(10_000) };
        assert!(echoed(&cluster, &Bytes::from(vec![7; 50_000]), options).1.encoded_bytes < 1000);
        let (copies, spread) = echoed(&cluster, &noise, options);
        assert_eq!((&copies[0][..], spread.encoded_bytes), (&noise[..], 50_000));
    }
}

#[test]
fn each_strategy_loads_the_driver_as_it_should() {
    on_both(config(5), |cluster| {
        for strategy in STRATEGIES {
            let (copies, spread) = echoed(
                cluster,
                &Blank(200_000),
                BroadcastOptions { strategy, ..in_blocks_of(1000) },
            );
            assert_eq!((copies, spread.blocks), (vec![200_000; 5], 200));
            assert_eq!(spread.driver_bytes + spread.peer_bytes, 1_000_000, "{strategy:?}");
            match strategy {
                Strategy::Pipeline => assert_eq!(spread.driver_bytes, 200_000),
                Strategy::Torrent => {
                    assert!((250_000..750_000).contains(&spread.driver_bytes), "{spread:?}")
                }
                Strategy::Direct | Strategy::PerTask => assert_eq!(spread.peer_bytes, 0),
            }
        }
    });
}

#[test]
fn a_lazy_broadcast_goes_only_where_it_is_read() {
    on_both(config(3), |cluster| {
        let broadcast = cluster
            .broadcast(&table(10), BroadcastOptions { lazy: true, ..in_blocks_of(50) })
            .unwrap();
        let copies =
            || cluster.census().unwrap().executors.iter().map(|(_, held)| held.values).sum::<u64>();
        assert_eq!(copies(), 0);
        assert_eq!(
            cluster.source(Numbers(1), 1).map(Measure(broadcast.clone())).collect(),
            Ok(vec![6])
        );
        assert_eq!((copies(), cluster.take_trace().attempts.len()), (1, 1));
        assert_eq!(cluster.on_each_executor(Echo(broadcast.clone())).unwrap().len(), 3);
        let spread = cluster.wait_for(&broadcast).unwrap();
        assert_eq!(
            (spread.driver_bytes, spread.peer_bytes),
            (spread.encoded_bytes, 2 * spread.encoded_bytes)
        );
    });
}

#[test]
fn unpersist_frees_executors_and_a_later_read_fetches_again() {
    on_both(config(2), |cluster| {
        let broadcast = cluster.broadcast(&Bytes::from_static(b"abcde"), in_blocks_of(2)).unwrap();
        cluster.wait_for(&broadcast).unwrap();
        let held = Holdings { broadcasts: 1, blocks: 3, values: 1, ..Holdings::default() };
        assert_eq!(cluster.census().unwrap().executors, [(0, held), (1, held)]);
        cluster.unpersist(&broadcast).unwrap();
        let census = cluster.census().unwrap();
        assert_eq!(
            (census.driver.blocks, census.executors[0].1.blocks, census.executors[1].1.broadcasts),
            (3, 0, 0)
        );
        assert_eq!(cluster.on_each_executor(Echo(broadcast)).unwrap(), [b"abcde", b"abcde"]);
    });
}

#[test]
fn a_read_after_destroy_is_a_typed_error() {
    on_both(config(2), |cluster| {
        for strategy in STRATEGIES {
            let broadcast = cluster
                .broadcast(&table(10), BroadcastOptions { strategy, ..in_blocks_of(50) })
                .unwrap();
            let reader = cluster.source(Numbers(1), 2).map(Measure(broadcast.clone()));
            cluster.destroy(&broadcast).unwrap();
            assert_eq!(reader.count(), Err(Error::BroadcastDestroyed(broadcast.id())));
            assert_clean(cluster);
        }
    });
}

#[test]
fn a_step_keeps_the_broadcasts_that_it_reads() {
    on_both(config(2), |cluster| {
        let broadcast = cluster.broadcast(&table(10), BroadcastOptions::default()).unwrap();
        let reader = cluster.source(Numbers(1), 2).map(Measure(broadcast)).cache();
        assert_eq!(reader.collect(), Ok(vec![6, 7]));
        let census = cluster.census().unwrap();
        assert_eq!(
            (
                census.driver.broadcasts,
                census.executors.iter().map(|(_, held)| held.partitions).sum()
            ),
            (1, 2)
        );
        assert!(!census.is_empty());
    });
}

#[test]
fn a_broadcast_outlasts_every_fault_at_a_block() {
    use FaultKind::*;
    for kind in [
        BlockCorruption,
        BlockTruncation,
        RelayKill,
        ExecutorPause,
        PeerReset,
        ConnectionReset,
        NetworkPartition,
        SlowPeer,
    ] {
        for strategy in [Strategy::Pipeline, Strategy::Torrent] {
            on_both(config(4), |cluster| {
                cluster.arm(script([Fault { duration: millis(20), ..at_block(kind, 1, 3) }]));
                let broadcast = cluster
                    .broadcast(&table(300), BroadcastOptions { strategy, ..in_blocks_of(200) })
                    .unwrap();
                cluster.on_each_executor(Echo(broadcast.clone())).unwrap();
                cluster.census().unwrap();
                assert_eq!(
                    cluster.on_each_executor(Echo(broadcast)),
                    Ok(vec![table(300); 4]),
                    "{kind} {strategy:?}"
                );
                assert_eq!(cluster.take_trace().faults.len(), 1);
            });
        }
    }
}

#[test]
fn under_per_task_every_task_takes_a_copy_and_no_executor_keeps_one() {
    on_both(config(2), |cluster| {
        let broadcast = cluster
            .broadcast(
                &table(10),
                BroadcastOptions { strategy: Strategy::PerTask, ..in_blocks_of(50) },
            )
            .unwrap();
        assert_eq!(cluster.source(Numbers(1), 7).map(Measure(broadcast.clone())).count(), Ok(7));
        let spread = cluster.spread(&broadcast).unwrap();
        assert_eq!(spread.driver_bytes, 7 * spread.encoded_bytes);
        assert!(cluster.census().unwrap().executors.iter().all(|(_, held)| held.broadcasts == 0));
    });
}

#[test]
fn a_torrent_goes_on_using_the_holders_that_are_left() {
    let cluster = simulated(config(3), Model::default());
    let broadcast = cluster
        .broadcast(
            &Blank(100_000),
            BroadcastOptions { strategy: Strategy::Torrent, ..in_blocks_of(1000) },
        )
        .unwrap();
    cluster.arm(script([after_job(FaultKind::ExecutorKill, Target::Executor(1))]));
    cluster.source(Echo(broadcast.clone()), 2).count().unwrap();
    cluster.census().unwrap();
    let before = cluster.spread(&broadcast).unwrap().peer_bytes;
    cluster.source(Echo(broadcast.clone()), 2).count().unwrap();
    let from_the_survivor = cluster.spread(&broadcast).unwrap().peer_bytes - before;
    assert!((30_000..70_000).contains(&from_the_survivor), "{from_the_survivor}");
}
