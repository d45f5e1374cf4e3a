//! The driver as a state machine: inputs and the program's calls go in and effects come out.
//!
//! It reads no clock and no socket. Its runtime sets [`Driver::now`] and carries out the effects.

mod census;
mod completion;
mod dispatch;
mod distribution;
mod distributions;
mod injection;
mod job;
mod locations;
mod members;
mod routes;

use std::{collections::BTreeMap, time::Duration};

use self::{
    census::CensusInProgress, dispatch::Running, distribution::Distribution, injection::Injector,
    job::Job, locations::Locations, members::Members,
};
use crate::{
    Config, Error, Random, Trace,
    accumulator::Ledger,
    fault::FaultKind,
    ids::{AccumulatorId, AttemptId, BroadcastId, ExecutorId, JobId, StepId},
    protocol::{Message, Order, Reply, Report, Step, StepKind},
};

pub(crate) enum Input {
    Joined(ExecutorId),
    Message(ExecutorId, Message),
    /// Part of a long message arrived, so its sender lives.
    Heard(ExecutorId),
    /// Its connection ended, for this reason.
    Lost(ExecutorId, String),
    CouldNotStart(String),
    Timer(Timer),
}

pub(crate) enum Effect {
    Send(ExecutorId, Message),
    /// Feed the timer back after this long.
    Timer(Duration, Timer),
    Start(ExecutorId),
    /// Inflict a fault that acts on a whole executor, for this long if it lasts.
    Disturb(ExecutorId, FaultKind, Duration),
    /// Something changed that the program may be waiting for.
    Notify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timer {
    Tick,
    Speculate(AttemptId),
}

/// Something that the program holds by a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    Broadcast(BroadcastId),
    Accumulator(AccumulatorId),
    Step(StepId),
    Job(JobId),
}

#[derive(Default)]
pub(crate) struct Effects(pub Vec<Effect>);

impl Effects {
    fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    fn order(&mut self, executor: ExecutorId, order: Order) {
        self.push(Effect::Send(executor, Message::Order(order)));
    }

    fn reply(&mut self, asker: ExecutorId, reply: Reply) {
        self.push(Effect::Send(asker, Message::Reply(reply)));
    }
}

pub(crate) struct Driver {
    pub now: Duration,
    pub effects: Effects,
    pub ledger: Ledger,
    pub trace: Trace,
    /// When the program's calls stop waiting.
    pub deadline: Option<Duration>,
    /// Why no call can succeed any more.
    pub broken: Option<Error>,
    config: Config,
    next_id: u64,
    random: Random,
    ticks: u64,
    members: Members,
    injector: Injector,
    broadcasts: BTreeMap<BroadcastId, Distribution>,
    locations: Locations,
    jobs: BTreeMap<JobId, Job>,
    /// The tasks that can run, each with the executor that has its cached input.
    pending: BTreeMap<job::TaskKey, Option<ExecutorId>>,
    running: BTreeMap<AttemptId, Running>,
    census: CensusInProgress,
}

impl Driver {
    pub fn new(config: Config, seed: u64) -> Self {
        let members = Members::new(config.executors);
        let mut effects = Effects(members.all().map(Effect::Start).collect());
        effects.push(Effect::Timer(config.heartbeat, Timer::Tick));
        Self {
            now: Duration::ZERO,
            effects,
            ledger: Ledger::new(config.counting, config.accumulator_limit),
            trace: Trace::default(),
            deadline: None,
            broken: None,
            config,
            next_id: 0,
            random: Random::new(seed),
            ticks: 0,
            members,
            injector: Injector::default(),
            broadcasts: BTreeMap::new(),
            locations: Locations::default(),
            jobs: BTreeMap::new(),
            pending: BTreeMap::new(),
            running: BTreeMap::new(),
            census: CensusInProgress::default(),
        }
    }

    /// Ids of every kind come from one sequence, so they also say what came first.
    pub fn fresh_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    /// Whether every executor is there, and none is about to be killed.
    pub fn is_complete(&self) -> bool {
        self.members.is_complete()
    }

    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Joined(executor) => {
                self.members.join(executor, self.next_id);
                self.effects.push(Effect::Notify);
            }
            Input::Message(sender, message) if self.members.hear(sender) => {
                self.receive(sender, message)
            }
            Input::Message(sender, _) => {
                if self.members.forget_ghost(sender) {
                    self.trace.returned_from_dead += 1;
                    self.dismiss(sender);
                }
            }
            Input::Heard(sender) => _ = self.members.hear(sender),
            Input::Lost(executor, reason) => {
                self.members.forget_ghost(executor);
                let by_itself = !self.members.is_doomed(executor);
                self.lose(executor, by_itself.then_some(&reason));
            }
            Input::CouldNotStart(reason) => self.fail(Error::Start(reason)),
            Input::Timer(Timer::Tick) => self.tick(),
            Input::Timer(Timer::Speculate(attempt)) => self.speculate(attempt),
        }
        self.dispatch();
    }

    fn receive(&mut self, sender: ExecutorId, message: Message) {
        match message {
            Message::Report(Report::Finished { attempt, outcome }) => {
                self.finished(attempt, outcome)
            }
            Message::Report(Report::Cached { step, partition }) => {
                self.locations.add(step, partition, sender, self.next_id);
            }
            Message::Report(Report::Reached(fault)) => self.block_reached(fault, sender),
            Message::Report(Report::Census { request, holdings }) => {
                self.counted(request, sender, holdings)
            }
            Message::Report(report) => self.broadcast_report(sender, report),
            Message::Request(request) => self.serve(sender, request),
            Message::Order(_) | Message::Reply(_) => {}
        }
    }

    fn tick(&mut self) {
        self.ticks += 1;
        // Counting ticks, not time, keeps a stalled driver from declaring everyone dead.
        let patience =
            self.config.executor_timeout.as_nanos().div_ceil(self.config.heartbeat.as_nanos());
        for executor in self.members.silent_for(patience as u64) {
            self.members.haunt(executor);
            self.lose(executor, None);
        }
        if self.ticks.is_multiple_of(2) {
            self.broadcasts.values_mut().for_each(|broadcast| broadcast.review(&mut self.effects));
        }
        self.effects.push(Effect::Timer(self.config.heartbeat, Timer::Tick));
    }

    /// Replaces an executor. If it died by itself, `crash` says how, and counts against its tasks.
    fn lose(&mut self, executor: ExecutorId, crash: Option<&String>) {
        let Some(replacement) = self.members.replace(executor) else { return };
        self.effects.push(Effect::Start(replacement));
        self.broadcasts
            .values_mut()
            .for_each(|broadcast| broadcast.lose(executor, &mut self.effects));
        self.members.alive().for_each(|peer| self.effects.order(peer, Order::PeerLost(executor)));
        self.locations.lose(executor);
        self.census.excuse(executor);
        self.lose_attempts(executor, crash);
        self.effects.push(Effect::Notify);
    }

    fn dismiss(&mut self, executor: ExecutorId) {
        self.effects.push(Effect::Disturb(executor, FaultKind::ExecutorKill, Duration::ZERO));
    }

    pub fn fail(&mut self, error: Error) {
        self.broken.get_or_insert(error);
        self.effects.push(Effect::Notify);
    }

    /// `inputs` is the number of partitions of the step before.
    pub fn open_step(&mut self, step: &Step, inputs: u32) {
        self.ledger.open_step(step.id, step.partitions, &step.accumulators);
        if matches!(step.kind, StepKind::Cache | StepKind::Shuffle) {
            self.locations.open(step.id, inputs);
        }
    }

    pub fn release(&mut self, resource: Resource) {
        match resource {
            Resource::Broadcast(broadcast) => {
                self.unpersist(broadcast);
                self.broadcasts.remove(&broadcast);
            }
            Resource::Accumulator(accumulator) => self.ledger.close_account(accumulator),
            Resource::Step(step) => {
                self.ledger.close_step(step);
                if self.locations.close(step) {
                    let discard = || Order::Discard { step, partition: None };
                    self.members
                        .alive()
                        .for_each(|executor| self.effects.order(executor, discard()));
                }
            }
            Resource::Job(job) => {
                self.withdraw(job);
                self.jobs.remove(&job);
                self.dispatch();
            }
        }
    }

    pub fn reset(&mut self, accumulator: AccumulatorId) -> Result<(), Error> {
        if self.jobs.values().any(|job| job.ended.is_none() && job.adds_to(accumulator)) {
            return Err(Error::ResetDuringJob(self.ledger.name(accumulator)));
        }
        self.ledger.reset(accumulator);
        Ok(())
    }
}
