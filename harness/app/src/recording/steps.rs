//! The lineage, the jobs and the stages.

use castally_trace::{Job, Purpose, QueryFunction, Stage, Step, StepId};

use super::{Id, Reader, StageFacts};
use crate::events;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum StepKey {
    Rdd(Id),
    Python(String),
    /// One copy of a user's function, in the step that runs it.
    Function {
        host: StepId,
        function: u32,
        copy: u32,
    },
    /// What a stage does with its RDD's records, by the stage's key.
    End(String),
    /// The rows that the optimizer worked on, by the trace's id of that job.
    Local(u32),
}

impl Reader {
    pub(super) fn step_mut(&mut self, id: StepId) -> &mut Step {
        self.made.trace.lineage.steps.entry(id).or_default()
    }

    pub(super) fn rdd_step(&mut self, rdd: Id) -> StepId {
        self.steps.of(StepKey::Rdd(rdd))
    }

    /// The operation and the line of a call. Spark's own `site` serves only for an RDD that JVM
    /// code made earlier.
    fn origin(&self, site: &str, is_current: bool) -> (String, Option<String>) {
        match (&self.call, site.rsplit_once(" at ")) {
            (Some(call), _) if call.is_python || is_current => {
                (call.operation.clone(), Some(call.location.clone()))
            }
            (_, Some((operation, location))) => (operation.into(), Some(location.into())),
            _ => ("a job".into(), None),
        }
    }

    pub(super) fn job(&mut self, job: events::Job) {
        let id = self.jobs.of((job.context, job.id));
        let (operation, location) = self.origin(&job.site, true);
        let purpose = if job.samples { Purpose::Sampling } else { Purpose::of(&operation) };
        let batch = self.batches.of(job.batch);
        self.add_job(id, &operation, location, purpose, batch);
    }

    pub(super) fn add_job(
        &mut self,
        id: u32,
        operation: &str,
        location: Option<String>,
        purpose: Purpose,
        batch: u32,
    ) {
        let name = location.as_ref().map_or(operation.into(), |it| format!("{operation} at {it}"));
        self.made.trace.jobs.insert(id, Job { name, purpose, batch });
        self.made.job_locations.extend(location.map(|location| (id, location)));
    }

    pub(super) fn rdd(&mut self, rdd: events::Rdd) {
        let key = (rdd.context, rdd.id);
        let id = self.rdd_step(key);
        let mut steps = |rdds: &[u32]| -> Vec<StepId> {
            rdds.iter().map(|&parent| self.rdd_step((rdd.context, parent))).collect()
        };
        let (mut parents, shuffled_parents) = (steps(&rdd.parents), steps(&rdd.shuffled_parents));
        if let Some(&last) = self.python_rdds.get(&key) {
            let first = self.first_fused.get(&last).copied().unwrap_or(last);
            self.step_mut(first).parents = std::mem::replace(&mut parents, vec![last]);
            // Each is evaluated for the partitions of the RDD that runs it.
            let mut fused = Some(last);
            while let Some(step) = fused {
                self.step_mut(step).partitions = Some(rdd.partitions);
                fused = self.step_mut(step).parents.first().copied().filter(|_| step != first);
            }
        }
        let is_sql =
            rdd.operation.starts_with(char::is_uppercase) && !rdd.operation.ends_with("RDD");
        let is_python = self.call.as_ref().is_some_and(|call| call.is_python);
        let (called, location) = self.origin(&rdd.site, is_sql);
        let (operation, location) = match (is_sql, is_python) {
            // The rest of such a name is a table's, or a number that tells nothing.
            (true, _) => (rdd.operation.split(' ').next().unwrap_or_default().into(), location),
            (false, true) => (rdd.operation, None),
            (false, false) => (called, location),
        };
        if is_sql {
            self.sql_rdds.insert(id);
        }
        self.made.local_checkpoints.extend(rdd.is_local_checkpoint.then_some(id));
        let partitions = Some(rdd.partitions);
        *self.step_mut(id) =
            Step { operation, location, parents, shuffled_parents, partitions, is_cached: false };
    }

    pub(super) fn python_step(
        &mut self,
        id: String,
        operation: String,
        location: Option<String>,
        parent: Option<String>,
    ) {
        let id = self.steps.of(StepKey::Python(id));
        let parent = parent.map(|parent| self.steps.of(StepKey::Python(parent)));
        if let Some(parent) = parent {
            self.first_fused.insert(id, self.first_fused.get(&parent).copied().unwrap_or(parent));
        }
        let location = location.map(|it| self.local(&it));
        *self.step_mut(id) =
            Step { operation, location, parents: Vec::from_iter(parent), ..Step::default() };
    }

    pub(super) fn stage(&mut self, stage: events::Stage) {
        let context = stage.context;
        let (id, job) = (self.stages.of((context, stage.id)), self.jobs.of((context, stage.job)));
        let (rdd, last_step) =
            (self.rdd_step((context, stage.rdd)), self.steps.of(StepKey::End(stage.key.clone())));
        let action = self.made.trace.job_name(job);
        let (operation, location) = match stage.shuffle {
            Some(_) => ("shuffle", None),
            None => (
                action.split(" at ").next().unwrap_or_default(),
                self.made.job_locations.get(&job).cloned(),
            ),
        };
        *self.step_mut(last_step) =
            Step { operation: operation.into(), location, parents: vec![rdd], ..Step::default() };
        let caches = Vec::from_iter(stage.caches.iter().map(|&rdd| self.rdd_step((context, rdd))));
        caches.iter().for_each(|&cache| self.step_mut(cache).is_cached = true);
        let shuffle = stage.shuffle.map(|shuffle| self.shuffles.of((context, shuffle)));
        let reads =
            stage.reads.iter().map(|&shuffle| self.shuffles.of((context, shuffle))).collect();
        self.made.trace.stages.insert(id, Stage { last_step, shuffle, caches });
        let facts =
            StageFacts { key: stage.key, context, job, reads, is_barrier: stage.is_barrier };
        self.made.stages.insert(id, facts);
    }

    pub(super) fn closure(
        &mut self,
        context: u32,
        rdd: Option<u32>,
        stage: Option<u32>,
        bytes: u64,
    ) {
        let step = rdd.map(|rdd| self.rdd_step((context, rdd))).or_else(|| {
            let stage = self.stages.of((context, stage?));
            Some(self.made.trace.stages.get(&stage)?.last_step)
        });
        self.made.trace.closures.extend(step.map(|step| (step, bytes)));
    }

    /// The step of one copy of a function in an RDD of a query.
    pub(super) fn function_step(&mut self, rdd: Id, function: u32, copy: u32) -> StepId {
        let host = self.rdd_step(rdd);
        let listed = self.operators.get(&rdd).into_iter().flatten();
        let listed = listed.into_iter().find(|it| it.function == Some(function));
        // Generated code may hold one call several times, for different rows.
        let identity = listed.map(|it| match it.is_copied || copy == 0 {
            true => it.identity.clone(),
            false => format!("{} part {copy}", it.identity),
        });
        let filters = listed.map(|it| it.filters.clone()).unwrap_or_default();
        self.add_function(function, copy, QueryFunction { identity, host, filters })
    }

    pub(super) fn add_function(
        &mut self,
        function: u32,
        copy: u32,
        facts: QueryFunction,
    ) -> StepId {
        let host = facts.host;
        let id = self.steps.of(StepKey::Function { host, function, copy });
        if self.made.trace.query_functions.insert(id, facts).is_none() {
            let Step { location, parents, .. } = self.step_mut(host);
            let (location, parents) = (location.clone(), std::mem::replace(parents, vec![id]));
            *self.step_mut(id) =
                Step { operation: "UDF".into(), location, parents, ..Step::default() };
        }
        id
    }

    /// An RDD of a query has added by itself: it is a typed operator, or runs code of another kind.
    pub(super) fn note_adding_rdd(&mut self, rdd: Id) {
        let host = self.rdd_step(rdd);
        if self.sql_rdds.contains(&host) {
            let all = self.operators.get(&rdd).map_or(&[][..], Vec::as_slice);
            let typed = all.iter().find(|it| it.function.is_none());
            // Without generated code, an operator's UDFs cannot be told apart.
            let own = typed.or(all.first().filter(|it| all.len() == 1 && !it.is_copied));
            let (identity, filters) =
                own.map(|it| (it.identity.clone(), it.filters.clone())).unzip();
            let facts = QueryFunction { identity, host, filters: filters.unwrap_or_default() };
            self.made.trace.query_functions.insert(host, facts);
        }
    }
}
