//! A lazy lineage of steps, and the actions that run it.

use std::{marker::PhantomData, sync::Arc};

use super::{Action, Filter, Function, Job, Map, MapBatch, MapPartition, Record, Reduce};
use crate::{
    Error, StepId,
    cluster::Context,
    driver::Resource,
    lease::Lease,
    ownership::{Owned, capture},
    protocol::{Step, StepKind},
    registry::name_of,
};

/// Records that are computed when an action asks for them.
///
/// Each method that builds on a dataset makes a new step, and exactly-once counting is per
/// step. Cached partitions, shuffle outputs and commit records go with the last dataset or job
/// that includes their step. A mistake in building is reported by the first action.
pub struct Dataset<T> {
    context: Context,
    steps: Result<Vec<Arc<OwnedStep>>, Error>,
    records: PhantomData<fn() -> T>,
}

pub(super) struct OwnedStep {
    pub step: Arc<Step>,
    /// The step's own lease comes first, so that it closes before its accumulators do.
    _leases: Vec<Lease<Owned>>,
}

impl<T> Clone for Dataset<T> {
    fn clone(&self) -> Self {
        Self { context: self.context.clone(), steps: self.steps.clone(), records: PhantomData }
    }
}

impl Dataset<()> {
    pub(crate) fn empty(context: &Context) -> Self {
        Self { context: context.clone(), steps: Ok(Vec::new()), records: PhantomData }
    }
}

impl<T: Record> Dataset<T> {
    pub fn map<F: Map<In = T>>(&self, function: F) -> Dataset<F::Out> {
        self.then(StepKind::Transform, &function, None)
    }

    pub fn filter<F: Filter<In = T>>(&self, function: F) -> Self {
        self.then(StepKind::Transform, &function, None)
    }

    pub fn map_batches<F: MapBatch<In = T>>(&self, function: F) -> Dataset<F::Out> {
        self.then(StepKind::Transform, &function, None)
    }

    pub fn map_partitions<F: MapPartition<In = T>>(&self, function: F) -> Dataset<F::Out> {
        self.then(StepKind::Transform, &function, None)
    }

    /// Keeps each partition on the executor that computes it.
    pub fn cache(&self) -> Self {
        self.then(StepKind::Cache, &(), None)
    }

    /// The last step, as traces and coverage name it.
    pub fn step(&self) -> Result<StepId, Error> {
        let steps = self.steps.as_ref().map_err(Error::clone)?;
        Ok(steps[steps.len() - 1].step.id)
    }

    pub fn count(&self) -> Result<u64, Error> {
        Ok(self.start(Action::Count)?.wait()?.count)
    }

    pub fn collect(&self) -> Result<Vec<T>, Error> {
        Ok(self.start(Action::Collect)?.wait()?.records)
    }

    /// The first `limit` records. Accumulators count the fewest whole partitions that hold them.
    pub fn take(&self, limit: u64) -> Result<Vec<T>, Error> {
        Ok(self.start(Action::Take(limit))?.wait()?.records)
    }

    /// Runs `function` on every record, as a new step each time.
    pub fn foreach<F: Map<In = T, Out = ()>>(&self, function: F) -> Result<(), Error> {
        self.map(function).count().map(drop)
    }

    /// Begins an action without waiting for it.
    pub fn start(&self, action: Action) -> Result<Job<T>, Error> {
        Ok(Job::submit(&self.context.runtime, self.steps.clone()?, Some(action)))
    }

    pub(crate) fn start_on_each_executor(&self) -> Result<Job<T>, Error> {
        Ok(Job::submit(&self.context.runtime, self.steps.clone()?, None))
    }

    pub(crate) fn then<F: Function, U>(
        &self,
        kind: StepKind,
        function: &F,
        partitions: Option<u32>,
    ) -> Dataset<U> {
        let steps = self.steps.clone().and_then(|mut steps| {
            let parent = steps.last().map(|parent| &*parent.step);
            let name = match parent {
                Some(parent) if kind == StepKind::Cache => &parent.function,
                _ => name_of::<F>(),
            };
            let partitions = partitions.or(parent.map(|parent| parent.partitions));
            let step = self.open_step(kind, name, function, partitions.unwrap_or(0), parent)?;
            steps.push(Arc::new(step));
            Ok(steps)
        });
        Dataset { context: self.context.clone(), steps, records: PhantomData }
    }

    fn open_step(
        &self,
        kind: StepKind,
        name: &str,
        params: &impl Function,
        partitions: u32,
        parent: Option<&Step>,
    ) -> Result<OwnedStep, Error> {
        let Context { runtime, registry } = &self.context;
        registry.operator(name)?;
        if partitions == 0 {
            return Err(Error::Setting("a dataset needs at least one partition".into()));
        }
        let (params, mut leases) = capture(params, runtime)?;
        leases.sort_by_key(|lease| lease.resource().resource);
        leases.dedup_by_key(|lease| lease.resource().resource);
        let (mut accumulators, mut broadcasts) = (Vec::new(), Vec::new());
        for lease in &leases {
            match lease.resource().resource {
                Resource::Accumulator(id) => accumulators.push(id),
                Resource::Broadcast(id) => broadcasts.push(id),
                Resource::Step(_) | Resource::Job(_) => {}
            }
        }
        let step = runtime.with(|driver| {
            let (id, function) = (StepId(driver.fresh_id()), name.to_owned());
            let step = Step { id, kind, function, params, partitions, accumulators, broadcasts };
            driver.open_step(&step, parent.map_or(0, |parent| parent.partitions));
            step
        });
        leases.insert(0, Owned::lease(runtime, Resource::Step(step.id)));
        Ok(OwnedStep { step: Arc::new(step), _leases: leases })
    }
}

impl<K: Record, V: Record> Dataset<(K, V)> {
    pub fn reduce_by_key<F: Reduce<Key = K, Value = V>>(
        &self,
        function: F,
        partitions: u32,
    ) -> Self {
        self.then(StepKind::Shuffle, &function, Some(partitions))
    }
}
