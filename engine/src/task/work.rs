//! The work orders that an executor hands to its runtime: run an attempt, decode a broadcast.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use super::{
    Task, TaskError,
    context::{Attempt, Interruption},
    operator::Role,
    stream::{BATCH_SIZE, Stream, deferred, drain},
};
use crate::{
    Activity, BroadcastId, Decoder, Registry, StepId,
    broadcast::{Format, LoadError, Shared, Slot},
    error::{contain_panic, injected_panic},
    fault::FaultKind,
    protocol::{Buckets, Delta, Done, Launch, MAX_MESSAGE, Part, Sink, StepKind},
};

/// A broadcast as one executor, or one task, has it.
#[derive(Clone)]
pub(crate) struct Replica {
    pub id: BroadcastId,
    pub format: Arc<Format>,
    pub slot: Arc<Slot>,
}

impl Replica {
    /// The value, and how long this call spent decoding it.
    pub fn load(&self, registry: &Registry) -> (Result<Shared, LoadError>, Duration) {
        let mut busy = Duration::ZERO;
        let value = self.slot.load(|| {
            let _decoding = Activity::Decoding.enter();
            let (began, mut decoder) = (Instant::now(), Decoder::new(&self.format, &self.slot));
            let decoded =
                contain_panic(|| registry.decoder(&self.format.value_type)?(&mut decoder));
            busy = began.elapsed().saturating_sub(decoder.waited);
            decoded
                .and_then(|value| value.map_err(|error| error.to_string()))
                .map_err(LoadError::Undecodable)
        });
        (value, busy)
    }
}

pub(crate) struct TaskWork {
    pub launch: Arc<Launch>,
    pub executor: u32,
    /// The stored partitions that the first step reads.
    pub input: Vec<Part>,
    pub broadcasts: Vec<Replica>,
}

pub(crate) struct Worked {
    pub verdict: Verdict,
    /// The cached partitions and the shuffle output that the attempt completed.
    pub stored: Vec<(StepId, Buckets)>,
    pub records_read: u64,
    pub decoded_bytes: u64,
}

pub(crate) enum Verdict {
    Done(Box<Done>),
    Failed(String),
    Needs(BroadcastId),
}

type Stored = RefCell<Vec<(StepId, Buckets)>>;

impl TaskWork {
    pub fn run(&self, registry: &Registry, cancelled: &AtomicBool) -> Worked {
        self.run_at_most(u64::MAX, registry, cancelled)
    }

    /// Cancels the attempt once it has read more than `most_records`.
    pub fn run_at_most(
        &self,
        most_records: u64,
        registry: &Registry,
        cancelled: &AtomicBool,
    ) -> Worked {
        let inline = self.launch.inline.iter().flat_map(|(_, _, blocks)| blocks);
        let attempt = Attempt {
            registry,
            partition: self.launch.partition,
            executor: self.executor,
            broadcasts: &self.broadcasts,
            cancelled,
            most_records,
            batch_size: Cell::new(BATCH_SIZE),
            expected: Cell::default(),
            read: Cell::default(),
            decoded_bytes: Cell::new(inline.map(|block| u64::from(block.plain_length)).sum()),
            missed: Cell::default(),
            deltas: RefCell::default(),
        };
        let (began, stored) = (Instant::now(), Stored::default());
        let result = contain_panic(|| self.evaluate(&attempt, &stored));
        let verdict = match (attempt.missed.get(), result) {
            (Some(id), _) | (_, Ok(Err(TaskError(Interruption::Needs(id))))) => Verdict::Needs(id),
            (_, Ok(Ok(done))) => Verdict::Done(Box::new(Done { busy: began.elapsed(), ..done })),
            (_, Ok(Err(TaskError(Interruption::Failed(reason)))) | Err(reason)) => {
                Verdict::Failed(reason)
            }
        };
        let (records_read, decoded_bytes) = (attempt.read.get(), attempt.decoded_bytes.get());
        Worked { verdict, stored: stored.into_inner(), records_read, decoded_bytes }
    }

    fn evaluate(&self, attempt: &Attempt, stored: &Stored) -> Result<Done, TaskError> {
        self.fail_if(FaultKind::TaskFailureBefore)?;
        let tasks: Vec<Task> =
            self.launch.steps.iter().map(|step| Task { attempt, step }).collect();
        let mut stream = self.open_input(&tasks[0])?;
        for task in &tasks[1..] {
            stream = open_step(task, stream, stored)?;
        }
        let mut done = self.sink(attempt, self.break_part_way(attempt, stream), stored)?;
        self.fail_if(FaultKind::TaskFailureAfter)?;

        for (accumulator, step, state) in attempt.deltas.take() {
            done.deltas.push(Delta { accumulator, step, state: state.encode()?.into() });
        }
        let deltas: usize = done.deltas.iter().map(|delta| delta.state.len()).sum();
        let stored = stored.borrow();
        let parts = stored.iter().flat_map(|(_, parts)| parts).map(|(_, part)| part.bytes.len());
        let largest = parts.fold(done.part.bytes.len() + deltas, usize::max);
        if largest > MAX_MESSAGE - (1 << 20) {
            let reason =
                format!("{largest} bytes are too many for one partition; use more partitions");
            return Err(TaskError::new(reason));
        }
        Ok(done)
    }

    fn open_input<'task>(&self, task: &'task Task) -> Result<Stream<'task>, TaskError> {
        let operator = task.attempt.registry.operator(&task.step.function)?;
        match (task.step.kind, operator.role, &self.input[..]) {
            (StepKind::Source, Role::Source(open), _) => open(task),
            (StepKind::Shuffle, Role::Shuffle { read, .. }, buckets) => read(task, buckets),
            (StepKind::Cache, _, [part]) => (operator.read_cache)(task, part, true),
            _ => Err(misregistered(task)),
        }
    }

    fn sink(&self, attempt: &Attempt, stream: Stream, stored: &Stored) -> Result<Done, TaskError> {
        let mut done = Done::default();
        match &self.launch.sink {
            Sink::Count => done.part.records = drain(stream, 0, false)?.0,
            &Sink::Collect { limit, stop_early } => {
                if stop_early {
                    attempt.batch_size.set(1);
                }
                done.part = drain(stream, limit, stop_early)?.1;
                done.stopped_early = stop_early && done.part.records == limit;
            }
            Sink::Shuffle(step) => {
                let task = Task { attempt, step };
                let Role::Shuffle { write, .. } = attempt.registry.operator(&step.function)?.role
                else {
                    return Err(misregistered(&task));
                };
                let buckets = write(&task, stream)?;
                done.reducers = buckets.iter().map(|&(reducer, _)| reducer).collect();
                stored.borrow_mut().push((step.id, buckets));
            }
        }
        Ok(done)
    }

    fn fail_if(&self, kind: FaultKind) -> Result<(), TaskError> {
        self.launch.fault(kind).map_or(Ok(()), |_| Err(TaskError::new(format!("injected {kind}"))))
    }

    /// Under a fault that strikes part-way, ends `stream` badly once half the input is read.
    fn break_part_way<'task>(
        &'task self,
        attempt: &'task Attempt,
        mut stream: Stream<'task>,
    ) -> Stream<'task> {
        let panics = self.launch.fault(FaultKind::TaskPanic).is_some();
        if !panics && self.launch.fault(FaultKind::TaskFailure).is_none() {
            return stream;
        }
        let half = attempt.expected.get().div_ceil(2);
        attempt.batch_size.set(half.clamp(1, BATCH_SIZE as u64) as usize);
        deferred(move || {
            while stream.next().transpose()?.is_some() && attempt.read.get() < half {}
            if panics {
                injected_panic();
            }
            self.fail_if(FaultKind::TaskFailure).map(|()| stream)
        })
    }
}

fn open_step<'task>(
    task: &'task Task,
    stream: Stream<'task>,
    stored: &'task Stored,
) -> Result<Stream<'task>, TaskError> {
    let operator = task.attempt.registry.operator(&task.step.function)?;
    match (task.step.kind, operator.role) {
        (StepKind::Transform, Role::Transform(open)) => open(task, stream),
        (StepKind::Cache, _) => Ok(deferred(move || {
            let (_, part) = drain(stream, u64::MAX, false)?;
            let stream = (operator.read_cache)(task, &part, false);
            stored.borrow_mut().push((task.step.id, vec![(0, part)]));
            stream
        })),
        _ => Err(misregistered(task)),
    }
}

fn misregistered(task: &Task) -> TaskError {
    TaskError::new(format!("`{}` is registered as another kind of function", task.step.function))
}
