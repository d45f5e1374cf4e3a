//! What would fit on Spark, with no more memory, when the broadcast does not.

use castally_scenario::Runtime;
use serde::Serialize;

use super::{
    limits::{Limit, Usage},
    planner::Planner,
};
use crate::plan::case::Case;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Alternative {
    /// The most cores whose Python workers fit outside the heap, or else one.
    FewerCores { cores: u32, off_heap: f64, fits: bool },
    /// One hashed relation in the heap, which all of an executor's tasks share.
    SqlJoin { relation: f64, fits: bool },
    /// Parts that are broadcast and destroyed one after the other.
    Shards { count: u64, bytes: u64 },
    /// No broadcast. Each executor of the smallest cluster reads this much of the table.
    ShuffleJoin { executors: u32, bytes: u64 },
}

impl Planner<'_> {
    pub(super) fn alternatives(&self, case: Case) -> Vec<Alternative> {
        let (model, first) = (self.model, self.reached(case)[0]);
        let Some(spark) = model.deployment.filter(|_| first.usage.is_broken()) else {
            return Vec::new();
        };
        let (needs, mut all) = (model.needs(case), Vec::new());

        let is_of_workers =
            |it: &Usage| matches!(it.limit, Limit::ExecutorOverhead | Limit::PythonMemory);
        let usage = self.limits.usage(model, case).into_iter().filter(is_of_workers);
        let excess = usage.map(|it| it.needed - it.allowed).fold(0.0, f64::max);
        let workers = spark.python_workers();
        if excess > 0.0 && workers > 1 {
            let too_many = (excess / needs.python_worker).ceil() as u32;
            let fewer = too_many.min(workers - 1);
            all.push(Alternative::FewerCores {
                cores: (workers - fewer) * spark.cores_per_task,
                off_heap: needs.executor_off_heap - f64::from(fewer) * needs.python_worker,
                fits: fewer == too_many,
            });
        }

        let heap = spark.driver_heap.min(spark.executor_heap);
        let relation = model.relation(case.bytes, spark, heap);
        if let Some(relation) = relation.filter(|_| spark.runtime != Runtime::Sql) {
            // The collected rows and the blocks are each about as large as today's blocks.
            let wire = model.wire(case);
            let fits = relation < spark.max_table_size && relation + 2.0 * wire < heap;
            all.push(Alternative::SqlJoin { relation, fits });
        }
        if first.at_bytes > 0 {
            let count = case.bytes.div_ceil(first.at_bytes);
            all.push(Alternative::Shards { count, bytes: case.bytes / count });
        }
        if relation.is_some() {
            let executors = self.target.executors[0];
            let bytes = case.bytes / u64::from(executors);
            all.push(Alternative::ShuffleJoin { executors, bytes });
        }
        all
    }
}
