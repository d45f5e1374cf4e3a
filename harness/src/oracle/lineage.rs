//! The records that reach each step of one segment.

use std::{cmp::Reverse, rc::Rc};

use castally_scenario::{
    Action, LookupBy, Segment, Step,
    data::{Table, Test, Texts},
};
use foldhash::HashMap;

use super::{Oracle, Versions};
use crate::{
    observation::{Answer, Record},
    steps::StepFn,
};

pub(super) type Records<'a> = Box<dyn Iterator<Item = Record> + 'a>;

pub(super) fn ends_stage(step: &Step, lookup: LookupBy) -> bool {
    match step {
        Step::Shuffle => true,
        Step::Lookup { .. } => lookup == LookupBy::ShuffleJoin,
        _ => false,
    }
}

/// What a step does to one record.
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

    fn apply(&self, record: Record) -> Option<Record> {
        match self {
            Self::Lookup(hits) => Some(Record { hit: hits[record.row as usize], ..record }),
            Self::Filter(keep) => keep.holds(record.row as usize, record.hit).then_some(record),
            Self::Call(step, input) => step(input, record),
            Self::Pass => Some(record),
        }
    }
}

fn through(operations: &[Operation], record: Record) -> Option<Record> {
    operations.iter().try_fold(record, |record, operation| operation.apply(record))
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
            if ends_stage(step, job.lookup) {
                let partitions = lineage.exchange(index, matches!(step, Step::Shuffle));
                lineage.exchanges.push(Exchange { step: index, partitions });
            }
        }
        lineage
    }

    /// The records of a partition as they reach `step`, or the action if that is past the last.
    pub fn reaching(&self, step: usize, partition: u32) -> Records<'_> {
        let step = step.min(self.operations.len());
        let (first, source) = self.stage_source(step, partition);
        let operations = &self.operations[first..step];
        if operations.iter().all(|operation| matches!(operation, Operation::Pass)) {
            return source;
        }
        Box::new(source.filter_map(|record| through(operations, record)))
    }

    /// As [`reaching`](Self::reaching), for a step of the last stage in a task that stopped once
    /// it had yielded `yielded` records. A later cache reads its whole partition regardless.
    pub fn reaching_until(&self, step: usize, partition: u32, yielded: u64) -> Records<'_> {
        let records = self.reaching(step, partition);
        if self.oracle.scenario.job.steps.iter().skip(step).any(|step| *step == Step::Cache) {
            return records;
        }
        let rest = self.operations.get(step..).unwrap_or_default();
        Box::new(records.scan(0, move |so_far, record| {
            let wanted = *so_far < yielded;
            *so_far += u64::from(through(rest, record).is_some());
            wanted.then_some(record)
        }))
    }

    /// What an action returns, and how many partitions of the last stage it needs.
    pub fn answer(&self, action: &Action) -> (Answer, u32) {
        let (end, partitions) = (self.operations.len(), self.segment.partitions);
        let answer = match *action {
            Action::Count => Answer::Count(self.all_reaching(end).count() as u64),
            Action::Collect => Answer::Records(self.all_reaching(end).collect()),
            Action::Foreach { .. } => Answer::Done,
            Action::Top(k) => Answer::Records(self.top(k as usize)),
            Action::Take(wanted) => {
                let (mut taken, mut needed) = (Vec::new(), 0);
                while (taken.len() as u64) < wanted && needed < partitions {
                    let missing = wanted as usize - taken.len();
                    taken.extend(self.reaching(end, needed).take(missing));
                    needed += 1;
                }
                return (Answer::Records(taken), needed);
            }
        };
        (answer, partitions)
    }

    fn all_reaching(&self, step: usize) -> impl Iterator<Item = Record> {
        (0..self.segment.partitions).flat_map(move |partition| self.reaching(step, partition))
    }

    /// The first step of the stage that `step` is in, and the records that this stage reads.
    fn stage_source(&self, step: usize, partition: u32) -> (usize, Records<'_>) {
        if let Some(exchange) = self.exchanges.iter().rfind(|exchange| exchange.step < step) {
            let records = exchange.partitions[partition as usize].iter().copied();
            return (exchange.step + 1, Box::new(records));
        }
        let rows = self.oracle.data.input.rows as u64;
        let record = move |index: u64| Record { row: (index % rows) as u32, count: 1, hit: false };
        (0, Box::new(self.segment.partition(partition).map(record)))
    }

    fn keys(&self) -> &'a Texts {
        &self.oracle.data.input.columns[&self.oracle.scenario.input.key].texts
    }

    fn exchange(&self, step: usize, reduce: bool) -> Vec<Vec<Record>> {
        let keys = self.keys();
        let mut groups: HashMap<&str, Vec<Record>> = HashMap::default();
        for record in self.all_reaching(step).filter_map(|it| self.operations[step].apply(it)) {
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
        let mut records = Vec::from_iter(self.all_reaching(self.operations.len()));
        if k < records.len() {
            records.select_nth_unstable_by_key(k, rank);
            records.truncate(k);
        }
        records.sort_unstable_by_key(rank);
        records
    }
}
