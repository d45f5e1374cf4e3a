//! A user's own accumulator as a kind.

use castally_engine::{Equality, MergeOrder};
use castally_laws::{Checkable, Laws, Likeness, likeness};
use castally_scenario::{
    Accumulator,
    data::{Cell, CellType, KindUse, Reads},
};
use serde_json::Value;

use super::{Kind, reference::number};
use crate::{
    Json,
    observation::Reading,
    tally::{Item, Tally},
};

/// An [`Accumulate`](castally_engine::Accumulate) that adds `()`, `i64`, `f64` or `str`, and whose
/// value is `PartialEq` and `Serialize`.
pub trait Registrable: Checkable<Item: FromCell> {}

impl<A: Checkable<Item: FromCell>> Registrable for A {}

/// An item that the oracle can take from a cell.
pub trait FromCell: Item {
    const READS: Reads;

    /// Calls `add` with the cell's item, if it holds one.
    fn offer(cell: Cell, add: impl FnOnce(&Self));
}

impl FromCell for () {
    const READS: Reads = Reads::Nothing;

    fn offer(_: Cell, add: impl FnOnce(&Self)) {
        add(&());
    }
}

impl FromCell for i64 {
    const READS: Reads = Reads::WholeNumbers;

    fn offer(cell: Cell, add: impl FnOnce(&Self)) {
        if let Cell::Int(int) = cell {
            add(&int);
        }
    }
}

impl FromCell for f64 {
    const READS: Reads = Reads::Numbers;

    fn offer(cell: Cell, add: impl FnOnce(&Self)) {
        number(cell).as_ref().map(add);
    }
}

impl FromCell for str {
    const READS: Reads = Reads::Text;

    fn offer(cell: Cell, add: impl FnOnce(&Self)) {
        if let Cell::Text(text) = cell {
            add(text);
        }
    }
}

/// A kind of your own. Its true value is that of one state to which every item is added in order,
/// so the oracle relies on its `add` and tests its `merge`.
pub struct Custom<A> {
    name: String,
    zero: A,
    same: fn(&Value, &Value) -> bool,
}

impl<A: Registrable> Custom<A> {
    /// The kind that scenarios call `name`, whose empty state is `zero`.
    pub fn new(name: &str, zero: A) -> Self {
        Self { name: name.into(), zero, same: |_, _| false }
    }

    /// Also takes two values, as JSON, to be equal when `same` says so. A kind with
    /// [`Equality::Bounded`] needs this.
    pub fn same_when(self, same: fn(&Value, &Value) -> bool) -> Self {
        Self { same, ..self }
    }
}

impl<A: Registrable> Kind for Custom<A> {
    fn usage(&self) -> KindUse {
        let reads = A::Item::READS;
        KindUse { name: self.name.clone(), reads, takes_k: false, takes_bounds: false }
    }

    fn zero(&self, _: &Accumulator, _: CellType) -> Box<dyn Tally> {
        Box::new(self.zero.zero())
    }

    fn reference(&self, _: &Accumulator, cells: &mut dyn Iterator<Item = Cell>) -> Reading {
        let mut state = self.zero.zero();
        cells.for_each(|cell| A::Item::offer(cell, |item| state.add(item)));
        let value = state.value().map_err(|unreadable| unreadable.0)?;
        // With its keys sorted, as results keep them.
        Json::of(&Json::of(&value)?.parse())
    }

    fn agrees(&self, reference: &Value, observed: &Value, spark_semantics: bool) -> bool {
        let agrees = match likeness(reference, observed) {
            Likeness::Exact => true,
            Likeness::Rounding => spark_semantics || A::EQUALITY != Equality::Exact,
            // Without an order of merges, a list can only stand for a set.
            Likeness::Reordered => spark_semantics || A::MERGE_ORDER == MergeOrder::Any,
            Likeness::Bounded | Likeness::Different => false,
        };
        agrees || (self.same)(reference, observed)
    }

    fn laws(&self) -> Laws {
        Laws::of(self.zero.zero()).named(&self.name).same_when(self.same)
    }
}
