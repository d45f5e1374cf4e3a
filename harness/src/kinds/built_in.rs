//! The table of built-in kinds.

use castally_engine::kinds::{
    Count, CountByKey, Distinct, FloatSum, HeavyHitters, Histogram, List, Max, Min, Set, Stats,
    Sum, TopK,
};
use castally_laws::Laws;
use castally_scenario::{
    Accumulator,
    data::{Cell, CellType, KindUse, Reads},
};
use serde_json::Value;

use super::{
    Kind, agreement,
    decimals::{DecimalSum, SumByKey, WholeHistogram},
    reference::{self, Cells},
};
use crate::{Json, observation::Reading, tally::Tally};

const DEFAULT_K: usize = 10;
const DEFAULT_BOUNDS: [f64; 13] =
    [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0, 5000.0, 10000.0];

#[derive(Clone, Copy)]
pub(super) struct BuiltIn {
    name: &'static str,
    reads: Reads,
    takes: Takes,
    zero: fn(&Accumulator, CellType) -> Box<dyn Tally>,
    reference: fn(&Accumulator, Cells) -> Reading,
    agrees: fn(&Value, &Value) -> bool,
    /// What else is right under Spark's semantics.
    agrees_on_spark: fn(&Value, &Value) -> bool,
    laws: fn() -> Laws,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    K,
    Bounds,
}

const COUNT: BuiltIn = BuiltIn {
    name: "count",
    reads: Reads::Nothing,
    takes: Takes::Nothing,
    zero: |_, _| Box::new(Count::default()),
    reference: |_, cells| Json::of(&cells.count()),
    agrees: Value::eq,
    agrees_on_spark: |_, _| false,
    laws: || Laws::of(Count::default()),
};
const OF_NUMBERS: BuiltIn = BuiltIn { reads: Reads::Numbers, ..COUNT };
const OF_TEXT: BuiltIn = BuiltIn { reads: Reads::Text, ..COUNT };

pub(super) const ALL: &[BuiltIn] = &[
    COUNT,
    BuiltIn {
        name: "sum",
        reads: Reads::Decimals,
        zero: |_, cells| match cells {
            CellType::Decimal(scale) => Box::new(DecimalSum::new(scale)),
            _ => Box::new(Sum::default()),
        },
        reference: |_, cells| reference::sum(cells),
        laws: || Laws::of(Sum::default()),
        ..COUNT
    },
    BuiltIn {
        name: "float-sum",
        zero: |_, _| Box::new(FloatSum::default()),
        reference: |_, cells| reference::float_sum(cells),
        agrees: agreement::same_number,
        agrees_on_spark: agreement::rounded_sum,
        laws: || Laws::of(FloatSum::default()),
        ..OF_NUMBERS
    },
    BuiltIn {
        name: "min",
        zero: |_, cells| match cells {
            CellType::Int => Box::new(Min::<i64>::default()),
            _ => Box::new(Min::<f64>::default()),
        },
        reference: |_, cells| reference::shown(cells.min_by(reference::order)),
        agrees: agreement::same_number,
        laws: || Laws::of(Min::<f64>::default()),
        ..OF_NUMBERS
    },
    BuiltIn {
        name: "max",
        zero: |_, cells| match cells {
            CellType::Int => Box::new(Max::<i64>::default()),
            _ => Box::new(Max::<f64>::default()),
        },
        reference: |_, cells| reference::shown(cells.max_by(reference::order)),
        agrees: agreement::same_number,
        laws: || Laws::of(Max::<f64>::default()),
        ..OF_NUMBERS
    },
    BuiltIn {
        name: "stats",
        zero: |_, _| Box::new(Stats::default()),
        reference: |_, cells| reference::stats(cells),
        agrees: agreement::rounded_stats,
        laws: || Laws::of(Stats::default()),
        ..OF_NUMBERS
    },
    BuiltIn {
        name: "list",
        zero: |_, _| Box::new(List::<str>::default()),
        reference: |_, cells| Json::of(&Vec::from_iter(reference::texts(cells))),
        agrees_on_spark: agreement::same_texts_in_any_order,
        laws: || Laws::of(List::<str>::default()),
        ..OF_TEXT
    },
    BuiltIn {
        name: "set",
        zero: |_, _| Box::new(Set::default()),
        reference: |_, cells| reference::set(cells),
        agrees_on_spark: agreement::same_texts_in_any_order,
        laws: || Laws::of(Set::default()),
        ..OF_TEXT
    },
    BuiltIn {
        name: "count-by-key",
        zero: |_, _| Box::new(CountByKey::default()),
        reference: |_, cells| reference::count_by_key(cells),
        laws: || Laws::of(CountByKey::default()),
        ..OF_TEXT
    },
    BuiltIn {
        name: "sum-by-key",
        reads: Reads::DecimalsByKey,
        zero: |_, cells| Box::new(SumByKey::new(cells.scale())),
        reference: |_, cells| reference::sum_by_key(cells),
        laws: || {
            let items = [("a", 1999), ("a", -5), ("b", 0), ("b", 250), ("c", 1)];
            Laws::of(SumByKey::new(2)).elements(items).expect("pairs have a form in JSON")
        },
        ..COUNT
    },
    BuiltIn {
        name: "top-k",
        takes: Takes::K,
        zero: |accumulator, _| Box::new(TopK::new(k(accumulator))),
        reference: |accumulator, cells| reference::top(k(accumulator), cells),
        laws: || Laws::of(TopK::new(DEFAULT_K)),
        ..OF_TEXT
    },
    BuiltIn {
        name: "heavy-hitters",
        takes: Takes::K,
        zero: |accumulator, _| Box::new(HeavyHitters::new(k(accumulator))),
        reference: |accumulator, cells| reference::hitters(k(accumulator), cells),
        agrees: agreement::hitters_within_bounds,
        laws: || Laws::of(HeavyHitters::new(DEFAULT_K)).same_when(agreement::hitters_overlap),
        ..OF_TEXT
    },
    BuiltIn {
        name: "distinct",
        zero: |_, _| Box::new(Distinct::default()),
        reference: |_, cells| Json::of(&reference::counts(cells).len()),
        agrees: agreement::estimate_within_bounds,
        laws: || Laws::of(Distinct::default()),
        ..OF_TEXT
    },
    BuiltIn {
        name: "histogram",
        takes: Takes::Bounds,
        zero: |accumulator, cells| match (
            Histogram::new(bounds(accumulator).iter().copied()),
            cells,
        ) {
            (histogram, CellType::Int) => Box::new(WholeHistogram(histogram)),
            (histogram, _) => Box::new(histogram),
        },
        reference: |accumulator, cells| reference::histogram(bounds(accumulator), cells),
        laws: || Laws::of(Histogram::new(DEFAULT_BOUNDS)),
        ..OF_NUMBERS
    },
];

fn k(accumulator: &Accumulator) -> usize {
    accumulator.k.map_or(DEFAULT_K, |k| k as usize)
}

fn bounds(accumulator: &Accumulator) -> &[f64] {
    accumulator.bounds.as_deref().unwrap_or(&DEFAULT_BOUNDS)
}

impl Kind for BuiltIn {
    fn usage(&self) -> KindUse {
        KindUse {
            name: self.name.into(),
            reads: self.reads,
            takes_k: self.takes == Takes::K,
            takes_bounds: self.takes == Takes::Bounds,
        }
    }

    fn zero(&self, accumulator: &Accumulator, cells: CellType) -> Box<dyn Tally> {
        (self.zero)(accumulator, cells)
    }

    fn reference(
        &self,
        accumulator: &Accumulator,
        cells: &mut dyn Iterator<Item = Cell>,
    ) -> Reading {
        (self.reference)(accumulator, cells)
    }

    fn agrees(&self, reference: &Value, observed: &Value, spark_semantics: bool) -> bool {
        (self.agrees)(reference, observed)
            || spark_semantics && (self.agrees_on_spark)(reference, observed)
    }

    fn laws(&self) -> Laws {
        (self.laws)().named(self.name)
    }
}
