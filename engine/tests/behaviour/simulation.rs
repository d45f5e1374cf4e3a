//! Virtual time: what repeats exactly, and how close strategies come to the link's speed.

use crate::{broadcasts::in_blocks_of, support::*};

const SIZE: u64 = 48 << 20;
const LINK: f64 = 25e6;

fn slow_links() -> Model {
    let costs = Costs { encode_per_byte: 0.0, decode_per_byte: 0.0, ..Costs::default() };
    Model { link: LINK, costs, ..Model::default() }
}

/// The time that a broadcast takes, over the time of one copy on one link.
fn over_the_bound(executors: u32, options: BroadcastOptions, faults: &[Fault]) -> f64 {
    let cluster = simulated(config(executors), slow_links());
    cluster.arm(script(faults.iter().copied()));
    let began = cluster.now();
    let broadcast = cluster.broadcast(&Blank(SIZE), options).unwrap();
    cluster.on_each_executor(Echo(broadcast)).unwrap();
    assert_eq!(cluster.take_trace().faults.len(), faults.len());
    (cluster.now() - began).as_secs_f64() / (SIZE as f64 / LINK)
}

#[test]
fn a_pipeline_keeps_every_link_busy() {
    for executors in [1, 2, 8, 33] {
        let ratio = over_the_bound(executors, BroadcastOptions::default(), &[]);
        assert!((1.0..1.1).contains(&ratio), "{executors} executors: {ratio}");
    }
}

#[test]
fn the_other_strategies_pay_for_the_drivers_link() {
    let by = |strategy| {
        over_the_bound(8, BroadcastOptions { strategy, ..BroadcastOptions::default() }, &[])
    };
    assert!((8.0..8.1).contains(&by(Strategy::Direct)));
    assert!((8.0..8.1).contains(&by(Strategy::PerTask)));
    assert!((2.5..6.0).contains(&by(Strategy::Torrent)));
}

#[test]
fn a_pipeline_routes_around_a_dead_relay() {
    for victim in 0..8 {
        let ratio = over_the_bound(
            8,
            in_blocks_of(256 << 10),
            &[at_block(FaultKind::RelayKill, victim, 96)],
        );
        assert!(ratio < 1.3, "executor {victim}: {ratio}");
    }
}

#[test]
fn a_pipeline_routes_around_a_slow_relay() {
    for victim in 0..8 {
        let slow = Fault { duration: millis(50_000), ..at_block(FaultKind::SlowPeer, victim, 10) };
        // Through the slow relay it would take 25 times the bound.
        let ratio = over_the_bound(8, in_blocks_of(256 << 10), &[slow]);
        assert!(ratio < 2.0, "executor {victim}: {ratio}");
    }
}

#[test]
fn encoding_transfer_and_decoding_overlap() {
    let costs =
        Costs { encode_per_byte: 1.0 / LINK, decode_per_byte: 1.0 / LINK, ..Costs::default() };
    let cluster = simulated(config(2), Model { costs, ..slow_links() });
    cluster.sleep_until(millis(1000));
    let began = cluster.now();
    let spread = cluster
        .wait_for(&cluster.broadcast(&Blank(SIZE), BroadcastOptions::default()).unwrap())
        .unwrap();
    let one_part = SIZE as f64 / LINK;
    for time in [spread.encode, spread.transfer, spread.decode, cluster.now() - began] {
        assert!((0.99..1.1).contains(&(time.as_secs_f64() / one_part)), "{spread:?}");
    }
}

fn stormy_trace(seed: u64, plan: &FaultPlan) -> Trace {
    let config = Config {
        heartbeat: millis(10),
        executor_timeout: millis(30),
        speculate_after: Some(millis(20)),
        ..config(4)
    };
    let cluster = simulated(config, Model { seed, jitter: 1.0, ..Model::default() });
    cluster.arm(plan.clone());
    let broadcast = cluster.broadcast(&table(100), in_blocks_of(100)).unwrap();
    let reduced = shuffled(&cluster.source(Numbers(20), 12).map(Measure(broadcast)).cache(), 9, 5);
    (0..2).for_each(|_| assert_eq!(reduced.count(), Ok(9)));
    cluster.census().unwrap();
    cluster.take_trace()
}

#[test]
fn a_seed_replays_and_so_does_the_script_of_its_faults() {
    for seed in 0..10 {
        let chances = FaultKind::ALL.map(|kind| (kind, 0.03)).into();
        let plan = FaultPlan { seed, chances, duration: millis(50), script: Vec::new() };
        let trace = stormy_trace(seed, &plan);
        assert!(!trace.faults.is_empty());
        assert_eq!(stormy_trace(seed, &plan), trace);
        assert_eq!(
            stormy_trace(seed, &script(trace.faults.iter().map(|fired| fired.fault))),
            trace
        );
        assert_ne!(stormy_trace(seed + 1, &plan), trace);
    }
}

#[test]
fn a_short_message_waits_behind_the_queued_bytes_of_a_transfer() {
    let round_trip = |queued_per_transfer| {
        let cluster = simulated(config(1), Model { queued_per_transfer, ..slow_links() });
        let _in_flight = cluster.broadcast(&Blank(SIZE), in_blocks_of(SIZE)).unwrap();
        cluster.sleep_until(millis(150));
        cluster.census().unwrap();
        cluster.now().as_secs_f64()
    };
    let wait = round_trip(50_000) - round_trip(0);
    assert!((wait - 50_000.0 / LINK).abs() < 1e-6, "{wait}");
}
