//! The steps that add, filter and call, and their view of the columns that lookups found.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use castally_engine::{AnyAccumulator, MapBatch, Task, TaskError};
use castally_scenario::{
    Condition, Step,
    data::{Question, Table, Test},
};
use serde::{Deserialize, Serialize};

use super::{
    Environment,
    functions::Records,
    lookup::{LookUp, Shards},
};
use crate::{observation::Record, tally::Feed};

/// Adds every record to these accumulators, then filters or calls as the scenario's step says.
#[derive(Serialize, Deserialize)]
pub(super) struct Apply {
    /// Past the last step for a `foreach`.
    pub step: usize,
    /// Each with its index in the scenario.
    pub accumulators: Vec<(usize, AnyAccumulator)>,
    /// Where to find the rows of the tables whose columns the scenario uses.
    pub tables: Vec<LookUp>,
}

impl MapBatch for Apply {
    type In = Record;
    type Out = Record;

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Vec<Record>) -> Records + 't, TaskError> {
        let environment = task.resident::<Environment>()?;
        let (input, scenario) = (environment.input()?, &environment.scenario);
        let mut adders = Vec::new();
        for (index, accumulator) in &self.accumulators {
            adders.push(environment.tallies[*index].open(task, accumulator)?);
        }
        let call = match scenario.job.steps.get(self.step) {
            Some(Step::Call { name }) => environment.castally.steps.get(name),
            _ => None,
        };
        let reading = Reading::of(&self, environment, input);
        let columns = reading.columns();
        let is_joined = columns.iter().any(|column| input.found.contains_key(column));
        let on_input = (!is_joined).then(|| reading.on(input));
        let mut joiner =
            Joiner { task, environment, columns, waiting: self.tables, open: BTreeMap::new() };

        let mut work = move |(feeds, keep): &(Vec<Feed>, Test), records: &mut Vec<Record>| {
            adders.iter_mut().zip(feeds).for_each(|(add, feed)| add(feed, records));
            if !keep.is_always() {
                records.retain(|record| keep.holds(record.row as usize, record.hit));
            }
        };
        Ok(move |mut records: Vec<Record>| {
            if let Some(on_input) = &on_input {
                work(on_input, &mut records);
            } else {
                let joined = joiner.join(&records)?;
                let mut of_joined =
                    Vec::from_iter((0..).zip(&records).map(|(row, it)| Record { row, ..*it }));
                work(&reading.on(&joined), &mut of_joined);
                records = of_joined.iter().map(|it| records[it.row as usize]).collect();
            }
            Ok(match call {
                Some(call) => {
                    records.into_iter().filter_map(|record| call(input, record)).collect()
                }
                None => records,
            })
        })
    }
}

/// What a step reads of each record.
struct Reading<'a> {
    adds: Vec<Add<'a>>,
    keep: Question<String>,
}

struct Add<'a> {
    when: Question<String>,
    /// `None` to add the record's count.
    of: Option<&'a String>,
    by: Option<&'a String>,
    /// What one of a record's count comes to, in the accumulator's units.
    one: i64,
}

impl<'a> Reading<'a> {
    fn of(apply: &Apply, environment: &'a Environment, input: &Table) -> Self {
        let scenario = &environment.scenario;
        let is_shuffled = scenario.job.is_shuffled_at(apply.step);
        let add = |(index, _): &(usize, _)| {
            let accumulator = &scenario.accumulators[*index];
            Add {
                when: input.question(&accumulator.when),
                of: accumulator.of.as_ref().filter(|of| !(is_shuffled && *of == "count")),
                by: accumulator.by.as_ref(),
                one: 10i64.pow(environment.cell_types[*index].scale()),
            }
        };
        let keep = match scenario.job.steps.get(apply.step) {
            Some(Step::Filter { keep, .. }) => keep,
            _ => &Condition::Always,
        };
        Self { adds: apply.accumulators.iter().map(add).collect(), keep: input.question(keep) }
    }

    fn columns(&self) -> BTreeSet<String> {
        let of_adds =
            self.adds.iter().flat_map(|it| it.when.columns().into_iter().chain(it.of).chain(it.by));
        of_adds.chain(self.keep.columns()).cloned().collect()
    }

    fn on<'t>(&self, table: &'t Table) -> (Vec<Feed<'t>>, Test<'t>) {
        let column = |name: Option<&String>| table.columns.get(name?);
        let feed = |add: &Add| Feed {
            when: add.when.on(table),
            of: column(add.of),
            by: column(add.by),
            one: add.one,
        };
        (self.adds.iter().map(feed).collect(), self.keep.on(table))
    }
}

/// Makes a table of a batch of records, with the columns of the rows that their keys find in this
/// executor's copy of each table.
struct Joiner<'t> {
    task: &'t Task<'t>,
    environment: &'t Environment,
    columns: BTreeSet<String>,
    waiting: Vec<LookUp>,
    open: BTreeMap<&'t str, Shards<'t>>,
}

impl Joiner<'_> {
    fn join(&mut self, records: &[Record]) -> Result<Table, TaskError> {
        let input = self.environment.input()?;
        let rows = Vec::from_iter(records.iter().map(|record| record.row as usize));
        let mut joined = input.select(&rows, self.columns.iter());
        for (name, found) in input.found.iter().filter(|(name, _)| self.columns.contains(*name)) {
            let shards = match self.open.entry(&found.table) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(place) => {
                    let lookup = self.waiting.iter().find(|it| it.table == found.table);
                    let lookup =
                        lookup.ok_or_else(|| TaskError::new("a table was never published"))?;
                    place.insert(lookup.clone().shards(self.task)?)
                }
            };
            joined.columns.insert(name.clone(), found.column(name, shards.values(&rows)?)?);
        }
        Ok(joined)
    }
}
