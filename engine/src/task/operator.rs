//! Turns each kind of function into operations on streams whose record type is erased.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use foldhash::fast::FixedState;

use super::{
    Task, TaskError,
    stream::{Batch, Stream, batched, deferred, input, typed},
};
use crate::{
    Filter, Function, Map, MapBatch, MapPartition, Record, Reduce, Source,
    protocol::{Buckets, Part},
};

type Opened<'task> = Result<Stream<'task>, TaskError>;

/// A registered function.
#[derive(Clone, Copy)]
pub(crate) struct Operator {
    pub(super) role: Role,
    /// Decodes a cached partition of the function's output, as a stage's input or within one.
    pub(super) read_cache: for<'task> fn(&'task Task, &Part, bool) -> Opened<'task>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Source(for<'task> fn(&'task Task) -> Opened<'task>),
    Transform(for<'task> fn(&'task Task, Stream<'task>) -> Opened<'task>),
    Shuffle {
        /// Cuts a map partition into a bucket for each reducer that it has records for.
        write: fn(&Task, Stream) -> Result<Buckets, TaskError>,
        read: for<'task> fn(&'task Task, &[Part]) -> Opened<'task>,
    },
}

impl Operator {
    fn new<Out: Record>(role: Role) -> Self {
        Self {
            role,
            read_cache: |task, part, is_input| {
                let records = part.decode::<Out>()?.into_iter();
                Ok(if is_input { input(task, records) } else { batched(task, records) })
            },
        }
    }

    pub fn source<F: Source>() -> Self {
        Self::new::<F::Out>(Role::Source(|task| Ok(input(task, function::<F>(task)?.open(task)?))))
    }

    pub fn map<F: Map>() -> Self {
        Self::new::<F::Out>(Role::Transform(|task, stream| {
            let mut map = function::<F>(task)?.open(task)?;
            Ok(each_batch(stream, move |batch| Ok(batch.into_iter().map(&mut map).collect())))
        }))
    }

    pub fn filter<F: Filter>() -> Self {
        Self::new::<F::In>(Role::Transform(|task, stream| {
            let mut keep = function::<F>(task)?.open(task)?;
            Ok(each_batch(stream, move |mut batch| {
                batch.retain(&mut keep);
                Ok(batch)
            }))
        }))
    }

    pub fn map_batch<F: MapBatch>() -> Self {
        Self::new::<F::Out>(Role::Transform(|task, stream| {
            Ok(each_batch(stream, function::<F>(task)?.open(task)?))
        }))
    }

    pub fn map_partition<F: MapPartition>() -> Self {
        Self::new::<F::Out>(Role::Transform(|task, stream| {
            Ok(deferred(move || Ok(batched(task, run_partition::<F>(task, stream)?.into_iter()))))
        }))
    }

    pub fn reduce<F: Reduce>() -> Self {
        Self::new::<(F::Key, F::Value)>(Role::Shuffle {
            write: write_buckets::<F>,
            read: read_buckets::<F>,
        })
    }
}

fn function<F: Function>(task: &Task) -> postcard::Result<F> {
    postcard::from_bytes(&task.step.params)
}

fn each_batch<'task, In: Record, Out: Record>(
    stream: Stream<'task>,
    mut map: impl FnMut(Vec<In>) -> Result<Vec<Out>, TaskError> + 'task,
) -> Stream<'task> {
    Box::new(stream.map(move |batch| Ok(Box::new(map(typed(batch?)?)?) as Box<dyn Batch>)))
}

fn run_partition<F: MapPartition>(task: &Task, stream: Stream) -> Result<Vec<F::Out>, TaskError> {
    let mut failure = None;
    let batches =
        stream.map_while(|batch| batch.and_then(typed).map_err(|error| failure = Some(error)).ok());
    let mut batches = batches.fuse();
    let output = function::<F>(task)?.run(task, batches.by_ref().flatten());
    if output.is_ok() {
        batches.by_ref().for_each(drop::<Vec<F::In>>);
    }
    drop(batches);
    failure.map_or(output, Err)
}

/// The hash is fixed, so that a partition that is computed again has the same bytes.
type Folded<F> = HashMap<<F as Reduce>::Key, <F as Reduce>::Value, FixedState>;

fn fold<F: Reduce>(reduce: &F, folded: &mut Folded<F>, pairs: Vec<(F::Key, F::Value)>) {
    for (key, value) in pairs {
        match folded.entry(key) {
            Entry::Occupied(mut entry) => reduce.reduce(entry.get_mut(), value),
            Entry::Vacant(entry) => _ = entry.insert(value),
        }
    }
}

fn write_buckets<F: Reduce>(task: &Task, stream: Stream) -> Result<Buckets, TaskError> {
    let (reduce, mut folded) = (function::<F>(task)?, Folded::<F>::default());
    for batch in stream {
        fold(&reduce, &mut folded, typed(batch?)?);
    }
    let mut buckets = BTreeMap::<u32, Vec<_>>::new();
    for (key, value) in folded {
        let reducer = F::partition(&key, task.partitions());
        assert!(
            reducer < task.partitions(),
            "a key was sent to partition {reducer}, past the last"
        );
        buckets.entry(reducer).or_default().push((key, value));
    }
    let encode = |(reducer, pairs): (u32, Vec<_>)| {
        let bytes = postcard::to_stdvec(&pairs)?.into();
        Ok((reducer, Part { records: pairs.len() as u64, bytes }))
    };
    buckets.into_iter().map(encode).collect()
}

fn read_buckets<'task, F: Reduce>(task: &'task Task, buckets: &[Part]) -> Opened<'task> {
    // Another seed than the writers', whose order would otherwise crowd this table.
    let (reduce, mut folded) =
        (function::<F>(task)?, Folded::<F>::with_hasher(FixedState::with_seed(1)));
    for bucket in buckets {
        fold(&reduce, &mut folded, bucket.decode()?);
    }
    let mut pairs = Vec::from_iter(folded);
    pairs.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    Ok(input(task, pairs.into_iter()))
}
