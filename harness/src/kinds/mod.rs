//! The accumulator kinds that scenarios can name, each with a naive reference form.

mod agreement;
mod built_in;
mod custom;
mod decimals;
mod reference;

use std::sync::Arc;

use castally_laws::Laws;
use castally_scenario::{
    Accumulator,
    data::{Cell, CellType, KindUse},
};
pub use custom::{Custom, FromCell, Registrable};
use serde_json::Value;

use crate::{observation::Reading, tally::Tally};

pub trait Kind: Send + Sync {
    fn usage(&self) -> KindUse;

    /// The state that the engine starts from, for cells of this type.
    fn zero(&self, accumulator: &Accumulator, cells: CellType) -> Box<dyn Tally>;

    /// The true value of these cells, in this order, by none of the engine's merging.
    fn reference(
        &self,
        accumulator: &Accumulator,
        cells: &mut dyn Iterator<Item = Cell>,
    ) -> Reading;

    /// Whether `observed` is right, given the reference value. With `spark_semantics`, order
    /// and rounding may differ.
    fn agrees(&self, reference: &Value, observed: &Value, spark_semantics: bool) -> bool;

    /// A check of its merge laws.
    fn laws(&self) -> Laws;
}

#[derive(Clone, Default)]
pub struct Kinds(Vec<Arc<dyn Kind>>);

impl Kinds {
    pub fn built_in() -> Self {
        Self(built_in::ALL.iter().map(|&kind| Arc::new(kind) as _).collect())
    }

    /// Adds a kind of your own, such as a [`Custom`] one. It replaces any other of its name.
    pub fn register(&mut self, kind: impl Kind + 'static) {
        self.0.retain(|other| other.usage().name != kind.usage().name);
        self.0.push(Arc::new(kind));
    }

    pub fn get(&self, name: &str) -> Option<&Arc<dyn Kind>> {
        self.0.iter().find(|kind| kind.usage().name == name)
    }

    pub fn usages(&self) -> Vec<KindUse> {
        self.0.iter().map(|kind| kind.usage()).collect()
    }
}
