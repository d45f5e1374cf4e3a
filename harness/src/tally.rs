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
    pub when: Test<'a>,
    /// `None` to add the record's count.
    pub of: Option<&'a Column>,
    pub by: Option<&'a Column>,
    /// What one of a record's count comes to, in the accumulator's units.
    pub one: i64,
}

pub type Adder<'a> = Box<dyn FnMut(&Feed, &[Record]) + 'a>;

/// An accumulator's zero with its type erased. Every fitting [`Accumulate`] is one.
pub trait Tally: Send + Sync {
    fn declare(&self, cluster: &Cluster, name: &str) -> Result<AnyAccumulator, Error>;
    fn read(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Reading;
    fn reset(&self, cluster: &Cluster, accumulator: &AnyAccumulator) -> Result<(), Error>;
    fn open<'a>(
        &self,
        task: &'a Task,
        accumulator: &AnyAccumulator,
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
    ) -> Result<Adder<'a>, TaskError> {
        let mut local = task.local(&typed::<A>(accumulator)?)?;
        Ok(Box::new(move |feed, records| {
            if feed.when.is_always() {
                return A::Item::each(feed, records.iter(), |item| local.add(item));
            }
            let chosen = records.iter().filter(|it| feed.when.holds(it.row as usize, it.hit));
            A::Item::each(feed, chosen, |item| local.add(item));
        }))
    }
}

/// What a kind can take from a cell. `f64` also takes whole numbers.
pub trait Item {
    /// Calls `add` for each record that has a cell to add.
    fn each<'a>(feed: &Feed, records: impl Iterator<Item = &'a Record>, add: impl FnMut(&Self));
}

impl Item for () {
    #[inline]
    fn each<'a>(_: &Feed, records: impl Iterator<Item = &'a Record>, mut add: impl FnMut(&())) {
        records.for_each(|_| add(&()));
    }
}

impl Item for i64 {
    #[inline]
    fn each<'a>(
        feed: &Feed,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match feed.of {
            None => records.for_each(|record| add(&(i64::from(record.count) * feed.one))),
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
        feed: &Feed,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match feed.of {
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
        feed: &Feed,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        match feed.of {
            None => records.for_each(|record| add(&record.count.to_string())),
            Some(column) => rows(records).filter_map(|row| column.text(row)).for_each(add),
        }
    }
}

impl Item for (String, i64) {
    #[inline]
    fn each<'a>(
        feed: &Feed,
        records: impl Iterator<Item = &'a Record>,
        mut add: impl FnMut(&Self),
    ) {
        let mut item = (String::new(), 0);
        for record in records {
            let row = record.row as usize;
            let units = feed.of.map_or(Some(i64::from(record.count) * feed.one), |of| of.int(row));
            if let Some((key, units)) = feed.by.and_then(|by| by.text(row)).zip(units) {
                key.clone_into(&mut item.0);
                item.1 = units;
                add(&item);
            }
        }
    }
}

#[inline]
fn rows<'a>(records: impl Iterator<Item = &'a Record>) -> impl Iterator<Item = usize> {
    records.map(|record| record.row as usize)
}
