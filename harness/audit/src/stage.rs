//! A stage: its lineage, the tasks that succeeded, and where in it users' code can add.

use std::collections::BTreeSet;

use crate::event::{Query, RddInfo, StageInfo};

/// Methods of RDDs that take no function from their caller, so nothing in them adds.
const WITHOUT_CODE: &[&str] = &[
    "binaryFiles",
    "cartesian",
    "coalesce",
    "cogroup",
    "collect",
    "collectAsMap",
    "count",
    "countByKey",
    "countByValue",
    "distinct",
    "first",
    "fullOuterJoin",
    "glom",
    "groupByKey",
    "hadoopFile",
    "isEmpty",
    "join",
    "keys",
    "leftOuterJoin",
    "max",
    "mean",
    "min",
    "newAPIHadoopFile",
    "objectFile",
    "partitionBy",
    "randomSplit",
    "range",
    "repartition",
    "rightOuterJoin",
    "sample",
    "saveAsObjectFile",
    "saveAsTextFile",
    "sequenceFile",
    "sortByKey",
    "stats",
    "sum",
    "take",
    "takeOrdered",
    "takeSample",
    "textFile",
    "top",
    "union",
    "values",
    "wholeTextFiles",
    "zip",
    "zipWithIndex",
    "zipWithUniqueId",
];
/// Actions that stop reading once they have enough.
const STOPS_EARLY: &[&str] = &["first", "head", "isEmpty", "show", "showString", "take"];
/// Methods that run a job of their own to look at the data.
const SAMPLES: &[&str] = &["sortBy", "sortByKey", "takeSample", "zipWithIndex"];

pub(crate) struct Stage {
    pub id: u32,
    /// The call that made it, such as `count at Job.scala:12`.
    pub name: String,
    /// Its own RDD first, and each before its parents.
    pub rdds: Vec<Rdd>,
    pub partitions: u32,
    pub is_map: bool,
    pub query: Option<Query>,
    /// The attempts that ran only some partitions.
    pub partial_attempts: Vec<u32>,
    /// Its successful attempts, in order.
    pub tasks: Vec<Task>,
    /// The partitions of which some attempt did not succeed.
    pub troubled: BTreeSet<u32>,
    /// The accumulators that it added to.
    pub adds_to: BTreeSet<u64>,
    /// When it was last heard of, by [`crate::history::History::clock`].
    pub touched: u64,
}

pub(crate) struct Rdd {
    pub id: u32,
    pub call_site: String,
    /// Indices into the stage's RDDs.
    parents: Vec<usize>,
    pub partitions: u32,
    /// Its bit in [`Task::cache_hits`], or 0 if it is not cached.
    pub cache_bit: u32,
    runs_code: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Task {
    /// Unknown in a partial attempt, before Spark 3.3.
    pub partition: Option<u32>,
    pub stage_attempt: u32,
    /// How many executors the application had lost by then.
    pub executors_gone: u32,
    /// The cached RDDs that it read instead of computing them.
    pub cache_hits: u32,
    /// It computed a cached partition that had been computed before.
    pub refilled: bool,
    /// It may have read a cached partition that an attempt which never counted left behind.
    pub inherited: bool,
    pub is_speculative: bool,
}

/// The places in a stage where an add may have happened. The log does not say which it was.
#[derive(Clone, Default)]
pub(crate) struct Sites {
    pub rdds: BTreeSet<u32>,
    /// The action's own function, as in `foreach`, which no other stage shares.
    pub action: bool,
}

impl Sites {
    /// Whether every place here was also run there.
    pub fn within(&self, other: &Self) -> bool {
        !self.action && self.rdds.is_subset(&other.rdds)
    }
}

fn method(call_site: &str) -> &str {
    call_site.split(' ').next().unwrap_or_default()
}

impl Stage {
    pub fn new(
        StageInfo { id, name, tasks, mut rdds, .. }: StageInfo,
        query: Option<Query>,
    ) -> Self {
        // An RDD is made after its parents, so its id is higher.
        rdds.sort_by_key(|rdd| std::cmp::Reverse(rdd.id));
        let index = |id: &u32| rdds.binary_search_by(|rdd| id.cmp(&rdd.id)).ok();
        let mut caches = 0;
        let rdd = |info: &RddInfo| {
            // Caches past the 32nd share a bit.
            let cache_bit = u32::from(info.storage.stores()) << caches.min(31);
            caches += cache_bit.count_ones();
            Rdd {
                id: info.id,
                call_site: info.call_site.clone(),
                parents: info.parents.iter().filter_map(index).collect(),
                partitions: info.partitions,
                cache_bit,
                runs_code: runs_code(info),
            }
        };
        Self {
            id,
            name,
            partitions: rdds.first().map_or(tasks, |rdd| rdd.partitions),
            rdds: rdds.iter().map(rdd).collect(),
            is_map: false,
            query,
            partial_attempts: Vec::new(),
            tasks: Vec::new(),
            troubled: BTreeSet::new(),
            adds_to: BTreeSet::new(),
            touched: 0,
        }
    }

    pub fn stops_early(&self) -> bool {
        !self.is_map && STOPS_EARLY.contains(&method(&self.name))
    }

    pub fn samples(&self) -> bool {
        !self.is_map && SAMPLES.contains(&method(&self.name))
    }

    /// Whether it read every partition to its end.
    pub fn is_complete(&self) -> bool {
        self.tasks.len() >= self.partitions as usize && !self.stops_early()
    }

    pub fn rdd(&self, id: u32) -> Option<&Rdd> {
        self.rdds.binary_search_by(|rdd| id.cmp(&rdd.id)).ok().map(|index| &self.rdds[index])
    }

    /// Goes down the lineage as a task does, and stops at each RDD that `computes` refuses.
    pub fn walk(&self, mut computes: impl FnMut(&Rdd) -> bool) {
        let mut reached = vec![false; self.rdds.len()];
        for (index, rdd) in self.rdds.iter().enumerate() {
            if (index == 0 || reached[index]) && computes(rdd) {
                rdd.parents.iter().for_each(|&parent| reached[parent] = true);
            }
        }
    }

    /// Where a task with these cache hits can have added.
    pub fn sites(&self, cache_hits: u32) -> Sites {
        let action = !self.is_map && !WITHOUT_CODE.contains(&method(&self.name));
        let mut rdds = BTreeSet::new();
        self.walk(|rdd| {
            let computed = rdd.cache_bit & cache_hits == 0;
            rdds.extend((computed && rdd.runs_code).then_some(rdd.id));
            computed
        });
        Sites { rdds, action }
    }

    /// About how much memory it takes without its tasks.
    pub fn weight(&self) -> usize {
        let rdds = self.rdds.iter().map(|rdd| 3 * size_of::<Rdd>() + rdd.call_site.len());
        2 * size_of::<Self>() + self.name.len() + rdds.sum::<usize>()
    }
}

fn runs_code(rdd: &RddInfo) -> bool {
    let scope = rdd.scope.as_deref().and_then(|scope| scope.split("\"name\":\"").nth(1));
    match scope.unwrap_or_default() {
        _ if rdd.parents.is_empty() => false,
        // The operators of a query all have the call site of its action.
        operator if operator.starts_with(char::is_uppercase) => {
            !operator.starts_with("Exchange") && !operator.starts_with("Scan ")
        }
        _ => !WITHOUT_CODE.contains(&method(&rdd.call_site)),
    }
}
