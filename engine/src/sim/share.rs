//! A link or a set of cores, shared equally by whatever is using it.
//!
//! All users get the same service, so one running total says how far each has come, and a change
//! costs the logarithm of their number (generalized processor sharing in virtual time).

use std::{cmp::Reverse, collections::BinaryHeap};

use super::agenda::{Time, from_seconds};

pub(super) struct Share {
    /// Units a second, for all users together and for any one.
    capacity: f64,
    most_for_one: f64,
    /// What a user that was there from the start would have had by `updated`.
    served: f64,
    updated: Time,
    /// The bits of the `served` at which each user is done, which order as the numbers do.
    users: BinaryHeap<Reverse<(u64, usize)>>,
    /// When the pending wake-up for this share is, if there is one.
    pub alarm: Option<Time>,
}

impl Share {
    pub fn new(capacity: f64, most_for_one: f64) -> Self {
        Self {
            capacity,
            most_for_one,
            served: 0.0,
            updated: 0,
            users: BinaryHeap::new(),
            alarm: None,
        }
    }

    fn rate(&self) -> f64 {
        (self.capacity / self.users.len() as f64).min(self.most_for_one)
    }

    fn advance(&mut self, now: Time) {
        self.served = match self.users.is_empty() {
            true => 0.0,
            false => self.served + self.rate() * (now - self.updated) as f64 * 1e-9,
        };
        self.updated = now;
    }

    pub fn set_capacity(&mut self, now: Time, capacity: f64) {
        self.advance(now);
        self.capacity = capacity;
    }

    pub fn join(&mut self, now: Time, user: usize, amount: f64) {
        self.advance(now);
        self.users.push(Reverse(((self.served + amount).to_bits(), user)));
    }

    /// When the next user will be done, if nothing changes.
    pub fn next_end(&self) -> Option<Time> {
        let Reverse((goal, _)) = self.users.peek()?;
        Some(self.updated.saturating_add(from_seconds(
            (f64::from_bits(*goal) - self.served).max(0.0) / self.rate(),
        )))
    }

    /// How long it takes to serve each user up to `most` more.
    pub fn backlog(&mut self, now: Time, most: f64) -> Time {
        self.advance(now);
        let left = |Reverse((goal, _)): &Reverse<(u64, _)>| f64::from_bits(*goal) - self.served;
        let queued: f64 = self.users.iter().map(|user| left(user).clamp(0.0, most)).sum();
        from_seconds(queued / self.capacity)
    }

    pub fn next_user(&self) -> Option<&usize> {
        self.users.peek().map(|Reverse((_, user))| user)
    }

    /// Removes a user that is done by `now`.
    pub fn leave(&mut self, now: Time) -> Option<usize> {
        self.next_end().filter(|&end| end <= now)?;
        self.advance(now);
        self.users.pop().map(|Reverse((_, user))| user)
    }
}
