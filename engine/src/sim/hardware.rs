//! The links and cores of every host, and the activities that occupy them.

use smallvec::SmallVec;

use super::{
    Model,
    agenda::{Agenda, Time},
    share::Share,
    world::Event,
};
use crate::{Config, ids::Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ShareId(usize);

pub(super) struct Hardware {
    /// For each host, the driver's first: its uplink, its downlink and its cores.
    shares: Vec<Share>,
    executors_per_host: u32,
    cores_are_shared: bool,
    /// How many shares each activity still occupies, and what follows it.
    activities: Pool<(usize, Event)>,
}

impl Hardware {
    pub fn new(config: &Config, model: &Model) -> Self {
        let hosts = 1 + config.executors.div_ceil(model.executors_per_host);
        let cores =
            f64::from(model.shared_cores.unwrap_or(config.cores * model.executors_per_host));
        let link = || Share::new(model.link, f64::INFINITY);
        Self {
            shares: (0..hosts).flat_map(|_| [link(), link(), Share::new(cores, 1.0)]).collect(),
            executors_per_host: model.executors_per_host,
            cores_are_shared: model.shared_cores.is_some(),
            activities: Pool::new(),
        }
    }

    pub fn host(&self, node: Node) -> usize {
        match node {
            Node::Driver => 0,
            Node::Executor(executor) => 1 + (executor.slot / self.executors_per_host) as usize,
        }
    }

    pub fn uplink(&self, node: Node) -> ShareId {
        ShareId(3 * self.host(node))
    }

    pub fn downlink(&self, node: Node) -> ShareId {
        ShareId(3 * self.host(node) + 1)
    }

    pub fn cores(&self, node: Node) -> ShareId {
        ShareId(if self.cores_are_shared { 2 } else { 3 * self.host(node) + 2 })
    }

    pub fn share(&self, id: ShareId) -> &Share {
        &self.shares[id.0]
    }

    /// The activity that will be the first to be done with this share.
    pub fn next_on(&self, id: ShareId) -> Option<&Option<(usize, Event)>> {
        self.activities.items.get(*self.shares[id.0].next_user()?)
    }

    pub fn backlog(&mut self, now: Time, id: ShareId, most_of_each: f64) -> Time {
        self.shares[id.0].backlog(now, most_of_each)
    }

    /// Takes these amounts of these shares side by side, and then lets `then` happen.
    pub fn occupy(&mut self, agenda: &mut Agenda<Event>, demands: &[(ShareId, f64)], then: Event) {
        let demands = demands.iter().filter(|(_, amount)| *amount > 0.0);
        let count = demands.clone().count();
        if count == 0 {
            return agenda.after(0, then);
        }
        let activity = self.activities.insert((count, then));
        for &(share, amount) in demands {
            self.shares[share.0].join(agenda.time, activity, amount);
            self.set_alarm(agenda, share);
        }
    }

    pub fn set_capacity(&mut self, agenda: &mut Agenda<Event>, share: ShareId, capacity: f64) {
        self.shares[share.0].set_capacity(agenda.time, capacity);
        self.set_alarm(agenda, share);
    }

    /// An alarm that turns out early just sets the next, so only an earlier end needs a new one.
    fn set_alarm(&mut self, agenda: &mut Agenda<Event>, id: ShareId) {
        let share = &mut self.shares[id.0];
        if let Some(end) = share.next_end().filter(|&end| end < share.alarm.unwrap_or(Time::MAX)) {
            share.alarm = Some(end);
            agenda.after(end.saturating_sub(agenda.time), Event::Alarm(id));
        }
    }

    /// Returns what follows each activity that ends with this alarm.
    pub fn ring(&mut self, agenda: &mut Agenda<Event>, id: ShareId) -> SmallVec<[Event; 1]> {
        let (share, mut ended) = (&mut self.shares[id.0], SmallVec::new());
        if share.alarm.take_if(|alarm| *alarm <= agenda.time).is_none() {
            return ended;
        }
        while let Some(activity) = share.leave(agenda.time) {
            let Some((occupied, _)) = self.activities.get_mut(activity) else { continue };
            *occupied -= 1;
            if *occupied == 0 {
                ended.extend(self.activities.remove(activity).map(|(_, then)| then));
            }
        }
        self.set_alarm(agenda, id);
        ended
    }
}

/// Items by a reusable number, so that heaps move numbers and not items.
struct Pool<T> {
    items: Vec<Option<T>>,
    vacant: Vec<usize>,
}

impl<T> Pool<T> {
    fn new() -> Self {
        Self { items: Vec::new(), vacant: Vec::new() }
    }

    fn insert(&mut self, item: T) -> usize {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[index] = Some(item);
        index
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.items[index].as_mut()
    }

    fn remove(&mut self, index: usize) -> Option<T> {
        self.vacant.push(index);
        self.items[index].take()
    }
}
