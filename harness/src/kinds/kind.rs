//! What castally needs to know of an accumulator kind.

use castally_laws::Laws;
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

    /// A check of its merge laws.
    fn laws(&self) -> Laws;
}
