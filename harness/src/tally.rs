//! Connects an accumulator kind to the cells of the input.

use castally_engine::{Accumulate, Accumulator, AnyAccumulator, Cluster, Error, Task, TaskError};
use castally_scenario::data::{Cell, CellType, Column, Test};
use serde::Serialize;

use crate::observation::{Reading, Record};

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
        serde_json::to_value(value.map_err(|error| error.to_string())?)
            .map_err(|error| error.to_string())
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

fn cells<'a, 'c>(
    column: &'c Column,
    cell_type: CellType,
    records: impl Iterator<Item = &'a Record>,
) -> impl Iterator<Item = Cell<'c>> {
    records.filter_map(move |record| column.cell(record.row as usize, cell_type))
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

/// Implements [`Item`] for the contents of one variant of [`Cell`].
macro_rules! item {
    ($item:ty, $variant:ident, $from_count:expr) => {
        impl Item for $item {
            #[inline]
            fn each<'a>(
                column: Option<&Column>,
                records: impl Iterator<Item = &'a Record>,
                mut add: impl FnMut(&Self),
            ) {
                let Some(column) = column else {
                    return records.for_each(|record| add(&$from_count(record.count)));
                };
                cells(column, CellType::$variant, records).for_each(|cell| {
                    if let Cell::$variant(item) = cell {
                        add(&item);
                    }
                });
            }
        }
    };
}

item!(i64, Int, i64::from);
item!(f64, Float, f64::from);
item!(str, Text, |count: u32| count.to_string());
