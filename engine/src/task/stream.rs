//! Records on their way through the fused steps of a stage.
//!
//! They move in batches, so that steps of any type chain at run time and each still runs a
//! loop that the compiler sees whole.

use std::any::Any;

use super::{Task, TaskError};
use crate::{Record, protocol::Part};

pub(super) const BATCH_SIZE: usize = 1024;

/// A `Vec` of records.
pub(super) trait Batch: Any {
    fn length(&self) -> usize;
    /// Appends the first `limit` records to the bytes of a [`Part`].
    fn encode(&self, limit: usize, bytes: &mut Vec<u8>) -> postcard::Result<()>;
}

impl<T: Record> Batch for Vec<T> {
    fn length(&self) -> usize {
        self.len()
    }

    fn encode(&self, limit: usize, bytes: &mut Vec<u8>) -> postcard::Result<()> {
        postcard::to_io(&self[..limit], bytes).map(drop)
    }
}

pub(super) type Stream<'task> = Box<dyn Iterator<Item = Result<Box<dyn Batch>, TaskError>> + 'task>;

pub(super) fn typed<T: Record>(batch: Box<dyn Batch>) -> Result<Vec<T>, TaskError> {
    let batch = (batch as Box<dyn Any>).downcast();
    batch.map(|records| *records).map_err(|_| TaskError::new("a step got records of another type"))
}

pub(super) fn batched<'task, T: Record>(
    task: &'task Task,
    mut records: impl Iterator<Item = T> + 'task,
) -> Stream<'task> {
    Box::new(std::iter::from_fn(move || {
        if task.is_cancelled() {
            return Some(Err(TaskError::new("cancelled")));
        }
        let batch: Vec<T> = records.by_ref().take(task.attempt.batch_size.get()).collect();
        (!batch.is_empty()).then(|| Ok(Box::new(batch) as Box<dyn Batch>))
    }))
}

/// The stream that a stage begins with, which keeps count for faults that strike part-way.
pub(super) fn input<'task, T: Record>(
    task: &'task Task,
    records: impl Iterator<Item = T> + 'task,
) -> Stream<'task> {
    let attempt = task.attempt;
    attempt.expected.set(records.size_hint().0 as u64);
    Box::new(batched(task, records).inspect(|batch| {
        attempt
            .read
            .set(attempt.read.get() + batch.as_ref().map_or(0, |batch| batch.length() as u64));
    }))
}

/// Evaluates `make` when its first batch is asked for, after every step has been opened.
pub(super) fn deferred<'task>(
    make: impl FnOnce() -> Result<Stream<'task>, TaskError> + 'task,
) -> Stream<'task> {
    Box::new(
        std::iter::once_with(make)
            .flat_map(|made| made.unwrap_or_else(|error| Box::new([Err(error)].into_iter()))),
    )
}

/// Counts the records of `stream`, and encodes the first `limit`.
pub(super) fn drain(
    stream: Stream,
    limit: u64,
    stop_early: bool,
) -> Result<(u64, Part), TaskError> {
    let (mut count, mut bytes) = (0, Vec::new());
    for batch in stream {
        let batch = batch?;
        let kept = limit.saturating_sub(count).min(batch.length() as u64);
        if kept > 0 {
            batch.encode(kept as usize, &mut bytes)?;
        }
        count += batch.length() as u64;
        if stop_early && count >= limit {
            break;
        }
    }
    Ok((count, Part { records: count.min(limit), bytes: bytes.into() }))
}

impl Part {
    pub(crate) fn batches<T: Record>(&self) -> impl Iterator<Item = postcard::Result<Vec<T>>> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || {
            let unread = Some(std::mem::take(&mut rest)).filter(|unread| !unread.is_empty())?;
            Some(postcard::take_from_bytes(unread).map(|(batch, after)| {
                rest = after;
                batch
            }))
        })
    }

    pub(super) fn decode<T: Record>(&self) -> postcard::Result<Vec<T>> {
        let mut records = Vec::with_capacity(self.records as usize);
        self.batches().try_for_each(|batch| batch.map(|batch: Vec<T>| records.extend(batch)))?;
        Ok(records)
    }
}
