//! What must come of one period: each job's answer, and the exactly-once values.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use castally_scenario::{
    Step,
    data::{Cell, CellType, Table},
};

use super::{
    Versions,
    lineage::{Lineage, Operation, Stop},
    workload::Workload,
};
use crate::observation::{Answer, Reading, Record};

/// One evaluation of one partition by one adding step. Shares count in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    pub segment: u32,
    /// As in [`Workload::adding_steps`].
    pub step: u32,
    pub partition: u32,
    /// If `take` cut the evaluation short.
    pub stopped_after: Option<Stop>,
}

pub struct Truth {
    pub segments: Range<u32>,
    versions: Versions,
    /// By segment and action: the answer, and how many partitions of the last stage it needs.
    answers: Vec<Vec<(Answer, u32)>>,
    /// By action of the last segment, then by accumulator.
    pub readings: Vec<Vec<Reading>>,
    /// How many adds make up each final value.
    pub adds: Vec<u64>,
    /// The lookup steps that hit some record.
    pub hitting_lookups: BTreeSet<usize>,
    /// For each other lookup step, a row that missed.
    pub missing_rows: BTreeMap<usize, u32>,
}

impl Truth {
    pub(super) fn evaluate(workload: &Workload, segments: Range<u32>, versions: &Versions) -> Self {
        let actions = &workload.scenario.job.actions;
        let joined = workload.joined(versions);
        let period = Period::new(workload, &joined, segments.clone(), versions);
        let answers = |lineage: &Lineage| (0..actions.len()).map(|it| lineage.answer(it)).collect();
        let mut truth = Self {
            segments,
            versions: versions.clone(),
            answers: period.lineages.iter().map(answers).collect(),
            readings: vec![Vec::new(); actions.len()],
            adds: Vec::new(),
            hitting_lookups: BTreeSet::new(),
            missing_rows: BTreeMap::new(),
        };
        for (index, step) in workload.scenario.job.steps.iter().enumerate() {
            let Step::Lookup { table } = step else { continue };
            if period.lineages.iter().any(|lineage| lineage.hits_any(index)) {
                truth.hitting_lookups.insert(index);
            } else if let Some(row) =
                period.lineages.iter().find_map(|it| it.first_keyed_row(index, table))
            {
                truth.missing_rows.insert(index, row);
            }
        }
        for accumulator in 0..workload.scenario.accumulators.len() {
            let (mut counted, mut adds) = (None, 0);
            for action in 0..actions.len() {
                let shares = truth.shares(workload, accumulator, action as u32);
                let reading = if counted.as_ref() == Some(&shares) {
                    truth.readings[action - 1][accumulator].clone()
                } else {
                    adds = 0;
                    period.value(accumulator, &shares, &mut adds)
                };
                truth.readings[action].push(reading);
                counted = Some(shares);
            }
            truth.adds.push(adds);
        }
        truth
    }

    pub fn answer(&self, segment: u32, action: u32) -> &Answer {
        &self.answers[(segment - self.segments.start) as usize][action as usize].0
    }

    /// What an accumulator has counted, exactly once, after this action of the last segment.
    pub fn shares(&self, workload: &Workload, accumulator: usize, action: u32) -> Vec<Share> {
        let (job, mut shares) = (&workload.scenario.job, Vec::new());
        for (segment, answers) in self.segments.clone().zip(&self.answers) {
            let done =
                if segment + 1 == self.segments.end { action as usize + 1 } else { answers.len() };
            let whole = workload.segments[segment as usize].partitions;
            for step in workload.adding_steps(accumulator) {
                // An action needs all of the stages before its last.
                let needed_by = |action: usize| match (job.action_step(action), step as usize) {
                    (end, step) if !job.route_to(end).chain([end]).any(|it| it == step) => 0,
                    (end, step) if job.stage_of(step) < job.stage_of(end) => whole,
                    _ => answers[action].1,
                };
                let partitions = (0..done).map(needed_by).max().unwrap_or(0);
                let share = |partition| Share { segment, step, partition, stopped_after: None };
                shares.extend((0..partitions).map(share));
            }
        }
        shares
    }

    /// The value that an accumulator would have if it had counted just these shares.
    pub fn value_of(&self, workload: &Workload, accumulator: usize, shares: &[Share]) -> Reading {
        let joined = workload.joined(&self.versions);
        let period = Period::new(workload, &joined, self.segments.clone(), &self.versions);
        period.value(accumulator, shares, &mut 0)
    }
}

/// The lineages of consecutive segments.
struct Period<'a> {
    workload: &'a Workload,
    joined: &'a Table,
    first: u32,
    lineages: Vec<Lineage<'a>>,
}

impl<'a> Period<'a> {
    fn new(
        workload: &'a Workload,
        joined: &'a Table,
        segments: Range<u32>,
        versions: &Versions,
    ) -> Self {
        let operations = Operation::all(workload, joined, versions);
        let lineage = |segment| Lineage::new(workload, segment, operations.clone());
        Self { workload, joined, first: segments.start, lineages: segments.map(lineage).collect() }
    }

    fn value(&self, index: usize, shares: &[Share], adds: &mut u64) -> Reading {
        let Workload { castally, scenario, data, .. } = self.workload;
        let accumulator = &scenario.accumulators[index];
        let kind = castally.kinds.get(&accumulator.kind);
        let kind = kind.ok_or_else(|| format!("there is no kind `{}`", accumulator.kind))?;
        let cell_type = data.input.cell_type(accumulator, kind.usage().reads);
        let column = |name: &Option<String>| self.joined.columns.get(name.as_ref()?);
        let (of, by) = (column(&accumulator.of), column(&accumulator.by));
        let when = &self.joined.test(&accumulator.when);
        let adds_counts = |share: &Share| {
            accumulator.of.as_deref() == Some("count")
                && scenario.job.is_shuffled_at(share.step as usize)
        };
        let records_of = |share: &Share| {
            let (step, lineage) = (share.step as usize, self.lineage(share));
            match share.stopped_after {
                Some(stop) => lineage.reaching_until(step, share.partition, stop),
                None => lineage.reaching(step, share.partition),
            }
        };
        // A cell borrows its text, so the counts are spelt beforehand.
        let as_text =
            shares.iter().filter(|share| cell_type == CellType::Text && adds_counts(share));
        let counts = BTreeSet::from_iter(as_text.flat_map(records_of).flatten().map(|it| it.count));
        let spelt =
            &BTreeMap::from_iter(counts.into_iter().map(|count| (count, count.to_string())));
        let count_cell = move |count: u32| match cell_type {
            CellType::Unit => Cell::Unit,
            CellType::Int => Cell::Int(count.into()),
            CellType::Float => Cell::Float(count.into()),
            CellType::Text => Cell::Text(&spelt[&count]),
            CellType::Decimal(scale) => {
                Cell::Decimal { units: i64::from(count) * 10i64.pow(scale), scale }
            }
        };

        let cells_of = |share: &Share| {
            let of = of.filter(|_| !adds_counts(share));
            let cell = move |record: &Record| {
                let row = record.row as usize;
                let cell = of
                    .map_or_else(|| Some(count_cell(record.count)), |of| of.cell(row, cell_type))?;
                match (cell, by) {
                    (Cell::Decimal { units, scale }, Some(by)) => {
                        Some(Cell::Keyed { key: by.text(row)?, units, scale })
                    }
                    _ => Some(cell),
                }
            };
            records_of(share).map(move |records| {
                let chosen = records.iter().filter(|it| when.holds(it.row as usize, it.hit));
                let mut cells = Vec::with_capacity(records.len());
                cells.extend(chosen.filter_map(cell));
                cells
            })
        };
        let chunks = shares.iter().flat_map(cells_of).inspect(|cells| *adds += cells.len() as u64);
        kind.reference(accumulator, &mut chunks.flatten())
    }

    fn lineage(&self, share: &Share) -> &Lineage<'a> {
        &self.lineages[(share.segment - self.first) as usize]
    }
}
