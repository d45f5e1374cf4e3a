//! The recent stages, and which cached partitions each task found ready.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    event::{Outcome, Query, Reads, StageInfo, TaskEnd},
    ledger::Merge,
    stage::{Stage, Task},
};

/// How many stages to remember for each RDD.
const USERS: usize = 8;
/// How many tasks of one stage move the clock. A huge stage must not push out the one before it.
const TIMED_TASKS: usize = 10_000;

#[derive(Default)]
pub(crate) struct History {
    pub stages: BTreeMap<u32, Stage>,
    /// The first stages that had each RDD in their lineage.
    users: HashMap<u32, Vec<u32>>,
    caches: HashMap<u32, Cache>,
    pub executors_gone: u32,
    /// About how many bytes were ever stored here and in the ledgers. It serves as a clock.
    pub clock: u64,
}

/// What has been computed of a cached RDD.
struct Cache {
    first_stage: u32,
    /// What the task that computed each partition read, unless that was itself a cache.
    partitions: HashMap<u32, Option<Reads>>,
    /// Some task computed partitions that cannot be told from its own number.
    unplaced: bool,
}

impl History {
    pub fn submit(&mut self, info: StageInfo, query: Option<Query>) {
        let (attempt, tasks) = (info.attempt, info.tasks);
        let stage = self.stages.entry(info.id).or_insert_with(|| {
            let stage = Stage::new(info, query);
            for rdd in &stage.rdds {
                let users = self.users.entry(rdd.id).or_default();
                users.extend((users.len() < USERS).then_some(stage.id));
            }
            self.clock += stage.weight() as u64;
            stage
        });
        stage.touched = self.clock;
        if tasks < stage.partitions {
            stage.partial_attempts.push(attempt);
        }
    }

    /// Records the end of an attempt. For a success, gives its stage and its index there.
    pub fn end(&mut self, end: &TaskEnd) -> Option<(&mut Stage, u32)> {
        let stage = self.stages.get_mut(&end.stage)?;
        if stage.tasks.len() < TIMED_TASKS {
            self.clock +=
                2 * (size_of::<Task>() + end.updates.len() * size_of::<Merge>()).min(128) as u64;
        }
        (stage.touched, stage.is_map) = (self.clock, end.is_map);
        let ran_all = !stage.partial_attempts.contains(&end.stage_attempt);
        let partition = end.partition.or(ran_all.then_some(end.index));
        if end.outcome != Outcome::Success {
            stage.troubled.extend(partition);
            return None;
        }
        let mut task = Task {
            partition,
            stage_attempt: end.stage_attempt,
            executors_gone: self.executors_gone,
            cache_hits: 0,
            refilled: false,
            inherited: false,
            is_speculative: end.is_speculative,
        };
        if stage.rdds.iter().any(|rdd| rdd.cache_bit != 0) {
            use_caches(&mut self.caches, stage, end, &mut task);
        }
        stage.tasks.push(task);
        let index = stage.tasks.len() as u32 - 1;
        Some((stage, index))
    }

    /// Whether some stage computed all of this RDD and added nothing to the accumulator.
    pub fn clears(&self, rdd: u32, accumulator: u64) -> bool {
        let users = self.users.get(&rdd).into_iter().flatten();
        users.filter_map(|id| self.stages.get(id)).any(|stage| {
            let cache_hits = || stage.tasks.iter().fold(0, |hits, task| hits | task.cache_hits);
            !stage.adds_to.contains(&accumulator)
                && stage.is_complete()
                && stage.sites(cache_hits()).rdds.contains(&rdd)
        })
    }

    /// Forgets the stages last heard of before `time`, and says how many they were. One that
    /// filled a cache stays while that is in use, since its blocks may yet be lost.
    pub fn forget_before(&mut self, time: u64) -> usize {
        let before = self.stages.len();
        let recent = self.stages.values().filter(|stage| stage.touched >= time);
        let live: BTreeSet<_> = recent.flat_map(|stage| &stage.rdds).map(|rdd| rdd.id).collect();
        self.caches.retain(|rdd, _| live.contains(rdd));
        let fillers: BTreeSet<_> = self.caches.values().map(|cache| cache.first_stage).collect();
        self.stages.retain(|id, stage| stage.touched >= time || fillers.contains(id));
        self.users.retain(|rdd, _| live.contains(rdd));
        self.users.values_mut().for_each(|users| users.retain(|id| self.stages.contains_key(id)));
        before - self.stages.len()
    }
}

/// Works out which cached RDDs a task read and which it computed.
///
/// A partition that was computed before is taken to be read, unless the task read no input at all,
/// or exactly what the first computation read.
fn use_caches(caches: &mut HashMap<u32, Cache>, stage: &Stage, end: &TaskEnd, task: &mut Task) {
    let reads = end.reads();
    let read_input = reads.is_none_or(|reads| reads.input_bytes > 0);
    let troubled = task.partition.is_some_and(|partition| stage.troubled.contains(&partition));
    let mut computed = Vec::new();
    stage.walk(|rdd| {
        if rdd.cache_bit == 0 {
            return true;
        }
        let partition = task.partition.filter(|_| rdd.partitions == stage.partitions);
        let earlier = caches.get(&rdd.id).and_then(|cache| {
            let placed = partition.and_then(|partition| cache.partitions.get(&partition)).copied();
            let unplaced = (cache.unplaced || partition.is_none()) && cache.first_stage != stage.id;
            placed.or(unplaced.then_some(None))
        });
        match earlier {
            Some(first_reads) if read_input && (first_reads.is_none() || first_reads != reads) => {
                task.cache_hits |= rdd.cache_bit;
                return false;
            }
            Some(_) => task.refilled = true,
            None => {
                task.inherited |= read_input && (troubled || end.is_retry || end.is_speculative)
            }
        }
        computed.push((rdd.id, partition));
        true
    });
    for (rdd, partition) in computed {
        let new = || Cache { first_stage: stage.id, partitions: HashMap::new(), unplaced: false };
        let cache = caches.entry(rdd).or_insert_with(new);
        let reads = reads.filter(|_| task.cache_hits == 0 && !task.inherited);
        cache.partitions.extend(partition.map(|partition| (partition, reads)));
        cache.unplaced |= partition.is_none();
    }
}
