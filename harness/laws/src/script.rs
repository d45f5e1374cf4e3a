//! One trial of a law: the operations to carry out, and the readings that must then be equal.

use serde_json::Value;

use crate::{
    case::Part,
    elements::{Draw, Pool},
    under_test::{Operation, Slot},
};

pub struct Script<'a> {
    pool: &'a Pool,
    slots: usize,
    pub operations: Vec<Operation>,
    pub claims: Vec<Claim>,
}

/// A value at one moment of a script, and how it came about, in words.
#[derive(Clone)]
pub struct Reading {
    /// The index of the operation that reads it.
    pub operation: usize,
    pub how: String,
}

pub enum Claim {
    Equal {
        expected: Reading,
        observed: Reading,
    },
    True(Reading),
    /// If `is_zero` is true, the values are equal.
    ZeroOnlyIfEqual {
        is_zero: Reading,
        expected: Reading,
        observed: Reading,
    },
}

impl<'a> Script<'a> {
    pub fn new(pool: &'a Pool) -> Self {
        Self { pool, slots: 0, operations: Vec::new(), claims: Vec::new() }
    }

    /// Makes a state in a new slot.
    fn make(&mut self, operation: impl FnOnce(Slot) -> Operation) -> Slot {
        self.operations.push(operation(self.slots));
        self.slots += 1;
        self.slots - 1
    }

    pub fn fresh(&mut self) -> Slot {
        self.make(|to| Operation::New { to })
    }

    pub fn zero(&mut self, from: Slot) -> Slot {
        self.make(|to| Operation::Zero { to, from })
    }

    pub fn copy(&mut self, from: Slot) -> Slot {
        self.make(|to| Operation::Copy { to, from })
    }

    pub fn ship(&mut self, from: Slot) -> Slot {
        self.make(|to| Operation::Ship { to, from })
    }

    /// The driver's accumulator, after these adds.
    pub fn driver(&mut self, part: Part) -> Slot {
        let driver = self.fresh();
        self.add(driver, part)
    }

    /// A task's delta. It comes from an accumulator of its own, so that a `copy` that shares
    /// state breaks the law about copies and not every other.
    pub fn task(&mut self, part: Part) -> Slot {
        let driver = self.fresh();
        let task = self.zero(driver);
        self.add(task, part)
    }

    pub fn add(&mut self, to: Slot, part: Part) -> Slot {
        let Part { draws, partition, attempt } = part;
        if !draws.is_empty() {
            let (term, elements) = self.terms(draws);
            self.operations.push(Operation::Add { to, term, elements, partition, attempt });
        }
        to
    }

    fn terms(&self, draws: &[Draw]) -> (String, Vec<Value>) {
        (self.pool.term.text.clone(), draws.iter().map(|&draw| self.pool.request(draw)).collect())
    }

    /// Adds to `from` while a heartbeat, which has written `pause` objects, serializes it.
    pub fn heartbeat(&mut self, from: Slot, pause: usize, draws: &[Draw]) -> Reading {
        let (term, elements) = self.terms(draws);
        self.reading(Operation::Heartbeat { from, pause, term, elements }, "")
    }

    pub fn merge(&mut self, to: Slot, from: Slot) -> Slot {
        self.operations.push(Operation::Merge { to, from });
        to
    }

    /// Merges in a new delta of these adds.
    pub fn merge_task(&mut self, to: Slot, part: Part) -> Slot {
        let task = self.task(part);
        self.merge(to, task)
    }

    pub fn reset(&mut self, to: Slot) {
        self.operations.push(Operation::Reset { to });
    }

    pub fn read(&mut self, from: Slot, how: &str) -> Reading {
        self.reading(Operation::Value { from }, how)
    }

    fn reading(&mut self, operation: Operation, how: &str) -> Reading {
        self.operations.push(operation);
        Reading { operation: self.operations.len() - 1, how: how.into() }
    }

    /// Claims that `from` now has the value that was read earlier.
    pub fn expect(&mut self, expected: &Reading, from: Slot, how: &str) {
        let observed = self.read(from, how);
        self.claims.push(Claim::Equal { expected: expected.clone(), observed });
    }

    /// Claims that `from` says that it is zero only if it has the value of `zero`.
    pub fn expect_honest_is_zero(&mut self, zero: &Reading, from: Slot, how: &str) {
        let is_zero = self.reading(Operation::IsZero { from }, how);
        let observed = self.read(from, &format!("{how}, whose isZero is true"));
        self.claims.push(Claim::ZeroOnlyIfEqual { is_zero, expected: zero.clone(), observed });
    }

    pub fn expect_is_zero(&mut self, from: Slot, how: &str) {
        let observed = self.reading(Operation::IsZero { from }, how);
        self.claims.push(Claim::True(observed));
    }
}
