//! The accumulators and the broadcasts.

use castally_trace::{Accumulator, Broadcast, StepId};

use super::{Id, Reader};
use crate::events;

impl Reader {
    /// A name that stays the same when lines move.
    fn unnamed(&mut self, kind: &str, location: &Option<String>) -> String {
        match self.unnamed.entry(kind.into()).or_default().of(location.clone()) {
            0 => format!("unnamed {kind}"),
            earlier => format!("unnamed {kind} {}", earlier + 1),
        }
    }

    pub(super) fn accumulator(&mut self, seen: events::Accumulator) {
        let location = seen.location.as_ref().map(|it| self.local(it));
        let class = seen.class.rsplit(['.', '$']).next().unwrap_or_default().to_owned();
        let name = seen.name.clone().unwrap_or_else(|| self.unnamed("accumulator", &location));
        self.accumulators.insert(seen.id.clone(), self.made.accumulators.len() as u32);
        self.made.trace.accumulators.push(Accumulator {
            name,
            class,
            location,
            is_custom: seen.is_custom,
            initial: seen.initial.clone(),
            ..Accumulator::default()
        });
        self.made.accumulators.push(seen);
    }

    pub(super) fn shared(&mut self, accumulator: &str, location: Option<String>) {
        let Some(&index) = self.accumulators.get(accumulator) else { return };
        let name = &self.made.trace.accumulators[index as usize].name;
        self.made.gaps.insert(format!(
            "tasks add to {name} at {} through a static field, so their adds go straight to the \
             driver's object and cannot be checked. That works only with a local master: copy it \
             to a local variable, and use that in the function",
            location.as_deref().unwrap_or("an unknown line")
        ));
    }

    pub(super) fn broadcast(&mut self, seen: events::Broadcast) {
        let asking_line = self.call.as_ref().map(|call| call.location.clone());
        let location = seen.location.or(asking_line);
        let name =
            self.unnamed(if seen.is_sql { "table of a SQL join" } else { "broadcast" }, &location);
        let all = &mut self.made.trace.broadcasts;
        self.broadcasts.insert((seen.context, seen.id), all.len());
        all.push(Broadcast {
            name,
            location,
            is_sql: seen.is_sql,
            context: seen.context,
            bytes: seen.bytes,
            seconds: seen.seconds,
            digest: seen.digest,
            made: self.now,
            ..Broadcast::default()
        });
    }

    pub(super) fn python_broadcast(&mut self, seen: events::PythonBroadcast) {
        let (id, location) = ((seen.context, seen.id), seen.location.map(|it| self.local(&it)));
        self.closure_broadcasts.extend(self.broadcasts.get(&id).filter(|_| seen.is_closure));
        self.change_broadcast(id, |it| {
            it.name = seen.name.unwrap_or(it.name.clone());
            (it.location, it.seconds, it.digest) = (location, seen.seconds, Some(seen.digest));
        });
    }

    /// Spark's own broadcasts were never announced, and are passed over.
    pub(super) fn change_broadcast(&mut self, id: Id<u64>, change: impl FnOnce(&mut Broadcast)) {
        if let Some(&index) = self.broadcasts.get(&id) {
            change(&mut self.made.trace.broadcasts[index]);
        }
    }

    pub(super) fn read_broadcast(&mut self, id: Id<u64>, process: u32, step: Option<StepId>) {
        let now = self.now;
        // A JVM only hands a Python function's broadcasts on.
        let step = step.filter(|step| {
            self.made.trace.lineage.steps.get(step).is_some_and(|it| it.location.is_some())
        });
        self.change_broadcast(id, |it| {
            it.last_read = Some(now);
            it.holders.insert(process);
            it.readers.extend(step);
        });
    }

    pub(super) fn python_readers(&mut self, step: StepId, broadcasts: &[u64]) {
        let context = self.made.contexts.keys().next_back().copied().unwrap_or(0);
        for &id in broadcasts {
            self.change_broadcast((context, id), |it| it.readers.extend([step]));
        }
    }

    pub(super) fn finish_broadcasts(&mut self) {
        let all = std::mem::take(&mut self.made.trace.broadcasts).into_iter().enumerate();
        let own = all.filter(|(index, _)| !self.closure_broadcasts.contains(index));
        self.made.trace.broadcasts = own.map(|(_, broadcast)| broadcast).collect();
    }
}
