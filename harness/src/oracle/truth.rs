//! What must come of one period: each job's answer, and the exactly-once values.

use std::ops::Range;

use castally_scenario::{
    Step,
    data::{Cell, CellType},
};

use super::{
    Oracle, Versions,
    lineage::{Lineage, Operation},
};
use crate::observation::{Answer, Reading};

/// One evaluation of one partition by one adding step. Shares count in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    pub segment: u32,
    /// As in [`Oracle::adding_steps`].
    pub step: u32,
    pub partition: u32,
    /// If `take` cut the evaluation short, how many records it had yielded.
    pub stopped_after: Option<u64>,
}

pub struct Truth {
    pub segments: Range<u32>,
    versions: Versions,
    /// By segment and action: the answer, and how many partitions of the last stage it needs.
    answers: Vec<Vec<(Answer, u32)>>,
    /// By action of the last segment, then by accumulator.
    pub readings: Vec<Vec<Reading>>,
    /// How many adds make up the final values.
    pub adds: u64,
}

impl Truth {
    pub(super) fn evaluate(oracle: &Oracle, segments: Range<u32>, versions: &Versions) -> Self {
        let actions = &oracle.scenario.job.actions;
        let period = Period::new(oracle, segments.clone(), versions);
        let answers = |lineage: &Lineage| actions.iter().map(|it| lineage.answer(it)).collect();
        let mut truth = Self {
            segments,
            versions: versions.clone(),
            answers: period.lineages.iter().map(answers).collect(),
            readings: vec![Vec::new(); actions.len()],
            adds: 0,
        };
        for accumulator in 0..oracle.scenario.accumulators.len() {
            let (mut counted, mut adds) = (None, 0);
            for action in 0..actions.len() {
                let shares = truth.shares(oracle, accumulator, action as u32);
                let reading = if counted.as_ref() == Some(&shares) {
                    truth.readings[action - 1][accumulator].clone()
                } else {
                    adds = 0;
                    period.value(accumulator, &shares, &mut adds)
                };
                truth.readings[action].push(reading);
                counted = Some(shares);
            }
            truth.adds += adds;
        }
        truth
    }

    pub fn answer(&self, segment: u32, action: u32) -> &Answer {
        &self.answers[(segment - self.segments.start) as usize][action as usize].0
    }

    /// What an accumulator has counted, exactly once, after this action of the last segment.
    pub fn shares(&self, oracle: &Oracle, accumulator: usize, action: u32) -> Vec<Share> {
        let steps = oracle.scenario.job.steps.len() as u32;
        let last_stage = oracle.stage_of(steps);
        let mut shares = Vec::new();
        for (segment, answers) in self.segments.clone().zip(&self.answers) {
            let done =
                if segment + 1 == self.segments.end { action + 1 } else { answers.len() as u32 };
            let prefix = answers[..done as usize].iter().map(|answer| answer.1).max().unwrap_or(0);
            let whole = oracle.segments[segment as usize].partitions;
            for step in oracle.adding_steps(accumulator).filter(|&step| step < steps + done) {
                let partitions = if oracle.stage_of(step) == last_stage { prefix } else { whole };
                let share = |partition| Share { segment, step, partition, stopped_after: None };
                shares.extend((0..partitions).map(share));
            }
        }
        shares
    }

    /// The value that an accumulator would have if it had counted just these shares.
    pub fn value_of(&self, oracle: &Oracle, accumulator: usize, shares: &[Share]) -> Reading {
        let period = Period::new(oracle, self.segments.clone(), &self.versions);
        period.value(accumulator, shares, &mut 0)
    }
}

/// The lineages of consecutive segments.
struct Period<'a> {
    oracle: &'a Oracle,
    first: u32,
    lineages: Vec<Lineage<'a>>,
}

impl<'a> Period<'a> {
    fn new(oracle: &'a Oracle, segments: Range<u32>, versions: &Versions) -> Self {
        let operations = Operation::all(oracle, versions);
        let lineage = |segment| Lineage::new(oracle, segment, operations.clone());
        Self { oracle, first: segments.start, lineages: segments.map(lineage).collect() }
    }

    fn value(&self, index: usize, shares: &[Share], adds: &mut u64) -> Reading {
        let Oracle { castally, scenario, data, .. } = self.oracle;
        let accumulator = &scenario.accumulators[index];
        let kind = castally.kinds.get(&accumulator.kind);
        let kind = kind.ok_or_else(|| format!("there is no kind `{}`", accumulator.kind))?;
        let of = accumulator.of.as_deref();
        let cell_type = data.input.cell_type(of, kind.usage().reads);
        let column = of.and_then(|name| data.input.columns.get(name));
        let when = &data.input.test(&accumulator.when);

        let cells_of = |share: &Share| {
            let (step, lineage) = (share.step as usize, self.lineage(share));
            let chunks = match share.stopped_after {
                Some(yielded) => lineage.reaching_until(step, share.partition, yielded),
                None => lineage.reaching(step, share.partition),
            };
            let shuffled = scenario.job.steps.iter().take(step).any(|it| *it == Step::Shuffle);
            let column = column.filter(|_| !(shuffled && of == Some("count")));
            chunks.map(move |mut records| -> Vec<Cell> {
                records.retain(|it| when.holds(it.row as usize, it.hit));
                let records = records.iter();
                match (cell_type, column) {
                    (CellType::Unit, _) => records.map(|_| Cell::Unit).collect(),
                    (_, Some(column)) => {
                        let mut cells = Vec::with_capacity(records.len());
                        cells.extend(
                            records.filter_map(|it| column.cell(it.row as usize, cell_type)),
                        );
                        cells
                    }
                    (CellType::Float, None) => {
                        records.map(|it| Cell::Float(it.count.into())).collect()
                    }
                    (_, None) => records.map(|it| Cell::Int(it.count.into())).collect(),
                }
            })
        };
        let chunks = shares.iter().flat_map(cells_of).inspect(|cells| *adds += cells.len() as u64);
        kind.reference(accumulator, &mut chunks.flatten())
    }

    fn lineage(&self, share: &Share) -> &Lineage<'a> {
        &self.lineages[(share.segment - self.first) as usize]
    }
}
