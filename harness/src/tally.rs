//! Connects an accumulator kind to the cells of the input.

use castally_engine::{Accumulate, Accumulator, AnyAccumulator, Cluster, Error, Task, TaskError};
use castally_scenario::data::{Column, Test};
use serde::Serialize;

use crate::{
    Json,
    observation::{Reading, Record},
};

/// Which records add to an accumulator, and what.
pub struct Feed<'a> {
    /// `None` if all do.
    pub when: Option<Test<'a>>,
    /// `None` to add the record's count.
    pub of: Option<&'a Column>,
}

pub type Adder<'a> = Box<dyn FnMut(&[Record]) + 'a>;

/// An accumulator's zero with its type erased. Every fitting [`Accumulate`] is one.
pub trait Tally: Send + Sync {
    fn declare(&self, cluster: &Cluster, name: &str) -> Result<AnyAccumulator, Error>;
    fn read(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Reading;
    fn reset(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Result<(), Error>;
    fn open<'a>(
        &self,
        task: &'a Task,
        accumulator: &AnyAccumulator,
        feed: Feed<'a>,
    ) -> Result<Adder<'a>, TaskError>;
}

fn typed<A: Accumulate>(accumulator: &AnyAccumulator) -> Result<Accumulator<A>, Error> {
    accumulator.typed().ok_or(Error::ForeignHandle)
}

impl<A: Accumulate<Item: Item, Value: Serialize>> Tally for A {
    fn declare(&self, cluster: &Cluster, name: &str) -> Result<AnyAccumulator, Error> {
        Ok(cluster.accumulator(name, self.clone())?.untyped())
    }

    fn read(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Reading {
        let value = typed::<A>(accumulator).and_then(|accumulator| cluster.value(&accumulator));
        Json::of(&value.map_err(|error| error.to_string())?)
    }

    fn reset(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Result<(), Error> {
        cluster.reset(&typed::<A>(accumulator)?)
    }

    fn open<'a>(
        &self,
        task: &'a Task,
        accumulator: &AnyAccumulator,
        feed: Feed<'a>,
    ) -> Result<Adder<'a>, TaskError> {
        let mut local = task.local(&typed::<A>(accumulator)?)?;
        Ok(Box::new(move |records| match &feed.when {
            None => A::Item::each(feed.of, records.iter(), |item| local.add(item)),
            Some(test) => {
                let chosen =
                    records.iter().filter(|record| test.holds(record.row as usize, record.hit));
                A::Item::each(feed.of, chosen, |item| local.add(item));
            }
        }))
    }
}

/// What a kind can take from a cell. `f64` also takes whole numbers.
pub trait Item {
    /// Calls `add` for each record that has a cell in `column`.
    fn each<'a>(
        column: Option<&Column>,
        records: impl Iterator<Item = &'a Record>,
        add: impl FnMut(&Self),
    );
}

impl Item for () {
    #[inline]
    fn each<'a>(
        _: Option<&Column>,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&()),
    ) {
        records.for_each(|_| add(&()));
    }
}

impl Item for i64 {
    #[inline]
    fn each<'a>(
        column: Option<&Column>,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match column {
            None => records.for_each(|record| add(&record.count.into())),
            // A sum is so cheap that asking about each cell would be much of its time.
            Some(Column { ints, missing, .. }) if missing.is_empty() => {
                rows(records).for_each(|row| add(&ints.get(row)));
            }
            Some(column) => {
                rows(records).filter_map(|row| column.int(row)).for_each(|int| add(&int))
            }
        }
    }
}

impl Item for f64 {
    #[inline]
    fn each<'a>(
        column: Option<&Column>,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match column {
            None => records.for_each(|record| add(&record.count.into())),
            Some(column) => {
                rows(records).filter_map(|row| column.number(row)).for_each(|number| add(&number))
            }
        }
    }
}

impl Item for str {
    #[inline]
    fn each<'a>(
        column: Option<&Column>,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match column {
            None => records.for_each(|record| add(&record.count.to_string())),
            Some(column) => rows(records).filter_map(|row| column.text(row)).for_each(add),
        }
    }
}

#[inline]
fn rows<'a>(records: impl Iterator<Item = &'a Record>) -> impl Iterator<Item = usize> {
    records.map(|record| record.row as usize)
}
