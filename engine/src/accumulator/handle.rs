//! The handles to an accumulator: one that names it, and one that a task adds through.

use std::marker::PhantomData;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Accumulate;
use crate::{Task, ids::AccumulatorId, ownership::Held};

/// Names an accumulator. Put it in a function's parameters, and call [`Task::local`] to add.
///
/// Only the [`Cluster`](crate::Cluster) reads or resets it. It is freed with its last handle
/// and the last step that holds one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Accumulator<A> {
    pub(crate) any: AnyAccumulator,
    kind: PhantomData<fn() -> A>,
}

/// An [`Accumulator`] whose kind is chosen at run time.
#[derive(Clone, Serialize, Deserialize)]
pub struct AnyAccumulator {
    pub(crate) id: AccumulatorId,
    pub(crate) zero: Bytes,
    pub(crate) kind: u32,
    pub(crate) held: Held,
}

impl AnyAccumulator {
    pub(crate) fn kind_of<A>() -> u32 {
        crc32fast::hash(std::any::type_name::<A>().as_bytes())
    }

    /// The typed handle, if `A` is the accumulator's kind.
    pub fn typed<A: Accumulate>(&self) -> Option<Accumulator<A>> {
        (self.kind == Self::kind_of::<A>()).then(|| Accumulator::new(self.clone()))
    }
}

impl<A> Accumulator<A> {
    pub(crate) fn new(any: AnyAccumulator) -> Self {
        Self { any, kind: PhantomData }
    }

    pub fn untyped(self) -> AnyAccumulator {
        self.any
    }
}

/// A task's own, write-only part of an accumulator. Dropping it hands the delta to the task.
pub struct Local<'task, A: Accumulate> {
    pub(crate) state: A,
    pub(crate) id: AccumulatorId,
    pub(crate) task: &'task Task<'task>,
}

impl<A: Accumulate> Local<'_, A> {
    #[inline]
    pub fn add(&mut self, item: &A::Item) {
        self.state.add(item);
    }
}

impl<A: Accumulate> Drop for Local<'_, A> {
    #[inline]
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let zero = self.state.zero();
            self.task.deposit(self.id, Box::new(std::mem::replace(&mut self.state, zero)));
        }
    }
}
