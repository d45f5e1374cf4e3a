//! The records that reach each step of one segment.

use std::{cmp::Reverse, rc::Rc};

use castally_scenario::{
    Action, Job, Segment, Step,
    data::{Table, Test, Texts},
};
use foldhash::HashMap;

use super::{Versions, workload::Workload};
use crate::{
    observation::{Answer, Record},
    steps::StepFn,
};

/// Records pass through a step this many at a time, which keeps the loops tight and in cache.
const CHUNK: usize = 1024;

/// The records of a partition, in order, a chunk at a time.
pub(super) type Chunks<'a> = Box<dyn Iterator<Item = Vec<Record>> + 'a>;

/// What a step does to records.
pub(super) enum Operation<'a> {
    Lookup(&'a [bool]),
    Filter(Test<'a>),
    Call(&'a StepFn, &'a Table),
    Pass,
}

impl<'a> Operation<'a> {
    /// One for each step of the job. `joined` is the input with the columns that lookups find.
    pub fn all(workload: &'a Workload, joined: &'a Table, versions: &Versions) -> Rc<[Self]> {
        let Workload { castally, scenario, data, hits, .. } = workload;
        let operation = |step: &'a Step| match step {
            Step::Lookup { table } => {
                let version = versions.get(table).copied().unwrap_or(0);
                Self::Lookup(hits.of(data, scenario, table, version))
            }
            Step::Filter { keep, .. } => Self::Filter(joined.test(keep)),
            Step::Call { name } => Self::Call(
                castally.steps.get(name).expect("scenarios name only known steps"),
                &data.input,
            ),
            Step::Add { .. } | Step::Cache | Step::Shuffle => Self::Pass,
        };
        scenario.job.steps.iter().map(operation).collect()
    }

    fn apply(&self, mut records: Vec<Record>) -> Vec<Record> {
        match self {
            Self::Lookup(hits) => records.iter_mut().for_each(|it| it.hit = hits[it.row as usize]),
            Self::Filter(keep) => records.retain(|it| keep.holds(it.row as usize, it.hit)),
            Self::Call(step, input) => {
                records = records.into_iter().filter_map(|it| step(input, it)).collect();
            }
            Self::Pass => {}
        }
        records
    }
}

/// The output of a step that ends a stage.
struct Exchange {
    step: usize,
    partitions: Vec<Vec<Record>>,
}

pub(super) struct Lineage<'a> {
    workload: &'a Workload,
    segment: &'a Segment,
    operations: Rc<[Operation<'a>]>,
    exchanges: Vec<Exchange>,
}

impl<'a> Lineage<'a> {
    pub fn new(workload: &'a Workload, segment: u32, operations: Rc<[Operation<'a>]>) -> Self {
        let segment = &workload.segments[segment as usize];
        let mut lineage = Self { workload, segment, operations, exchanges: Vec::new() };
        let job = &workload.scenario.job;
        for (index, step) in job.steps.iter().enumerate() {
            if job.ends_stage(index) {
                let partitions = lineage.exchange(index, step);
                lineage.exchanges.push(Exchange { step: index, partitions });
            }
        }
        lineage
    }

    fn job(&self) -> &'a Job {
        &self.workload.scenario.job
    }

    fn through(&self, steps: impl Iterator<Item = usize>, records: Vec<Record>) -> Vec<Record> {
        steps.fold(records, |records, step| self.operations[step].apply(records))
    }

    /// The records of a partition as they reach `step`, which past the last step is an action.
    pub fn reaching(&self, step: usize, partition: u32) -> Chunks<'_> {
        let (first, source) = self.stage_source(step, partition);
        let steps = self.job().route_to(step).filter(move |&it| it >= first);
        Box::new(source.map(move |chunk| self.through(steps.clone(), chunk)))
    }

    /// As [`reaching`](Self::reaching), for a step of the last stage in a task that stopped early.
    /// A later cache reads its whole partition regardless.
    pub fn reaching_until(&self, step: usize, partition: u32, stop: Stop) -> Chunks<'_> {
        let (job, records) = (self.job(), self.reaching(step, partition));
        let rest = job.route_to(job.action_step(stop.action as usize)).filter(|&it| it >= step);
        if rest.clone().any(|step| job.steps[step] == Step::Cache) {
            return records;
        }
        let read = records.flatten().scan(0, |so_far, record| {
            let wanted = *so_far < stop.yielded;
            *so_far += self.through(rest.clone(), vec![record]).len() as u64;
            wanted.then_some(record)
        });
        Box::new(std::iter::once(read.collect()))
    }

    /// Whether a lookup step hits any record.
    pub fn hits_any(&self, step: usize) -> bool {
        self.all_reaching(step).flat_map(|it| self.operations[step].apply(it)).any(|it| it.hit)
    }

    /// The row of the first record that reaches a lookup in `table` with a key that is not blank.
    pub fn first_keyed_row(&self, step: usize, table: &str) -> Option<u32> {
        let keys = self.keys(Some(table));
        let mut rows = self.all_reaching(step).flatten().map(|record| record.row);
        rows.find(|&row| !keys.is_empty() && !keys.get(row as usize).is_empty())
    }

    /// What an action returns, and how many partitions of its last stage it needs.
    pub fn answer(&self, action: usize) -> (Answer, u32) {
        let (end, partitions) = (self.job().action_step(action), self.segment.partitions);
        let answer = match self.job().actions[action] {
            Action::Count => Answer::Count(self.all_reaching(end).map(|it| it.len() as u64).sum()),
            Action::Collect => Answer::Records(self.all_reaching(end).flatten().collect()),
            Action::Foreach { .. } => Answer::Done,
            Action::Top(k) => Answer::Records(self.top(end, k as usize)),
            Action::Take(wanted) => {
                let (mut taken, mut needed) = (Vec::new(), 0);
                while (taken.len() as u64) < wanted && needed < partitions {
                    let missing = wanted as usize - taken.len();
                    taken.extend(self.reaching(end, needed).flatten().take(missing));
                    needed += 1;
                }
                return (Answer::Records(taken), needed);
            }
        };
        (answer, partitions)
    }

    fn all_reaching(&self, step: usize) -> impl Iterator<Item = Vec<Record>> {
        (0..self.segment.partitions).flat_map(move |partition| self.reaching(step, partition))
    }

    /// The first step of the stage that `step` is in, and the records that this stage reads.
    fn stage_source(&self, step: usize, partition: u32) -> (usize, Chunks<'_>) {
        let is_on_route =
            |exchange: &&Exchange| self.job().route_to(step).any(|it| it == exchange.step);
        if let Some(exchange) = self.exchanges.iter().rfind(is_on_route) {
            let chunks = exchange.partitions[partition as usize].chunks(CHUNK).map(Vec::from);
            return (exchange.step + 1, Box::new(chunks));
        }
        let rows = self.workload.data.input.rows as u64;
        let mut left = self.segment.partition(partition);
        // A chunk ends where a paced job wraps around to the first row.
        let chunk = move || {
            let first = left.start.checked_rem(rows).filter(|_| !left.is_empty())?;
            let length = (left.end - left.start).min(rows - first).min(CHUNK as u64);
            left.start += length;
            let record = |row: u64| Record { row: row as u32, count: 1, hit: false };
            Some((first..first + length).map(record).collect())
        };
        (0, Box::new(std::iter::from_fn(chunk)))
    }

    fn keys(&self, table: Option<&str>) -> &'a Texts {
        self.workload.data.input.keys(&self.workload.scenario, table)
    }

    fn exchange(&self, step: usize, kind: &Step) -> Vec<Vec<Record>> {
        let (keys, reduce) = match kind {
            Step::Lookup { table } => (self.keys(Some(table)), false),
            _ => (self.keys(None), true),
        };
        let mut groups: HashMap<&str, Vec<Record>> = HashMap::default();
        for record in self.all_reaching(step).flat_map(|it| self.operations[step].apply(it)) {
            let group = groups.entry(keys.get(record.row as usize)).or_default();
            match group.first_mut() {
                Some(sum) if reduce => {
                    sum.row = sum.row.min(record.row);
                    sum.count = sum.count.wrapping_add(record.count);
                    sum.hit |= record.hit;
                }
                _ => group.push(record),
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable_by_key(|&(key, _)| key);
        let mut partitions = vec![Vec::new(); self.segment.partitions as usize];
        for (key, group) in groups {
            partitions[Segment::shuffle_partition(key, self.segment.partitions) as usize]
                .extend(group);
        }
        partitions
    }

    fn top(&self, end: usize, k: usize) -> Vec<Record> {
        let keys = self.keys(None);
        let rank = |it: &Record| (Reverse(it.count), keys.get(it.row as usize), it.row);
        let mut records = Vec::from_iter(self.all_reaching(end).flatten());
        if k < records.len() {
            records.select_nth_unstable_by_key(k, rank);
            records.truncate(k);
        }
        records.sort_unstable_by_key(rank);
        records
    }
}

/// The action that stopped a task, and how many records the task had yielded to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    pub action: u32,
    pub yielded: u64,
}
