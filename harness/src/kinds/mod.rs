//! The accumulator kinds that scenarios can name, each with a naive reference form.

mod agreement;
mod built_in;
mod reference;

use std::sync::Arc;

use castally_scenario::{
    Accumulator,
    data::{Cell, CellType, KindUse},
};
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
}

#[derive(Clone, Default)]
pub struct Kinds(Vec<Arc<dyn Kind>>);

impl Kinds {
    pub fn built_in() -> Self {
        Self(built_in::ALL.iter().map(|&kind| Arc::new(kind) as _).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<dyn Kind>> {
        self.0.iter().find(|kind| kind.usage().name == name)
    }

    pub fn usages(&self) -> Vec<KindUse> {
        self.0.iter().map(|kind| kind.usage()).collect()
    }
}
