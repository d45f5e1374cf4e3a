//! Virtual time, and the events that lie ahead in it.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

/// Nanoseconds since the start.
pub(super) type Time = u64;

pub(super) fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

/// Rounds up, so that nothing is ever faster than its model.
pub(super) fn from_seconds(seconds: f64) -> Time {
    (seconds * 1e9).ceil() as Time
}

/// Events at the same time happen in the order in which they were planned.
///
/// A large cluster moves in step, so thousands of events share a time. A queue for each time
/// reads them in memory order, where a heap would miss the cache for every one.
pub(super) struct Agenda<Event> {
    pub time: Time,
    /// No queue is empty.
    ahead: BTreeMap<Time, VecDeque<Event>>,
}

impl<Event> Agenda<Event> {
    pub fn new() -> Self {
        Self { time: 0, ahead: BTreeMap::new() }
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    pub fn after(&mut self, delay: Time, event: Event) {
        let queue = self.ahead.entry(self.time.saturating_add(delay));
        queue.or_insert_with(|| VecDeque::with_capacity(1)).push_back(event);
    }

    /// Moves on to the next event, or to `until` if that comes first.
    pub fn next(&mut self, until: Time) -> Option<Event> {
        let Some(mut soonest) = self.ahead.first_entry().filter(|queue| *queue.key() <= until)
        else {
            self.time = self.time.max(until);
            return None;
        };
        self.time = *soonest.key();
        let event = soonest.get_mut().pop_front();
        if soonest.get().is_empty() {
            soonest.remove();
        }
        event
    }
}
