//! The driver program's view of a cluster.

use std::{any::Any, marker::PhantomData, sync::Arc, sync::atomic::AtomicBool, time::Duration};

use crate::{
    Accumulate, Accumulator, Activity, AnyAccumulator, Broadcast, BroadcastOptions, Census, Config,
    Coverage, Dataset, Encoder, Error, Payload, Registry, Source, Spread, Trace,
    driver::Resource,
    fault::FaultPlan,
    ids::AccumulatorId,
    net::{Launcher, NetRuntime},
    ownership::{Held, Owned},
    protocol::StepKind,
    registry::name_of,
    runtime::Runtime,
    sim::{Model, SimRuntime, Traffic},
};

/// What handles and datasets keep of their cluster.
#[derive(Clone)]
pub(crate) struct Context {
    pub runtime: Arc<dyn Runtime>,
    pub registry: Arc<Registry>,
}

/// A driver with its executors. Dropping it ends them.
pub struct Cluster {
    context: Context,
    executors: u32,
    pub(crate) net: Option<Arc<NetRuntime>>,
    sim: Option<Arc<SimRuntime>>,
}

impl Cluster {
    /// Starts executors that talk over TCP, and waits until all have joined.
    pub fn start(
        config: Config,
        registry: impl Into<Arc<Registry>>,
        launcher: Launcher,
    ) -> Result<Self, Error> {
        config.validate()?;
        let (registry, executors) = (registry.into(), config.executors);
        let net = NetRuntime::start(config, Arc::clone(&registry), launcher)?;
        Self {
            context: Context { runtime: net.clone(), registry },
            executors,
            net: Some(net),
            sim: None,
        }
        .assembled()
    }

    /// Runs the same driver and executors in virtual time, inside the calls of this one thread.
    pub fn simulate(
        config: Config,
        registry: impl Into<Arc<Registry>>,
        model: Model,
    ) -> Result<Self, Error> {
        config.validate()?;
        model.validate()?;
        let (registry, executors) = (registry.into(), config.executors);
        let sim = Arc::new(SimRuntime::new(config, Arc::clone(&registry), model));
        Self {
            context: Context { runtime: sim.clone(), registry },
            executors,
            net: None,
            sim: Some(sim),
        }
        .assembled()
    }

    fn assembled(self) -> Result<Self, Error> {
        self.runtime().wait(|driver| driver.is_complete()).map(|()| self)
    }

    fn runtime(&self) -> &Arc<dyn Runtime> {
        &self.context.runtime
    }

    /// Encodes `value` and returns. Its blocks leave as they are cut, and tasks wait for them.
    pub fn broadcast<P: Payload>(
        &self,
        value: &P,
        options: BroadcastOptions,
    ) -> Result<Broadcast<P::Shared>, Error> {
        let runtime = self.runtime();
        let value_type = name_of::<P::Shared>();
        self.context.registry.decoder(value_type)?;
        let format = options.format(value_type, value.size_hint(), self.executors)?;
        let id = runtime.with(|driver| driver.open_broadcast(format.clone(), &options));
        // If encoding fails or panics, the lease takes back what has left already.
        let held = Held(Some(Owned::lease(runtime, Resource::Broadcast(id))));

        let mut emit = |block: crate::broadcast::Block| {
            let _sending = Activity::Running.enter();
            runtime.charge_encoding(block.plain_length as usize);
            runtime.with(|driver| driver.add_block(id, block));
        };
        let encoding = Activity::Encoding.enter();
        let mut encoder = Encoder::new(&format, &mut emit);
        value.encode(&mut encoder)?;
        encoder.flush()?;
        drop(encoding);
        runtime.with(|driver| driver.seal(id));
        Ok(Broadcast { id, held, value: PhantomData })
    }

    /// Waits until every executor that has begun to fetch the value can read it, or has died.
    pub fn wait_for<T>(&self, broadcast: &Broadcast<T>) -> Result<Spread, Error> {
        let id = broadcast.held.lease_in(self.runtime()).map(|_| broadcast.id)?;
        self.runtime().wait(|driver| !driver.spread(id).is_ok_and(|spread| spread.pending > 0))?;
        self.spread(broadcast)
    }

    pub fn spread<T>(&self, broadcast: &Broadcast<T>) -> Result<Spread, Error> {
        broadcast.held.lease_in(self.runtime())?;
        self.runtime().with(|driver| driver.spread(broadcast.id))
    }

    /// Frees the executors' copies. A later read fetches the value again.
    pub fn unpersist<T>(&self, broadcast: &Broadcast<T>) -> Result<(), Error> {
        broadcast.held.lease_in(self.runtime())?;
        self.runtime().with(|driver| driver.unpersist(broadcast.id));
        Ok(())
    }

    /// Frees the value everywhere. A later read fails its job with [`Error::BroadcastDestroyed`].
    pub fn destroy<T>(&self, broadcast: &Broadcast<T>) -> Result<(), Error> {
        broadcast.held.lease_in(self.runtime()).map(|lease| lease.end())
    }

    /// A new accumulator of the same kind and parameters as `kind`, at zero.
    pub fn accumulator<A: Accumulate>(&self, name: &str, kind: A) -> Result<Accumulator<A>, Error> {
        let state = kind.zero();
        let zero = postcard::to_stdvec(&state).map_err(Error::codec)?.into();
        let id = self.runtime().with(|driver| {
            let id = AccumulatorId(driver.fresh_id());
            driver.ledger.open_account(id, name.into(), Box::new(state));
            id
        });
        let held = Held(Some(Owned::lease(self.runtime(), Resource::Accumulator(id))));
        Ok(Accumulator::new(AnyAccumulator {
            id,
            zero,
            kind: AnyAccumulator::kind_of::<A>(),
            held,
        }))
    }

    fn id_of<A>(&self, accumulator: &Accumulator<A>) -> Result<AccumulatorId, Error> {
        accumulator.any.held.lease_in(self.runtime()).map(|_| accumulator.any.id)
    }

    /// The value of the partitions committed so far.
    pub fn value<A: Accumulate>(&self, accumulator: &Accumulator<A>) -> Result<A::Value, Error> {
        let id = self.id_of(accumulator)?;
        let (state, name) =
            self.runtime().with(|driver| (driver.ledger.read(id), driver.ledger.name(id)));
        let state = (state? as Box<dyn Any>).downcast::<A>().map_err(|_| Error::ForeignHandle)?;
        state.value().map_err(|reason| Error::Unreadable { accumulator: name, reason: reason.0 })
    }

    /// Which partitions of each living step are committed: after a failed job, what the value covers.
    pub fn coverage<A>(&self, accumulator: &Accumulator<A>) -> Result<Vec<Coverage>, Error> {
        let id = self.id_of(accumulator)?;
        Ok(self.runtime().with(|driver| driver.ledger.coverage(id)))
    }

    /// Zeroes the value. Partitions that were committed before still add nothing again.
    pub fn reset<A>(&self, accumulator: &Accumulator<A>) -> Result<(), Error> {
        let id = self.id_of(accumulator)?;
        self.runtime().with(|driver| driver.reset(id))
    }

    /// The first step of a lineage.
    pub fn source<F: Source>(&self, function: F, partitions: u32) -> Dataset<F::Out> {
        Dataset::empty(&self.context).then(StepKind::Source, &function, Some(partitions))
    }

    /// Runs `function` once on each executor that is alive throughout, and collects its records.
    pub fn on_each_executor<F: Source>(&self, function: F) -> Result<Vec<F::Out>, Error> {
        Ok(self.source(function, self.executors).start_on_each_executor()?.wait()?.records)
    }

    /// The time since the cluster began to start. In a simulation it is virtual.
    pub fn now(&self) -> Duration {
        self.runtime().now()
    }

    /// Lets the cluster work until [`now`](Self::now) reaches `time`.
    pub fn sleep_until(&self, time: Duration) {
        self.runtime().run_until(Some(time), &mut |_| false);
    }

    /// Like [`sleep_until`](Self::sleep_until), but fails once the deadline has passed.
    pub fn wait_until(&self, time: Duration) -> Result<(), Error> {
        let deadline = self.runtime().with(|driver| driver.deadline).unwrap_or(Duration::MAX);
        self.sleep_until(time.min(deadline));
        (time..=deadline).contains(&self.now()).then_some(()).ok_or(Error::TimedOut)
    }

    /// Once `flag` is set, a simulation stands still, and every call that waits for it fails with
    /// [`Error::TimedOut`]. Its deadline cannot do that, as its time is virtual.
    pub fn abandon_simulation_when(&self, flag: &'static AtomicBool) {
        self.sim.iter().for_each(|sim| sim.abandon_when(flag));
    }

    /// Makes every call that is still waiting at `deadline` fail with [`Error::TimedOut`].
    pub fn set_deadline(&self, deadline: Option<Duration>) {
        self.runtime().with(|driver| driver.deadline = deadline);
    }

    /// Injects `plan` from now on. The next job and the next broadcast are number 0 in it.
    pub fn arm(&self, plan: FaultPlan) {
        self.arm_from(plan, 0, 0);
    }

    /// Like [`arm`](Self::arm), for a program that resumes at these numbers.
    pub fn arm_from(&self, plan: FaultPlan, job: u32, broadcast: u32) {
        self.runtime().with(|driver| driver.arm(plan, job, broadcast));
    }

    /// What happened since the last call, if [`Config::trace`] is on.
    pub fn take_trace(&self) -> Trace {
        self.runtime().with(|driver| std::mem::take(&mut driver.trace))
    }

    /// Waits until injected faults are over and lost executors are replaced, then asks every
    /// process what it holds.
    pub fn census(&self) -> Result<Census, Error> {
        let runtime = self.runtime();
        loop {
            self.wait_until(runtime.with(|driver| driver.calm_at()))?;
            runtime.wait(|driver| driver.is_complete())?;
            runtime.with(|driver| driver.begin_census());
            runtime.wait(|driver| driver.has_census())?;
            let census = runtime.with(|driver| driver.take_census());
            if census.executors.len() == self.executors as usize {
                return Ok(census);
            }
        }
    }

    /// The number and process id of each executor that is a process.
    pub fn processes(&self) -> Vec<(u32, u32)> {
        self.net.as_ref().map_or(Vec::new(), |net| net.processes())
    }

    /// In a simulation, every message so far.
    pub fn traffic(&self) -> Option<Traffic> {
        self.sim.as_ref().map(|sim| sim.traffic())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.runtime().with(|driver| driver.fail(Error::Stopped));
        self.runtime().stop();
    }
}
