//! Carries messages as TCP would: in order on each connection, after latency and bandwidth.

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use foldhash::fast::FixedState;

use super::{
    Model,
    agenda::{Agenda, Time, nanoseconds},
    hardware::Hardware,
    world::Event,
};
use crate::{
    Random,
    ids::Node,
    protocol::{Message, Report},
};

/// A message that fits in one packet takes only the latency.
const PACKET: usize = 1400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

pub(super) struct Packet {
    pub from: Node,
    pub to: Node,
    pub message: Message,
    /// How often either end had had its peer connections reset when this was sent.
    pub resets: u32,
}

/// One direction of a connection. Blocks have their own, since other messages overtake them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lane(Node, Node, bool);

pub(super) struct Network {
    model: Model,
    /// The lanes that are busy, each with its packets and their sizes. The first is on the wire.
    /// Nothing iterates over this, so its order cannot matter.
    lanes: HashMap<Lane, VecDeque<(Packet, usize)>, FixedState>,
    pub traffic: Traffic,
}

impl Network {
    pub fn new(model: Model) -> Self {
        Self { model, lanes: HashMap::default(), traffic: Traffic::default() }
    }

    /// Fixed for each pair, which keeps its messages in order.
    pub fn latency(&self, from: Node, to: Node) -> Time {
        let number = |node| match node {
            Node::Driver => u32::MAX,
            Node::Executor(executor) => executor.slot,
        };
        let stray = Random::keyed(self.model.seed, 0, &[number(from), number(to)]).fraction();
        (nanoseconds(self.model.latency) as f64 * (1.0 + self.model.jitter * stray)) as Time
    }

    pub fn send(&mut self, packet: Packet, hardware: &mut Hardware, agenda: &mut Agenda<Event>) {
        let (lane, size) =
            (Lane(packet.from, packet.to, packet.message.is_block()), packet.message.size());
        self.traffic.messages += 1;
        self.traffic.bytes += size as u64;
        // On a real socket, the bytes of a long message are themselves a sign of life.
        let is_heartbeat = matches!(packet.message, Message::Report(Report::Heartbeat(_)));
        match self.lanes.entry(lane) {
            Entry::Occupied(mut busy) if !is_heartbeat => busy.get_mut().push_back((packet, size)),
            Entry::Vacant(idle) if !is_heartbeat && (size > PACKET || lane.2) => {
                idle.insert([(packet, size)].into());
                self.transmit(lane, size, hardware, agenda);
            }
            _ => self.propagate(packet, agenda),
        }
    }

    fn transmit(
        &self,
        lane: Lane,
        size: usize,
        hardware: &mut Hardware,
        agenda: &mut Agenda<Event>,
    ) {
        let (Lane(from, to, _), costs, bytes) = (lane, &self.model.costs, size as f64);
        let on_links = if hardware.host(from) == hardware.host(to) { 0.0 } else { bytes };
        let demands = [
            (hardware.uplink(from), on_links),
            (hardware.downlink(to), on_links),
            (hardware.cores(from), costs.per_block + costs.send_per_byte * bytes),
            (hardware.cores(to), costs.per_block + costs.receive_per_byte * bytes),
        ];
        hardware.occupy(agenda, &demands, Event::Transmitted(lane));
    }

    pub fn transmitted(&mut self, lane: Lane, hardware: &mut Hardware, agenda: &mut Agenda<Event>) {
        let Some(queue) = self.lanes.get_mut(&lane) else { return };
        let (sent, next) = (queue.pop_front(), queue.front().map(|&(_, size)| size));
        sent.into_iter().for_each(|(packet, _)| self.propagate(packet, agenda));
        match next {
            Some(size) => self.transmit(lane, size, hardware, agenda),
            None => _ = self.lanes.remove(&lane),
        }
    }

    fn propagate(&self, packet: Packet, agenda: &mut Agenda<Event>) {
        agenda.after(self.latency(packet.from, packet.to), Event::Arrive(packet));
    }
}
