//! Carries messages as TCP would: in order on each connection, after latency and bandwidth.

use std::collections::VecDeque;

use super::{
    Model,
    agenda::{Agenda, Time, nanoseconds},
    hardware::Hardware,
    world::Event,
};
use crate::{
    Random,
    ids::{ExecutorId, Node},
    protocol::{Message, Report, STRIPES},
    small_map::SmallMap,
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
type Lane = (Node, Node, bool);

impl Packet {
    fn lane(&self) -> Lane {
        (self.from, self.to, self.message.is_block())
    }
}

/// The busy lanes of one executor, each with the packets that wait for it.
type BusyLanes = SmallMap<Lane, VecDeque<Packet>, STRIPES>;

pub(super) struct Network {
    model: Model,
    /// By the slot of the sender, or of the receiver from the driver.
    busy: Vec<BusyLanes>,
    pub traffic: Traffic,
}

impl Network {
    pub fn new(model: Model, executors: u32) -> Self {
        let busy = (0..executors).map(|_| BusyLanes::default()).collect();
        Self { model, busy, traffic: Traffic::default() }
    }

    pub fn lanes_from(&self, executor: ExecutorId) -> &BusyLanes {
        &self.busy[executor.slot as usize]
    }

    fn busy_beside(&mut self, lane: Lane) -> &mut BusyLanes {
        match lane {
            (Node::Executor(end), ..) | (_, Node::Executor(end), _) => {
                &mut self.busy[end.slot as usize]
            }
            _ => unreachable!("the driver sends itself nothing"),
        }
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
        let (lane, size) = (packet.lane(), packet.message.size());
        self.traffic.messages += 1;
        self.traffic.bytes += size as u64;
        // On a real socket, the bytes of a long message are themselves a sign of life.
        if matches!(packet.message, Message::Report(Report::Heartbeat(_))) {
            return self.propagate(packet, agenda);
        }
        let wait = match self.model.queued_per_transfer {
            0 => 0,
            queued => hardware.backlog(agenda.time, hardware.uplink(packet.from), queued.into()),
        };
        let lanes = self.busy_beside(lane);
        match lanes.get_mut(lane) {
            Some(waiting) => waiting.push_back(packet),
            None if size > PACKET || packet.message.is_block() => {
                lanes.insert(lane, VecDeque::new());
                self.transmit(packet, size, hardware, agenda);
            }
            // It holds its lane meanwhile, or a later message could overtake it.
            None if wait > 0 => {
                lanes.insert(lane, VecDeque::new());
                agenda.after(wait, Event::Transmitted(packet));
            }
            None => self.propagate(packet, agenda),
        }
    }

    fn transmit(
        &self,
        packet: Packet,
        size: usize,
        hardware: &mut Hardware,
        agenda: &mut Agenda<Event>,
    ) {
        let (from, to, costs, bytes) = (packet.from, packet.to, &self.model.costs, size as f64);
        let on_links = if hardware.host(from) == hardware.host(to) { 0.0 } else { bytes };
        let demands = [
            (hardware.uplink(from), on_links),
            (hardware.downlink(to), on_links),
            (hardware.cores(from), costs.per_block + costs.send_per_byte * bytes),
            (hardware.cores(to), costs.per_block + costs.receive_per_byte * bytes),
        ];
        hardware.occupy(agenda, &demands, Event::Transmitted(packet));
    }

    pub fn transmitted(
        &mut self,
        packet: Packet,
        hardware: &mut Hardware,
        agenda: &mut Agenda<Event>,
    ) {
        let lane = packet.lane();
        self.propagate(packet, agenda);
        let lanes = self.busy_beside(lane);
        let Some(next) = lanes.get_mut(lane).and_then(VecDeque::pop_front) else {
            return drop(lanes.remove(lane));
        };
        let size = next.message.size();
        self.transmit(next, size, hardware, agenda);
    }

    fn propagate(&self, packet: Packet, agenda: &mut Agenda<Event>) {
        agenda.after(self.latency(packet.from, packet.to), Event::Arrive(packet));
    }
}
