//! The simulation's loop: what each event does to the driver, the processes and the network.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::{
    Model,
    agenda::{Agenda, Time, from_seconds, nanoseconds},
    hardware::{Hardware, ShareId},
    network::{Network, Packet},
    process::{Local, Process},
    processes::Processes,
};
use crate::{
    Config, Random, Registry,
    driver::{self, Driver, Effect},
    executor,
    fault::{FaultKind, SLOW_PEER_RATE},
    ids::{ExecutorId, Node},
    protocol::{Message, Report, TaskEnding},
};

pub(super) enum Event {
    Driver(driver::Input),
    Local(ExecutorId, Local),
    Start(ExecutorId),
    /// A packet that its sender could not send before.
    Depart(Packet),
    Transmitted(Packet),
    Arrive(Packet),
    Alarm(ShareId),
    /// A fault that lasts may be over.
    Recover(ExecutorId),
    Encoded,
}

pub(super) struct World {
    pub config: Config,
    pub model: Model,
    pub registry: Arc<Registry>,
    pub random: Random,
    pub agenda: Agenda<Event>,
    pub hardware: Hardware,
    pub network: Network,
    pub driver: Driver,
    pub processes: Processes,
    /// Set from outside the simulation, to end it early.
    pub abandoned: &'static AtomicBool,
    /// When the driver will have taken in all that has reached it.
    driver_free_at: Time,
    encoding: bool,
    notified: bool,
    /// Until some process is disturbed, a message need not look at the state of its two ends.
    disturbed: bool,
    /// Lent to each process in turn, so that its effects are written to memory that is cached.
    pub effects: Vec<executor::Effect>,
}

impl World {
    pub fn new(config: Config, registry: Arc<Registry>, model: Model) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self {
            abandoned: &NEVER,
            registry,
            random: Random::new(model.seed),
            agenda: Agenda::new(),
            hardware: Hardware::new(&config, &model),
            network: Network::new(model.clone(), config.executors),
            driver: Driver::new(config.clone(), !model.seed),
            processes: Processes::default(),
            driver_free_at: 0,
            encoding: false,
            notified: false,
            disturbed: false,
            effects: Vec::new(),
            config,
            model,
        }
    }

    /// Says whether the driver had news before `until`.
    pub fn run_until_notified(&mut self, until: Option<Duration>) -> bool {
        self.notified = false;
        while !self.notified
            && !self.abandoned.load(Ordering::Relaxed)
            && let Some(event) = self.agenda.next(until.map_or(Time::MAX, nanoseconds))
        {
            self.foresee();
            self.happen(event);
        }
        self.notified
    }

    /// Lets the world go on while one of the driver's cores encodes.
    pub fn encode(&mut self, bytes: usize) {
        let demand =
            (self.hardware.cores(Node::Driver), bytes as f64 * self.model.costs.encode_per_byte);
        self.hardware.occupy(&mut self.agenda, &[demand], Event::Encoded);
        self.encoding = true;
        while self.encoding && self.run_until_notified(None) {}
    }

    pub fn stop(&mut self) {
        self.processes = Processes::default();
    }

    fn happen(&mut self, event: Event) {
        let Some(event) = self.unless_held_up(event) else { return };
        match event {
            Event::Driver(input) => self.step_driver(|driver| driver.handle(input)),
            Event::Local(executor, local) => self.step_executor(executor, Some(local)),
            Event::Start(executor) => {
                self.processes.start(Process::new(executor, self.config.heartbeat));
                self.step_executor(executor, None);
                self.step_driver(|driver| driver.handle(driver::Input::Joined(executor)));
            }
            Event::Depart(packet) => {
                self.network.send(packet, &mut self.hardware, &mut self.agenda)
            }
            Event::Transmitted(packet) => {
                self.network.transmitted(packet, &mut self.hardware, &mut self.agenda)
            }
            Event::Arrive(packet) => self.arrive(packet),
            Event::Alarm(share) => {
                self.hardware
                    .ring(&mut self.agenda, share)
                    .into_iter()
                    .for_each(|event| self.happen(event));
            }
            Event::Recover(executor) => self.recover(executor),
            Event::Encoded => (self.encoding, self.notified) = (false, true),
        }
    }

    /// Moves an event to the backlog of a process that is paused or cut off.
    fn unless_held_up(&mut self, event: Event) -> Option<Event> {
        let (executor, is_local) = match event {
            _ if !self.disturbed => return Some(event),
            Event::Local(executor, _) => (executor, true),
            Event::Depart(Packet { from: Node::Executor(executor), .. })
            | Event::Arrive(Packet { to: Node::Executor(executor), .. }) => (executor, false),
            _ => return Some(event),
        };
        let Some(process) = self.processes.get_mut(executor) else { return Some(event) };
        if (if is_local { process.frozen_until } else { process.cut_off_until }) == 0 {
            return Some(event);
        }
        process.backlog.push_back(event);
        None
    }

    pub fn step_driver(&mut self, action: impl FnOnce(&mut Driver)) {
        self.driver.now = self.agenda.now();
        action(&mut self.driver);
        for effect in std::mem::take(&mut self.driver.effects.0) {
            match effect {
                Effect::Send(executor, message) => {
                    self.send(Node::Driver, Node::Executor(executor), message)
                }
                Effect::Timer(after, timer) => {
                    self.agenda
                        .after(nanoseconds(after), Event::Driver(driver::Input::Timer(timer)));
                }
                Effect::Start(executor) => {
                    self.agenda.after(
                        from_seconds(self.model.costs.executor_start),
                        Event::Start(executor),
                    );
                }
                Effect::Disturb(executor, kind, duration) => {
                    self.disturb(executor, kind, nanoseconds(duration))
                }
                Effect::Notify => self.notified = true,
            }
        }
    }

    /// How often the connection between two processes has been reset. `None` if one is dead.
    fn resets(&mut self, from: Node, to: Node) -> Option<u32> {
        match (from, to) {
            (Node::Executor(from), Node::Executor(to)) if self.disturbed => {
                Some(self.processes.get_mut(from)?.resets + self.processes.get_mut(to)?.resets)
            }
            _ => Some(0),
        }
    }

    pub fn send(&mut self, from: Node, to: Node, message: Message) {
        let resets = self.resets(from, to).unwrap_or(0);
        self.happen(Event::Depart(Packet { from, to, message, resets }));
    }

    fn arrive(&mut self, Packet { from, to, message, resets }: Packet) {
        let unbroken = self.resets(from, to) == Some(resets);
        match (from, to) {
            (Node::Executor(sender), Node::Driver) => {
                let costs = &self.model.costs;
                let seconds = match &message {
                    Message::Report(Report::Finished {
                        outcome: TaskEnding::Done(done), ..
                    }) => {
                        let bytes: usize = done.deltas.iter().map(|delta| delta.state.len()).sum();
                        costs.merge_per_task + costs.merge_per_byte * bytes as f64
                    }
                    _ => 0.0,
                };
                self.driver_free_at =
                    self.driver_free_at.max(self.agenda.time) + from_seconds(seconds);
                let (wait, input) = (
                    self.driver_free_at - self.agenda.time,
                    driver::Input::Message(sender, message),
                );
                if wait > nanoseconds(self.config.heartbeat) {
                    self.driver.handle(driver::Input::Heard(sender));
                }
                self.agenda.after(wait, Event::Driver(input));
            }
            (_, Node::Executor(receiver)) if unbroken => {
                self.step_executor(
                    receiver,
                    Some(Local::Input(executor::Input::Message(from, message))),
                );
            }
            (Node::Executor(sender), Node::Executor(receiver))
                if matches!(message, Message::Request(_)) =>
            {
                self.tell_unreachable(sender, receiver);
            }
            _ => {}
        }
    }

    fn tell_unreachable(&mut self, told: ExecutorId, peer: ExecutorId) {
        let latency = self.network.latency(Node::Executor(peer), Node::Executor(told));
        self.agenda
            .after(latency, Event::Local(told, Local::Input(executor::Input::Unreachable(peer))));
    }

    fn disturb(&mut self, victim: ExecutorId, kind: FaultKind, duration: Time) {
        self.disturbed = true;
        let mut peers: Vec<ExecutorId> =
            self.processes.ids().filter(|&peer| peer != victim).collect();
        peers.sort_unstable();
        let Some(process) = self.processes.get_mut(victim) else { return };
        let (node, until) = (Node::Executor(victim), self.agenda.time.saturating_add(duration));
        match kind {
            FaultKind::ExecutorPause | FaultKind::NetworkPartition => {
                process.cut_off_until = process.cut_off_until.max(until);
                if kind == FaultKind::ExecutorPause {
                    process.frozen_until = process.frozen_until.max(until);
                }
            }
            FaultKind::SlowPeer => {
                process.slow_until = process.slow_until.max(until);
                self.set_uplink(victim, SLOW_PEER_RATE.min(self.model.link));
            }
            FaultKind::PeerReset => {
                process.resets += 1;
                for peer in peers {
                    self.tell_unreachable(peer, victim);
                    self.tell_unreachable(victim, peer);
                }
            }
            _ => {
                self.processes.end(victim);
                self.set_uplink(victim, self.model.link);
                peers.into_iter().for_each(|peer| self.tell_unreachable(peer, victim));
                let lost = driver::Input::Lost(victim, "was killed".into());
                self.agenda.after(self.network.latency(node, Node::Driver), Event::Driver(lost));
            }
        }
        if kind.lasts() {
            self.agenda.after(duration, Event::Recover(victim));
        }
    }

    fn set_uplink(&mut self, executor: ExecutorId, rate: f64) {
        self.hardware.set_capacity(
            &mut self.agenda,
            self.hardware.uplink(Node::Executor(executor)),
            rate,
        );
    }

    fn recover(&mut self, executor: ExecutorId) {
        let Some(process) = self.processes.get_mut(executor) else { return };
        for until in
            [&mut process.cut_off_until, &mut process.frozen_until, &mut process.slow_until]
        {
            if *until <= self.agenda.time {
                *until = 0;
            }
        }
        let (is_slow, backlog) = (process.slow_until > 0, std::mem::take(&mut process.backlog));
        if !is_slow {
            self.set_uplink(executor, self.model.link);
        }
        // What it could not send goes first, or newer messages would overtake it.
        let (unsent, rest): (Vec<_>, Vec<_>) =
            backlog.into_iter().partition(|event| matches!(event, Event::Depart(_)));
        unsent.into_iter().chain(rest).for_each(|event| self.happen(event));
    }
}
