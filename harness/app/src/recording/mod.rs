//! Turns the probe's events into a trace, and into the facts that faults are chosen by.

mod attempts;
mod shared_state;
mod steps;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::Hash,
    io::{self, BufRead},
    path::Path,
    time::Duration,
};

use castally_trace::{StepId, Trace};

use crate::{
    AppFault,
    events::{self, Call, Context, Event, Line, OperatorFunction, Records},
};

const PYTHON_UNSEEN: &str = "the probe did not load into Python, so its accumulators and \
    broadcasts were not seen. Add to PYTHONPATH instead of replacing it, and leave out -I, -E and -S";

#[derive(Default)]
pub struct Recording {
    pub trace: Trace,
    pub contexts: BTreeMap<u32, Context>,
    /// By the trace's ids.
    pub stages: BTreeMap<u32, StageFacts>,
    /// One for each of the trace's attempts.
    pub records: Vec<Records>,
    /// One for each of the trace's accumulators.
    pub accumulators: Vec<events::Accumulator>,
    /// The user's line that started each job.
    pub job_locations: BTreeMap<u32, String>,
    /// Cached steps that Spark cannot compute again.
    pub local_checkpoints: BTreeSet<StepId>,
    /// Places in the list of faults.
    pub fired: BTreeSet<usize>,
    pub written: BTreeSet<String>,
    /// What the probe could not see, a sentence each.
    pub gaps: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct StageFacts {
    /// The same in every run.
    pub key: String,
    pub context: u32,
    pub job: u32,
    /// The shuffles that it reads, in the probe's order, which is also that of its caches.
    pub reads: Vec<u32>,
    pub is_barrier: bool,
}

/// Numbers things from 0 as they first appear.
struct Numbers<K>(HashMap<K, u32>);

impl<K> Default for Numbers<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq> Numbers<K> {
    fn of(&mut self, key: K) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(key).or_insert(next)
    }
}

/// A SparkContext's number, and one of Spark's ids within it.
type Id<T = u32> = (u32, T);

#[derive(Default)]
struct Reader {
    made: Recording,
    /// With a slash at its end. Python's paths are shown from here.
    folder: String,
    now: Duration,
    call: Option<Call>,
    steps: Numbers<steps::StepKey>,
    jobs: Numbers<Id>,
    stages: Numbers<Id>,
    shuffles: Numbers<Id>,
    batches: Numbers<Option<String>>,
    python_rdds: HashMap<Id, StepId>,
    /// The first of the Python steps that each is fused with.
    first_fused: HashMap<StepId, StepId>,
    operators: HashMap<Id, Vec<OperatorFunction>>,
    sql_rdds: HashSet<StepId>,
    tasks: BTreeMap<Id<u64>, attempts::TaskEvents>,
    receipts: HashSet<String>,
    accumulators: HashMap<String, u32>,
    broadcasts: HashMap<Id<u64>, usize>,
    /// Those that are only PySpark's way to send a function.
    closure_broadcasts: HashSet<usize>,
    /// The lines that made unnamed things of each kind.
    unnamed: HashMap<String, Numbers<Option<String>>>,
}

impl Recording {
    /// Reads the events of a run in `folder` that began at `start`, in microseconds since 1970.
    pub fn read(
        events: impl BufRead,
        folder: &Path,
        start: u64,
        faults: &[AppFault],
    ) -> io::Result<Self> {
        let mut reader = Reader { folder: format!("{}/", folder.display()), ..Reader::default() };
        reader.batches.of(None);
        for line in events.split(b'\n') {
            match serde_json::from_slice::<Line>(&line?) {
                Ok((micros, event)) => {
                    reader.now = Duration::from_micros(micros.saturating_sub(start));
                    reader.take(event, faults);
                }
                Err(error) => {
                    let kind = error.classify();
                    reader
                        .made
                        .gaps
                        .insert(format!("the probe wrote a line that cannot be read ({kind:?})"));
                }
            }
        }
        reader.finish_attempts();
        reader.finish_broadcasts();
        Ok(reader.made)
    }

    /// The first stage with this key.
    pub fn stage_keyed(&self, key: &str) -> Option<u32> {
        self.stages.iter().find(|(_, facts)| facts.key == key).map(|(&id, _)| id)
    }

    /// The first stage that wrote a shuffle.
    pub fn writer_of(&self, shuffle: u32) -> Option<u32> {
        self.trace.stages.iter().find(|(_, it)| it.shuffle == Some(shuffle)).map(|(&id, _)| id)
    }
}

impl Reader {
    fn take(&mut self, event: Event, faults: &[AppFault]) {
        match event {
            Event::Context(context) => {
                self.call = self.call.take().filter(|call| call.is_python);
                if context.is_python && self.call.is_none() {
                    self.made.gaps.insert(PYTHON_UNSEEN.into());
                }
                self.made.contexts.insert(context.context, context);
            }
            Event::Call(call) => {
                self.call = Some(Call { location: self.local(&call.location), ..call });
            }
            Event::Job(job) => self.job(job),
            Event::Rdd(rdd) => self.rdd(rdd),
            Event::Stage(stage) => self.stage(stage),
            Event::Step { id, operation, location, parent } => {
                self.python_step(id, operation, location, parent);
            }
            Event::Function { step, bytes, broadcasts } => {
                let step = self.steps.of(steps::StepKey::Python(step));
                self.made.trace.closures.insert(step, bytes);
                self.python_readers(step, &broadcasts);
            }
            Event::PythonRdd { context, rdd, step } => {
                let step = self.steps.of(steps::StepKey::Python(step));
                self.python_rdds.insert((context, rdd), step);
            }
            Event::Operator { context, rdd, functions } => {
                self.operators.entry((context, rdd)).or_default().extend(functions);
            }
            Event::Closure { context, rdd, stage, bytes } => {
                self.closure(context, rdd, stage, bytes)
            }
            Event::Worked(worked) => self.worked(worked),
            Event::PythonWorked(worked) => self.python_worked(worked),
            Event::Received { receipt } => drop(self.receipts.insert(receipt)),
            Event::Optimized { context, evaluations } => self.optimized(context, evaluations),
            Event::Ended(ended) => self.ended(ended),
            Event::Accumulator(accumulator) => self.accumulator(accumulator),
            Event::Value { accumulator, value } => {
                if let Some(&index) = self.accumulators.get(&accumulator) {
                    self.made.trace.accumulators[index as usize].values.push((self.now, value));
                }
            }
            Event::Shared { accumulator, location } => self.shared(&accumulator, location),
            Event::Broadcast(broadcast) => self.broadcast(broadcast),
            Event::PythonBroadcast(broadcast) => self.python_broadcast(broadcast),
            Event::Released { context, broadcast } => {
                self.change_broadcast((context, broadcast), |it| it.is_released = true);
            }
            Event::Mutated { context, broadcast, location } => {
                self.change_broadcast((context, broadcast), |it| {
                    (it.is_mutated, it.read_at) = (true, location);
                });
            }
            Event::Fired { context, fault, stage } => {
                if let Some(listed) = faults.get(fault) {
                    self.fired(fault, listed, (context, stage));
                }
            }
            Event::Wrote { path } => drop(self.made.written.insert(path)),
        }
    }

    fn local(&self, location: &str) -> String {
        let inside = location.strip_prefix(&self.folder).unwrap_or(location);
        inside.trim_start_matches("./").into()
    }
}
