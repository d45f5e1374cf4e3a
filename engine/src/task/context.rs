//! What a function sees of the task that runs it.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::Replica;
use crate::{
    Accumulate, Accumulator, Broadcast, BroadcastId, Decode, Local, Registry, StepId,
    accumulator::State, broadcast::LoadError, ids::AccumulatorId, protocol::Step,
};

/// Why a function gave up. Any [`std::error::Error`] converts into one.
#[derive(Debug)]
pub struct TaskError(pub(super) Interruption);

#[derive(Debug)]
pub(super) enum Interruption {
    Failed(String),
    /// The executor must fetch this broadcast, then run the task again.
    Needs(BroadcastId),
}

impl TaskError {
    pub fn new(reason: impl Display) -> Self {
        Self(Interruption::Failed(reason.to_string()))
    }
}

impl<E: std::error::Error> From<E> for TaskError {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

type LocalDelta = (AccumulatorId, StepId, Box<dyn State>);

/// What the steps of one attempt share.
pub(super) struct Attempt<'a> {
    pub registry: &'a Registry,
    pub partition: u32,
    pub executor: u32,
    pub broadcasts: &'a [Replica],
    pub cancelled: &'a AtomicBool,
    pub most_records: u64,
    pub batch_size: Cell<usize>,
    /// The length of the input, as far as it is known, and how much of it has been read.
    pub expected: Cell<u64>,
    pub read: Cell<u64>,
    pub decoded_bytes: Cell<u64>,
    /// A broadcast that a read missed, kept here in case the function swallows the error.
    pub missed: Cell<Option<BroadcastId>>,
    pub deltas: RefCell<Vec<LocalDelta>>,
}

/// One step's view of a running task.
pub struct Task<'a> {
    pub(super) attempt: &'a Attempt<'a>,
    pub(super) step: &'a Step,
}

impl<'a> Task<'a> {
    pub fn partition(&self) -> u32 {
        self.attempt.partition
    }

    pub fn partitions(&self) -> u32 {
        self.step.partitions
    }

    /// The number of the executor that runs the task.
    pub fn executor(&self) -> u32 {
        self.attempt.executor
    }

    /// What [`Registry::resident`] keeps on this executor.
    pub fn resident<T: 'static>(&self) -> Result<&'a T, TaskError> {
        let resident = self.attempt.registry.resident.as_ref().and_then(|any| any.downcast_ref());
        resident.ok_or_else(|| TaskError::new("the registry has no resident of that type"))
    }

    /// Tells a simulation that the task itself decoded this many bytes, which takes time.
    pub fn account_for_decoding(&self, bytes: u64) {
        self.attempt.decoded_bytes.update(|before| before + bytes);
    }

    /// Whether the result is no longer wanted. Only a long loop inside one call needs to ask.
    pub fn is_cancelled(&self) -> bool {
        self.attempt.cancelled.load(Ordering::Relaxed)
            || self.attempt.read.get() > self.attempt.most_records
    }

    /// The executor's one copy of a broadcast value.
    ///
    /// If the executor has yet to fetch it, this returns an error. Pass that on: the task runs
    /// again once the value is here, and that does not count as a failure.
    pub fn read<T: Decode>(&self, broadcast: &Broadcast<T>) -> Result<Arc<T>, TaskError> {
        if !self.step.broadcasts.contains(&broadcast.id) {
            return Err(TaskError::new(
                "a broadcast must be in the parameters of the function that reads it",
            ));
        }
        let replica = self.attempt.broadcasts.iter().find(|replica| replica.id == broadcast.id);
        match replica.map(|replica| replica.load(self.attempt.registry).0) {
            Some(Ok(value)) => {
                value.downcast().map_err(|_| TaskError::new("a broadcast has another type"))
            }
            Some(Err(LoadError::Undecodable(reason))) => Err(TaskError::new(reason)),
            Some(Err(LoadError::Closed)) | None => {
                self.attempt.missed.set(Some(broadcast.id));
                Err(TaskError(Interruption::Needs(broadcast.id)))
            }
        }
    }

    /// Whether the executor has a broadcast already, so that reading it fetches nothing.
    pub fn holds<T>(&self, broadcast: &Broadcast<T>) -> bool {
        self.attempt.broadcasts.iter().any(|replica| replica.id == broadcast.id)
    }

    /// A write-only handle that adds without any lock or lookup.
    #[inline]
    pub fn local<A: Accumulate>(
        &self,
        accumulator: &Accumulator<A>,
    ) -> Result<Local<'_, A>, TaskError> {
        let id = accumulator.any.id;
        if !self.step.accumulators.contains(&id) {
            return Err(TaskError::new(
                "an accumulator must be in the parameters of the function that adds to it",
            ));
        }
        Ok(Local { state: postcard::from_bytes(&accumulator.any.zero)?, id, task: self })
    }

    pub(crate) fn deposit(&self, accumulator: AccumulatorId, state: Box<dyn State>) {
        let mut deltas = self.attempt.deltas.borrow_mut();
        match deltas.iter_mut().find(|(id, step, _)| (*id, *step) == (accumulator, self.step.id)) {
            Some((_, _, earlier)) => earlier.absorb(&*state),
            None => deltas.push((accumulator, self.step.id, state)),
        }
    }
}
