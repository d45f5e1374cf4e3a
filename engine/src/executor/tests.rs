//! The block protocol, message by message, on one executor.

use std::time::Duration;

use super::*;
use crate::{
    BroadcastId, BroadcastOptions, Compression,
    broadcast::Block,
    fault::{FaultKind, FaultPlan},
    protocol::{Announce, Parents, Sources},
};

const ID: BroadcastId = BroadcastId(5);
const DRIVER: Node = Node::Driver;

fn peer(slot: u32) -> ExecutorId {
    ExecutorId { slot, generation: 0 }
}

fn node(slot: u32) -> Node {
    Node::Executor(peer(slot))
}

fn block() -> Block {
    Block::pack(vec![7; 10].into(), Compression::None).unwrap()
}

fn want(round: u64, blocks: impl IntoIterator<Item = u32>) -> Message {
    Message::Request(Request::Want { broadcast: ID, round, blocks: Vec::from_iter(blocks) })
}

fn withdraw(blocks: &[u32]) -> Message {
    Message::Request(Request::Withdraw { broadcast: ID, blocks: blocks.to_vec() })
}

fn sent_block(index: u32) -> Message {
    Message::Reply(Reply::Block { broadcast: ID, index, block: block() })
}

const MISSING: Message = Message::Reply(Reply::Missing(ID));

struct Bench(Executor, Option<(u32, FaultPlan)>);

impl Bench {
    fn new() -> Self {
        Self(Executor::new(peer(0), Duration::from_secs(1)), None)
    }

    /// Fetching blocks of a megabyte, three to a window, from executors 1 and 2.
    fn fetching() -> Self {
        let mut bench = Self::new();
        let asked = bench.announce(1 << 20, [node(1), node(2)]);
        assert_eq!(asked, [(node(1), want(5, [0, 2, 4])), (node(2), want(5, [1, 3, 5]))]);
        bench
    }

    fn feed(&mut self, input: Input) -> Vec<(Node, Message)> {
        self.0.handle(input);
        let sent = |effect| {
            if let Effect::Send(to, message) = effect { Some((to, message)) } else { None }
        };
        self.0.effects.0.drain(..).filter_map(sent).collect()
    }

    fn hear(&mut self, sender: Node, message: Message) -> Vec<(Node, Message)> {
        self.feed(Input::Message(sender, message))
    }

    fn order(&mut self, order: Order) -> Vec<(Node, Message)> {
        self.hear(DRIVER, Message::Order(order))
    }

    fn announce(&mut self, block_size: u64, parents: Parents) -> Vec<(Node, Message)> {
        let options =
            BroadcastOptions { block_size: Some(block_size), ..BroadcastOptions::default() };
        let (format, sources) = (options.format("any", 0, 1).unwrap(), Sources::Parents(parents));
        self.order(Order::Announce(Box::new(Announce {
            broadcast: ID,
            round: 5,
            format,
            blocks: None,
            sources,
            faults: self.1.clone(),
        })))
    }

    fn holdings(&mut self) -> Holdings {
        match self.order(Order::Census(0)).pop() {
            Some((_, Message::Report(Report::Census { holdings, .. }))) => holdings,
            other => panic!("{other:?} is no census"),
        }
    }
}

#[test]
fn each_block_that_arrives_makes_room_to_ask_for_the_next_of_its_stripe() {
    let mut bench = Bench::fetching();
    assert_eq!(bench.hear(node(2), sent_block(1)), [(node(2), want(5, [7]))]);
    assert_eq!(bench.hear(node(2), sent_block(1)), [], "a duplicate");
    assert_eq!(bench.hear(node(2), sent_block(99)), [], "never asked for");
    let progress = Report::Heartbeat(vec![(ID, [0, 1])]);
    assert_eq!(bench.feed(Input::Timer(Timer::Heartbeat)), [(DRIVER, Message::Report(progress))]);
}

#[test]
fn small_blocks_are_asked_for_in_batches() {
    let mut bench = Bench::new();
    assert_eq!(
        bench.announce(128 << 10, [node(1), node(2)])[0],
        (node(1), want(5, (0..32).step_by(2)))
    );
    for index in [0, 2, 4] {
        assert_eq!(bench.hear(node(1), sent_block(index)), []);
    }
    assert_eq!(bench.hear(node(1), sent_block(6)), [(node(1), want(5, [32, 34, 36, 38]))]);
}

#[test]
fn a_relay_serves_a_block_as_it_arrives_unless_the_request_was_withdrawn() {
    let mut bench = Bench::fetching();
    for asker in [3, 4] {
        assert_eq!(bench.hear(node(asker), want(5, [0, 2])), []);
    }
    assert_eq!(bench.holdings().work, 6 + 4);
    bench.hear(node(4), withdraw(&[0]));
    assert_eq!(
        bench.hear(node(1), sent_block(0)),
        [(node(3), sent_block(0)), (node(1), want(5, [6]))]
    );
    assert_eq!(bench.hear(node(4), want(5, [0])), [(node(4), sent_block(0))]);
}

#[test]
fn the_end_of_the_value_clears_every_request_beyond_it() {
    let mut bench = Bench::fetching();
    bench.hear(node(3), want(5, [1, 2, 3]));
    bench.order(Order::Seal { broadcast: ID, blocks: 2 });
    bench.hear(node(3), want(5, [2]));
    assert_eq!(bench.holdings().work, 2 + 1);
    bench.hear(DRIVER, sent_block(0));
    let received = Report::Received { broadcast: ID, from_driver: 10, from_peers: 10 };
    assert_eq!(
        bench.hear(node(2), sent_block(1)),
        [(node(3), sent_block(1)), (DRIVER, Message::Report(received))]
    );
    assert_eq!(bench.holdings(), Holdings { broadcasts: 1, blocks: 2, ..Holdings::default() });
    assert_eq!(
        bench.feed(Input::Timer(Timer::Heartbeat)),
        [(DRIVER, Message::Report(Report::Heartbeat(Vec::new())))]
    );
}

#[test]
fn a_request_that_outruns_the_announcement_waits_and_a_stale_one_is_refused() {
    let mut bench = Bench::new();
    assert_eq!(bench.hear(node(3), want(5, [0])), []);
    assert_eq!(bench.holdings().work, 1);
    bench.announce(1 << 20, [node(1), node(2)]);
    assert_eq!(bench.order(Order::Unpersist { broadcast: ID, round: 8 }), [(node(3), MISSING)]);
    for round in [5, 8] {
        assert_eq!(bench.hear(node(4), want(round, [0])), [(node(4), MISSING)]);
    }
    assert_eq!(bench.holdings(), Holdings::default());
}

#[test]
fn a_new_route_moves_only_the_requests_whose_parent_changed() {
    let mut bench = Bench::fetching();
    let sent = bench.order(Order::Route { broadcast: ID, round: 6, parents: [node(1), node(3)] });
    assert_eq!(sent, [(node(2), withdraw(&[1, 3, 5])), (node(3), want(6, [1, 3, 5]))]);
}

#[test]
fn a_parent_that_is_gone_or_has_nothing_is_replaced_by_the_driver() {
    for news in [Input::Unreachable(peer(1)), Input::Message(node(1), MISSING)] {
        let mut bench = Bench::fetching();
        assert_eq!(bench.feed(news), [(DRIVER, want(5, [0, 2, 4]))]);
        assert_eq!(bench.hear(DRIVER, sent_block(0)), [(DRIVER, want(5, [6]))]);
        assert_eq!(bench.hear(node(2), sent_block(1)), [(node(2), want(5, [7]))]);
    }
}

#[test]
fn a_released_value_is_counted_for_as_long_as_a_reader_holds_it() {
    let mut bench = Bench::fetching();
    let replica = bench.0.downloads.get(ID).unwrap().replica.clone();
    let reader = replica.slot.load(|| Ok(std::sync::Arc::new(())));
    bench.order(Order::Unpersist { broadcast: ID, round: 8 });
    bench.order(Order::Unpersist { broadcast: BroadcastId(6), round: 9 });
    assert_eq!(bench.holdings().values, 1);
    drop(reader);
    assert_eq!(bench.holdings().values, 0);

    bench.announce(1 << 20, [node(1), node(2)]);
    assert_eq!(bench.feed(Input::Decoded(replica, Duration::ZERO)), [], "the old copy's decoder");
}

#[test]
fn shutting_down_wakes_the_decoders() {
    let mut bench = Bench::fetching();
    let slot = std::sync::Arc::clone(&bench.0.downloads.get(ID).unwrap().replica.slot);
    bench.hear(node(1), sent_block(0));
    bench.0.shut_down();
    assert!(slot.wait_for_block(0).is_err());
}

#[test]
fn a_relay_that_is_to_be_killed_at_a_block_does_nothing_past_it() {
    let mut bench = Bench::new();
    bench.1 = Some((
        0,
        FaultPlan { chances: [(FaultKind::RelayKill, 1.0)].into(), ..FaultPlan::default() },
    ));
    bench.announce(1 << 20, [node(1), node(2)]);
    assert!(matches!(
        bench.hear(node(1), sent_block(0))[..],
        [(DRIVER, Message::Report(Report::Reached(_)))]
    ));
    assert_eq!(bench.feed(Input::Timer(Timer::Heartbeat)), []);
}
