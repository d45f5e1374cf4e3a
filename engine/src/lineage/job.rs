//! An action that is under way.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use super::{Record, dataset::OwnedStep};
use crate::{
    Error, driver::Resource, ids::JobId, lease::Lease, ownership::Owned, runtime::Runtime,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Count,
    Collect,
    Take(u64),
}

/// A running action. Dropping it cancels the action; what was committed stays.
pub struct Job<T> {
    id: JobId,
    /// Before the steps, so that the job ends before they are freed.
    lease: Lease<Owned>,
    _steps: Vec<Arc<OwnedStep>>,
    action: Option<Action>,
    records: PhantomData<fn() -> T>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished<T> {
    pub count: u64,
    /// In partition order. Empty for [`Action::Count`].
    pub records: Vec<T>,
    /// When the driver committed the last partition, by [`Cluster::now`](crate::Cluster::now).
    pub at: Duration,
}

impl<T: Record> Job<T> {
    /// With no action, collects from one task on each executor.
    pub(super) fn submit(
        runtime: &Arc<dyn Runtime>,
        steps: Vec<Arc<OwnedStep>>,
        action: Option<Action>,
    ) -> Self {
        let lineage = steps.iter().map(|owned| Arc::clone(&owned.step)).collect();
        let id = runtime.with(|driver| driver.submit(lineage, action));
        let lease = Owned::lease(runtime, Resource::Job(id));
        Self { id, lease, _steps: steps, action, records: PhantomData }
    }

    pub fn is_finished(&self) -> bool {
        self.lease.resource().runtime.with(|driver| driver.has_ended(self.id))
    }

    pub fn wait(self) -> Result<Finished<T>, Error> {
        let runtime = &self.lease.resource().runtime;
        runtime.wait(|driver| driver.has_ended(self.id))?;
        let (parts, at) = runtime.with(|driver| driver.take_result(self.id))?;
        let mut finished = Finished { count: 0, records: Vec::new(), at };
        for part in parts {
            finished.count += part.records;
            for batch in part.batches() {
                finished.records.extend(batch.map_err(Error::codec)? as Vec<T>);
            }
        }
        if let Some(Action::Take(limit)) = self.action {
            finished.count = finished.count.min(limit);
            finished.records.truncate(finished.count as usize);
        }
        Ok(finished)
    }
}
