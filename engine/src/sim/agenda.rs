//! Virtual time, and the events that lie ahead in it.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

/// Nanoseconds since the start.
pub(super) type Time = u64;

pub(super) fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

/// Rounds up, so that nothing is ever faster than its model.
pub(super) fn from_seconds(seconds: f64) -> Time {
    (seconds * 1e9).ceil() as Time
}

/// Items by a reusable number, so that heaps move numbers and not items.
pub(super) struct Pool<T> {
    items: Vec<Option<T>>,
    vacant: Vec<usize>,
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self { items: Vec::new(), vacant: Vec::new() }
    }

    pub fn insert(&mut self, item: T) -> usize {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[index] = Some(item);
        index
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.items[index].as_mut()
    }

    pub fn remove(&mut self, index: usize) -> Option<T> {
        self.vacant.push(index);
        self.items[index].take()
    }
}

/// Events at the same time happen in the order in which they were planned.
pub(super) struct Agenda<Event> {
    pub time: Time,
    ahead: BinaryHeap<Reverse<(Time, u64, usize)>>,
    events: Pool<Event>,
    planned: u64,
}

impl<Event> Agenda<Event> {
    pub fn new() -> Self {
        Self { time: 0, ahead: BinaryHeap::new(), events: Pool::new(), planned: 0 }
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    pub fn after(&mut self, delay: Time, event: Event) {
        self.planned += 1;
        self.ahead.push(Reverse((
            self.time.saturating_add(delay),
            self.planned,
            self.events.insert(event),
        )));
    }

    /// Moves on to the next event, or to `until` if that comes first.
    pub fn next(&mut self, until: Time) -> Option<Event> {
        let Some(&Reverse((time, _, index))) =
            self.ahead.peek().filter(|Reverse((time, ..))| *time <= until)
        else {
            self.time = self.time.max(until);
            return None;
        };
        self.ahead.pop();
        self.time = time;
        self.events.remove(index)
    }
}
