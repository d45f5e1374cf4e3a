//! When an observed value is right without being equal to the reference.
//!
//! Each function takes the reference first. A value of the wrong shape never agrees.

use std::collections::BTreeMap;

use castally_engine::kinds::{Distinct, Estimate, HeavyHitters, Hitters, Summary};
use serde::Deserialize;
use serde_json::Value;

/// Far above what rounding gathers over billions of adds, relative to the size of the numbers.
const ROUNDING: f64 = 1e-9;

/// Equal, though one may be written `2` and the other `2.0`.
pub(super) fn same_number(reference: &Value, observed: &Value) -> bool {
    reference == observed
        || reference.is_f64() != observed.is_f64() && reference.as_f64() == observed.as_f64()
}

pub(super) fn rounded_sum(reference: &Value, observed: &Value) -> bool {
    let both = reference.as_f64().zip(observed.as_f64());
    both.is_some_and(|(exact, seen)| (exact - seen).abs() <= ROUNDING * exact.abs().max(1.0))
}

pub(super) fn rounded_stats(reference: &Value, observed: &Value) -> bool {
    let (Ok(exact), Ok(seen)) = (Summary::deserialize(reference), Summary::deserialize(observed))
    else {
        return false;
    };
    let (Some((mean, variance)), Some((seen_mean, seen_variance))) =
        (exact.mean.zip(exact.variance), seen.mean.zip(seen.variance))
    else {
        return exact == seen;
    };
    // An error in the running mean shifts every distance from it, and so the deviation.
    let slack = ROUNDING * (mean.abs() + variance.sqrt());
    exact.count == seen.count
        && (mean - seen_mean).abs() <= slack
        && (variance.sqrt() - seen_variance.sqrt()).abs() <= slack
}

pub(super) fn same_texts_in_any_order(reference: &Value, observed: &Value) -> bool {
    let sorted = |list| {
        let mut texts = Vec::<&str>::deserialize(list).ok()?;
        texts.sort_unstable();
        Some(texts)
    };
    sorted(reference).is_some_and(|texts| Some(texts) == sorted(observed))
}

pub(super) fn estimate_within_bounds(reference: &Value, observed: &Value) -> bool {
    let (Some(exact), Ok(seen)) = (reference.as_u64(), Estimate::deserialize(observed)) else {
        return false;
    };
    let reach = (seen.estimate as f64 * Distinct::RELATIVE_ERROR) as u64 + 1;
    (seen.at_least..=seen.at_most).contains(&exact) && exact.abs_diff(seen.estimate) <= reach
}

pub(super) fn hitters_within_bounds(reference: &Value, observed: &Value) -> bool {
    #[derive(Deserialize)]
    struct Exact<'a> {
        k: usize,
        total: u64,
        #[serde(borrow)]
        counts: BTreeMap<&'a str, u64>,
    }
    let (Ok(mut exact), Ok(seen)) = (Exact::deserialize(reference), Hitters::deserialize(observed))
    else {
        return false;
    };
    let error = (exact.total as f64 * HeavyHitters::RELATIVE_ERROR) as u64;
    let listed_are_right = seen.top.iter().all(|hitter| {
        let count = exact.counts.remove(hitter.key.as_str());
        count.is_some_and(|count| (hitter.at_least..=hitter.at_most).contains(&count))
            && hitter.at_most - hitter.at_least <= error
    });
    // The bound on the other keys must not be so high that it could hide a heavier one.
    let ceiling = match seen.top.last() {
        Some(last) if seen.top.len() == exact.k => last.at_most,
        _ => error,
    };
    listed_are_right
        && seen.total == exact.total
        && seen.top.len() <= exact.k
        && seen.top.is_sorted_by(|a, b| a.at_most >= b.at_most)
        && seen.others_at_most <= ceiling
        && exact.counts.values().all(|&count| count <= seen.others_at_most)
}

/// Whether two sketches could both be right about the same input.
pub(super) fn hitters_overlap(a: &Value, b: &Value) -> bool {
    let (Ok(a), Ok(b)) = (Hitters::deserialize(a), Hitters::deserialize(b)) else { return false };
    let allows = |one: &Hitters, other: &Hitters| {
        other.top.iter().all(|hitter| {
            let listed = one.top.iter().find(|listed| listed.key == hitter.key);
            hitter.at_least <= listed.map_or(one.others_at_most, |listed| listed.at_most)
        })
    };
    a.total == b.total && allows(&a, &b) && allows(&b, &a)
}
