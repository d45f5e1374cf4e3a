//! The true value of each built-in kind, worked out plainly and with none of the engine's code.

use std::{
    cmp::{Ordering, Reverse},
    collections::{BTreeMap, BTreeSet},
};

use castally_scenario::{Number, data::Cell};
use foldhash::HashMap;
use serde_json::json;

use super::decimals::total;
use crate::{Json, observation::Reading};

pub(super) type Cells<'a, 'text> = &'a mut dyn Iterator<Item = Cell<'text>>;

pub(super) fn number(cell: Cell) -> Option<f64> {
    match cell {
        Cell::Int(int) => Some(int as f64),
        Cell::Float(float) => Some(float),
        _ => None,
    }
}

pub(super) fn texts<'text>(cells: Cells<'_, 'text>) -> impl Iterator<Item = &'text str> {
    cells.filter_map(|cell| if let Cell::Text(text) = cell { Some(text) } else { None })
}

pub(super) fn order(a: &Cell, b: &Cell) -> Ordering {
    match (a, b) {
        (Cell::Int(a), Cell::Int(b)) => a.cmp(b),
        (Cell::Float(a), Cell::Float(b)) => a.total_cmp(b),
        _ => Ordering::Equal,
    }
}

pub(super) fn shown(cell: Option<Cell>) -> Reading {
    match cell {
        Some(Cell::Int(int)) => Json::of(&int),
        cell => Json::of(&cell.and_then(number)),
    }
}

pub(super) fn sum(cells: Cells) -> Reading {
    let (units, scale) = cells.fold((0, 0), |(sum, known), cell| match cell {
        Cell::Int(int) => (sum + i128::from(int), known),
        Cell::Decimal { units, scale } => (sum + i128::from(units), scale),
        _ => (sum, known),
    });
    Json::of(&total(units, scale)?)
}

pub(super) fn sum_by_key(cells: Cells) -> Reading {
    let mut sums: BTreeMap<&str, (i128, u32)> = BTreeMap::new();
    for cell in cells {
        if let Cell::Keyed { key, units, scale } = cell {
            sums.entry(key).or_insert((0, scale)).0 += i128::from(units);
        }
    }
    let totals = sums.into_iter().map(|(key, (units, scale))| Ok((key, total(units, scale)?)));
    Json::of(&totals.collect::<Result<BTreeMap<_, _>, String>>()?)
}

pub(super) fn float_sum(cells: Cells) -> Reading {
    let total = exact_sum(cells.filter_map(number));
    if total.is_finite() {
        Json::of(&total)
    } else {
        Err("the sum overflows a 64-bit float".into())
    }
}

/// The correctly rounded sum, by Shewchuk's expansions (1997): the running total is a list of
/// doubles that do not overlap, from the least.
fn exact_sum(numbers: impl Iterator<Item = f64>) -> f64 {
    let mut expansion: Vec<f64> = Vec::new();
    for mut carried in numbers {
        expansion.retain_mut(|part| {
            (carried, *part) = sum_and_error(carried, *part);
            *part != 0.0
        });
        if !carried.is_finite() {
            return carried;
        }
        expansion.push(carried);
    }
    let (mut total, mut error) = (0.0, 0.0);
    while let Some(part) = expansion.pop_if(|_| error == 0.0) {
        (total, error) = sum_and_error(total, part);
    }
    // What looked like a tie is none if the parts below lean the same way as the error.
    let leans = expansion.last().is_some_and(|below| (*below < 0.0) == (error < 0.0));
    match sum_and_error(total, 2.0 * error) {
        (neighbour, 0.0) if leans => neighbour,
        _ => total,
    }
}

/// Knuth's two-sum: the rounded sum, and exactly what rounding lost.
fn sum_and_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

pub(super) fn stats(cells: Cells) -> Reading {
    let numbers: Vec<f64> = cells.filter_map(number).collect();
    if numbers.is_empty() {
        return Json::of(&json!({ "count": 0, "mean": null, "variance": null }));
    }
    let count = numbers.len() as f64;
    let mean = exact_sum(numbers.iter().copied()) / count;
    let variance = numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / count;
    if !variance.is_finite() {
        return Err("the mean or the variance is not a finite number".into());
    }
    Json::of(&json!({ "count": numbers.len(), "mean": mean, "variance": variance }))
}

pub(super) fn counts<'text>(cells: Cells<'_, 'text>) -> HashMap<&'text str, u64> {
    let mut counts = HashMap::default();
    texts(cells).for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

pub(super) fn set(cells: Cells) -> Reading {
    Json::of(&BTreeSet::from_iter(counts(cells).into_keys()))
}

pub(super) fn count_by_key(cells: Cells) -> Reading {
    Json::of(&BTreeMap::from_iter(counts(cells)))
}

pub(super) fn top(k: usize, cells: Cells) -> Reading {
    let mut counts: Vec<_> = counts(cells).into_iter().collect();
    counts.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
    counts.truncate(k);
    Json::of(&counts)
}

/// Every count, since the sketch states a bound for every key.
pub(super) fn hitters(k: usize, cells: Cells) -> Reading {
    let counts = BTreeMap::from_iter(counts(cells));
    Json::of(&json!({ "counts": counts, "k": k, "total": counts.values().sum::<u64>() }))
}

pub(super) fn histogram(bounds: &[f64], cells: Cells) -> Reading {
    let mut counts = vec![0u64; bounds.len() + 1];
    let exact = |cell| match cell {
        Cell::Int(int) => Some(Number::Whole(int)),
        cell => number(cell).map(Number::Float),
    };
    for number in cells.filter_map(exact) {
        counts[bounds
            .iter()
            .filter(|&&bound| number.compare(Number::Float(bound)).is_gt())
            .count()] += 1;
    }
    let buckets = counts.iter().enumerate();
    let bucket = |(bucket, count)| json!({ "up_to": bounds.get::<usize>(bucket), "count": count });
    Json::of(&Vec::from_iter(buckets.map(bucket)))
}
