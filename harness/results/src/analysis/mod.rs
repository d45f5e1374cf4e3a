//! What a sweep shows: its axes, the effect of each, and that effect in sentences.

mod comparison;
mod effect;
mod findings;
pub mod method;
pub mod metrics;
mod pace;
mod ranking;
mod sweep;
mod trend;

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
};

pub use findings::{checks, findings};
pub use sweep::{Dimension, Row, Sweep};

/// `a`, `a and b`, `a, b and c`, or the first few and how many more.
pub fn listed(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    const MOST: usize = 5;
    let mut items: Vec<String> = items.into_iter().map(Into::into).collect();
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The items under each key, with the keys in the order in which they first appear.
pub fn grouped<K: Clone + Eq + Hash, T>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    let mut places = HashMap::new();
    for (key, item) in items {
        let place = *places.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// Each item once, in the order in which they first appear.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
