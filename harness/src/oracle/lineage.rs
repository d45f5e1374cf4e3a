//! The records that reach each step of one segment.

use std::{cmp::Reverse, rc::Rc};

use castally_scenario::{
    Action, Segment, Step,
    data::{Table, Test, Texts},
};
use foldhash::HashMap;

use super::{Oracle, Versions};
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
    /// One for each step of the job.
    pub fn all(oracle: &'a Oracle, versions: &Versions) -> Rc<[Self]> {
        let Oracle { castally, scenario, data, hits, .. } = oracle;
        let operation = |step: &'a Step| match step {
            Step::Lookup { table } => {
                let version = versions.get(table).copied().unwrap_or(0);
                Self::Lookup(hits.of(data, &scenario.input.key, table, version))
            }
            Step::Filter { keep, .. } => Self::Filter(data.input.test(keep)),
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

fn through(operations: &[Operation], records: Vec<Record>) -> Vec<Record> {
    operations.iter().fold(records, |records, operation| operation.apply(records))
}

/// The output of a step that ends a stage.
struct Exchange {
    step: usize,
    partitions: Vec<Vec<Record>>,
}

pub(super) struct Lineage<'a> {
    oracle: &'a Oracle,
    segment: &'a Segment,
    operations: Rc<[Operation<'a>]>,
    exchanges: Vec<Exchange>,
}

impl<'a> Lineage<'a> {
    pub fn new(oracle: &'a Oracle, segment: u32, operations: Rc<[Operation<'a>]>) -> Self {
        let segment = &oracle.segments[segment as usize];
        let mut lineage = Self { oracle, segment, operations, exchanges: Vec::new() };
        let job = &oracle.scenario.job;
        for (index, step) in job.steps.iter().enumerate() {
            if job.ends_stage(index as u32) {
                let partitions = lineage.exchange(index, matches!(step, Step::Shuffle));
                lineage.exchanges.push(Exchange { step: index, partitions });
            }
        }
        lineage
    }

    /// The records of a partition as they reach `step`, or the action if that is past the last.
    pub fn reaching(&self, step: usize, partition: u32) -> Chunks<'_> {
        let step = step.min(self.operations.len());
        let (first, source) = self.stage_source(step, partition);
        Box::new(source.map(move |chunk| through(&self.operations[first..step], chunk)))
    }

    /// As [`reaching`](Self::reaching), for a step of the last stage in a task that stopped once
    /// it had yielded `yielded` records. A later cache reads its whole partition regardless.
    pub fn reaching_until(&self, step: usize, partition: u32, yielded: u64) -> Chunks<'_> {
        let records = self.reaching(step, partition);
        if self.oracle.scenario.job.steps.iter().skip(step).any(|step| *step == Step::Cache) {
            return records;
        }
        let rest = self.operations.get(step..).unwrap_or_default();
        let read = records.flatten().scan(0, move |so_far, record| {
            let wanted = *so_far < yielded;
            *so_far += through(rest, vec![record]).len() as u64;
            wanted.then_some(record)
        });
        Box::new(std::iter::once(read.collect()))
    }

    /// What an action returns, and how many partitions of the last stage it needs.
    pub fn answer(&self, action: &Action) -> (Answer, u32) {
        let (end, partitions) = (self.operations.len(), self.segment.partitions);
        let answer = match *action {
            Action::Count => Answer::Count(self.all_reaching(end).map(|it| it.len() as u64).sum()),
            Action::Collect => Answer::Records(self.all_reaching(end).flatten().collect()),
            Action::Foreach { .. } => Answer::Done,
            Action::Top(k) => Answer::Records(self.top(k as usize)),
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
        if let Some(exchange) = self.exchanges.iter().rfind(|exchange| exchange.step < step) {
            let chunks = exchange.partitions[partition as usize].chunks(CHUNK).map(Vec::from);
            return (exchange.step + 1, Box::new(chunks));
        }
        let rows = self.oracle.data.input.rows as u64;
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

    fn keys(&self) -> &'a Texts {
        &self.oracle.data.input.columns[&self.oracle.scenario.input.key].texts
    }

    fn exchange(&self, step: usize, reduce: bool) -> Vec<Vec<Record>> {
        let keys = self.keys();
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

    fn top(&self, k: usize) -> Vec<Record> {
        let keys = self.keys();
        let rank = |it: &Record| (Reverse(it.count), keys.get(it.row as usize), it.row);
        let mut records = Vec::from_iter(self.all_reaching(self.operations.len()).flatten());
        if k < records.len() {
            records.select_nth_unstable_by_key(k, rank);
            records.truncate(k);
        }
        records.sort_unstable_by_key(rank);
        records
    }
}
