//! Virtual time, and the events that lie ahead in it.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

/// Nanoseconds since the start.
pub(super) type Time = u64;

pub(super) fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

/// Rounds up, so that nothing is ever faster than its model.
pub(super) fn from_seconds(seconds: f64) -> Time {
    (seconds * 1e9).ceil() as Time
}

/// Shorter than the usual latency, so that few events fall in the page that is open.
const PAGE: Time = 1 << 16;

/// Events at the same time happen in the order in which they were planned.
///
/// It is a calendar: an event is appended to the page for its time, and a page is sorted when it
/// is opened. So memory is used in order, and the coming events are known some way ahead.
pub(super) struct Agenda<Event> {
    pub time: Time,
    /// By the time at which they begin.
    pages: BTreeMap<Time, Vec<(Time, Option<Event>)>>,
    open: Vec<(Time, Option<Event>)>,
    /// The last moment of the open page.
    open_until: Time,
    /// The times and places of what is left of the open page, soonest last.
    order: Vec<(Time, usize)>,
    /// What was planned for the open page after its sorting, by time and then by number.
    late: BTreeMap<(Time, u64), Event>,
    planned: u64,
}

impl<Event> Agenda<Event> {
    pub fn new() -> Self {
        let (pages, open, order, late) = Default::default();
        Self { time: 0, pages, open, open_until: PAGE - 1, order, late, planned: 0 }
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    pub fn after(&mut self, delay: Time, event: Event) {
        let time = self.time.saturating_add(delay);
        if time <= self.open_until {
            self.planned += 1;
            self.late.insert((time, self.planned), event);
        } else {
            self.pages.entry(time - time % PAGE).or_default().push((time, Some(event)));
        }
    }

    /// Moves on to the next event, or to `until` if that comes first.
    pub fn next(&mut self, until: Time) -> Option<Event> {
        if self.order.is_empty() && self.late.is_empty() {
            self.turn_page(until);
        }
        let sorted = self.order.last().copied().filter(|&(time, _)| time <= until);
        let comes_first = |time: Time| time <= until && sorted.is_none_or(|sorted| time < sorted.0);
        if let Some(late) = self.late.first_entry().filter(|late| comes_first(late.key().0)) {
            self.time = late.key().0;
            return Some(late.remove());
        }
        self.time = sorted.map_or(self.time.max(until), |(time, _)| time);
        let (_, place) = sorted.and_then(|_| self.order.pop())?;
        self.open[place].1.take()
    }

    /// An event that will happen after about this many others, if the open page has one.
    pub fn upcoming(&self, others: usize) -> Option<&Event> {
        self.open[self.order.iter().nth_back(others)?.1].1.as_ref()
    }

    fn turn_page(&mut self, until: Time) {
        let Some(page) = self.pages.first_entry().filter(|page| *page.key() <= until) else {
            return;
        };
        self.open_until = page.key() + (PAGE - 1);
        self.open = page.remove();
        self.order.extend(self.open.iter().map(|(time, _)| *time).zip(0..));
        self.order.sort_unstable_by_key(|&entry| Reverse(entry));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Random;

    #[test]
    fn events_come_by_time_and_then_in_the_order_of_their_planning() {
        let (mut agenda, mut expected, mut random) =
            (Agenda::new(), BTreeSet::new(), Random::new(1));
        let mut span = || (random.fraction().powi(2) * 24.0) as Time * (PAGE / 4);
        for number in 0..20_000 {
            let (delay, until) = (span(), agenda.time + span());
            expected.insert((agenda.time + delay, number));
            agenda.after(delay, number);
            for _ in 0..number % 3 {
                let due = expected.extract_if(..(until + 1, 0), |_| true).next();
                let event = agenda.next(until);
                assert_eq!(
                    (agenda.time, event),
                    (due.map_or(until, |it| it.0), due.map(|it| it.1))
                );
            }
        }
    }
}
