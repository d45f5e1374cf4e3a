//! Turns a stage's RDDs into the steps of a trace.

use std::rc::Rc;

use castally_trace::{
    Job, Lineage, Purpose, Step, StepId,
    judge::logged::{LoggedStage, LoggedStep, Query, Reach, Wiring},
};
use foldhash::{HashMap, HashSet};

use crate::{
    event::{RddInfo, StageInfo},
    operations,
    sql::Functions,
};

/// The RDD through which a Dataset's rows leave Spark SQL.
const SQL_EXIT: &str = "SQLExecutionRDD";

/// `functions` are those of the SQL query that the stage belongs to.
pub(crate) fn stage(info: &StageInfo, job_id: u32, functions: Option<&Functions>) -> LoggedStage {
    let graph = Graph::new(&info.rdds);
    let last = info.rdds.iter().find(|rdd| !graph.children.contains_key(&rdd.id));
    let last_operation = last.map_or("", RddInfo::operation);
    let mut steps = Vec::from_iter(info.rdds.iter().map(|rdd| graph.step(rdd)));
    let is_operator =
        |rdd: &RddInfo| rdd.name != SQL_EXIT && operations::is_operator(rdd.operation());
    if info.rdds.iter().any(is_operator) {
        let parts = QueryParts::new(info, &steps, functions);
        for (step, rdd) in steps.iter_mut().zip(&info.rdds).filter(|(_, rdd)| is_operator(rdd)) {
            let (query, reach) = parts.of(rdd.id);
            step.has_code = !step.step.parents.is_empty() || step.reads_bytes;
            step.has_code &= !operations::only_moves_rows(rdd.operation())
                && query.functions.as_ref().is_none_or(|functions| !functions.is_empty());
            (step.query, step.reach) = (Some(query), reach);
        }
    }

    let method = info.method();
    let (action_has_code, action_reach) = match functions {
        Some(functions) if last.is_some_and(is_operator) => (false, functions.reach),
        // Such a stage is named after Spark's own call to `runJob`.
        _ if last_operation.starts_with("saveAs") => (false, Reach::Whole),
        _ if info.name.starts_with("runJob at SparkHadoopWriter") => (false, Reach::Whole),
        _ => operations::action(method),
    };
    let name = match functions {
        // A stage that Spark SQL starts from a thread of its own is named after that thread.
        Some(functions) if info.name.starts_with('$') => functions.description.clone(),
        _ => info.name.clone(),
    };
    // An exchange's stage that gives a result is looking for the bounds of a sort.
    let samples =
        last_operation == "Exchange" && last.is_some_and(|rdd| graph.follows(rdd, "Exchange"));
    let purpose = if samples { Purpose::Sampling } else { Purpose::of(method) };
    LoggedStage {
        id: info.id,
        attempt: info.attempt,
        job_id,
        job: Job { name: name.clone(), purpose, batch: 0 },
        name,
        tasks: info.tasks,
        last_step: last.map_or(0, |rdd| rdd.id),
        steps,
        parents: info.parents.clone(),
        action_has_code,
        action_reach,
    }
}

struct Graph<'a> {
    rdds: HashMap<u32, &'a RddInfo<'a>>,
    /// How many of the stage's RDDs have each as a parent.
    children: HashMap<u32, u32>,
}

impl<'a> Graph<'a> {
    fn new(rdds: &'a [RddInfo<'a>]) -> Self {
        let mut children = HashMap::default();
        for rdd in rdds {
            let mut parents = rdd.parents.clone();
            parents.dedup();
            parents.into_iter().for_each(|parent| *children.entry(parent).or_default() += 1);
        }
        Self { rdds: rdds.iter().map(|rdd| (rdd.id, rdd)).collect(), children }
    }

    fn follows(&self, rdd: &RddInfo, operation: &str) -> bool {
        let mut parents = rdd.parents.iter().filter_map(|id| self.rdds.get(id));
        parents.any(|parent| parent.operation() == operation)
    }

    fn step(&self, rdd: &RddInfo) -> LoggedStep {
        let operation = rdd.operation();
        // The log lists a parent behind a shuffle too. It is not in the stage, unless some other
        // RDD of the stage also has it as a parent.
        let is_shuffled = rdd.name.starts_with("Shuffled");
        let (parents, shuffled_parents): (Vec<_>, Vec<_>) =
            rdd.parents.iter().partition(|id| !is_shuffled && self.rdds.contains_key(id));
        let is_checkpointed =
            parents.iter().any(|id| self.rdds[id].name.ends_with("CheckpointRDD"));
        let (has_code, reach) = match &*rdd.name {
            SQL_EXIT => (false, Reach::Whole),
            name if is_checkpointed || name.ends_with("CheckpointRDD") => (false, Reach::Whole),
            "" | "ParallelCollectionRDD" if rdd.parents.is_empty() => (false, Reach::Whole),
            _ => operations::transformation(operation),
        };
        let is_in_memory = rdd.name == "ParallelCollectionRDD" || operation == "parallelize";
        LoggedStep {
            id: rdd.id,
            wiring: self.wiring(rdd, &parents),
            has_code,
            reach,
            reads_bytes: rdd.parents.is_empty() && !is_in_memory,
            query: None,
            step: Step {
                operation: operation.into(),
                location: rdd.location().map(String::from),
                parents,
                shuffled_parents,
                partitions: Some(rdd.partitions),
                is_cached: rdd.storage.stores(),
            },
        }
    }

    fn wiring(&self, rdd: &RddInfo, parents: &[StepId]) -> Wiring {
        let operation = rdd.operation();
        // Naming an RDD hides its class.
        let is = |class: &str, method: &str| {
            rdd.name.contains(class) || (!rdd.name.ends_with("RDD") && operation.contains(method))
        };
        let may_shuffle = is("CoGroupedRDD", "By") || is("SubtractedRDD", "cogroup");
        let counts = || parents.iter().map(|id| u64::from(self.rdds[id].partitions));
        if may_shuffle && parents.iter().any(|id| self.children[id] > 1) {
            Wiring::Unknown
        } else if is("CoalescedRDD", "coalesce") && parents.len() == 1 {
            Wiring::Regrouped
        } else if is("Cartesian", "cartesian") && parents.len() == 2 {
            Wiring::Cartesian
        } else if counts().all(|count| count == u64::from(rdd.partitions)) {
            Wiring::OneToOne
        } else if counts().sum::<u64>() == u64::from(rdd.partitions) {
            Wiring::Union
        } else if rdd.name == "PartitionPruningRDD" {
            Wiring::Regrouped
        } else {
            Wiring::Unknown
        }
    }
}

/// Says which part of a query's plan each SQL operator of a stage belongs to.
struct QueryParts<'a> {
    functions: Option<&'a Functions>,
    unknown: Rc<Query>,
    /// Those of some other query, whose rows came in as an RDD.
    foreign: HashSet<StepId>,
    behind_cache: HashSet<StepId>,
    has_cached_table: bool,
}

impl<'a> QueryParts<'a> {
    fn new(info: &StageInfo, steps: &[LoggedStep], functions: Option<&'a Functions>) -> Self {
        let behind = |is_start: &dyn Fn(&RddInfo) -> bool| {
            let starts = Vec::from_iter(info.rdds.iter().filter(|rdd| is_start(rdd)));
            let steps = steps.iter().filter(|_| !starts.is_empty());
            let lineage = Lineage { steps: steps.map(|it| (it.id, it.step.clone())).collect() };
            HashSet::from_iter(starts.iter().flat_map(|rdd| lineage.stage_ending_with(rdd.id)))
        };
        let reads_rdd = functions.is_some_and(|functions| functions.reads_unknown_rdd);
        let is_table =
            |rdd: &RddInfo| rdd.storage.stores() && rdd.operation().ends_with("Internal");
        let behind_cache = behind(&is_table);
        Self {
            functions,
            unknown: Rc::new(Query {
                execution: u64::MAX - u64::from(info.id),
                ..Query::default()
            }),
            foreign: behind(&|rdd| reads_rdd && rdd.name == SQL_EXIT),
            has_cached_table: !behind_cache.is_empty(),
            behind_cache,
        }
    }

    fn of(&self, step: StepId) -> (Rc<Query>, Reach) {
        let Some(functions) = self.functions.filter(|_| !self.foreign.contains(&step)) else {
            return (self.unknown.clone(), Reach::Unknown);
        };
        let part = match &functions.around_cache {
            Some([inside, _]) if self.behind_cache.contains(&step) => inside,
            Some([_, outside]) if self.has_cached_table => outside,
            _ => &functions.all,
        };
        (part.clone(), functions.reach)
    }
}
