//! `count-by-key`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::key_table::KeyTable;
use crate::{Accumulate, MergeOrder, Unreadable};

/// How many times each key was added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountByKey(KeyTable<u64>);

impl CountByKey {
    /// The `k` keys with the highest counts, highest first, ties in the byte order of the keys.
    pub(super) fn top(&self, k: usize) -> Vec<(String, u64)> {
        let table = self.0.settled();
        let mut counts: Vec<u64> = table.values().collect();
        let lowest = match counts.len().checked_sub(k.max(1)) {
            Some(rank) => *counts.select_nth_unstable(rank).1,
            None => 0,
        };
        let mut top: Vec<_> = table.entries(|count| count >= lowest).collect();
        top.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        top.truncate(k);
        top
    }
}

impl Accumulate for CountByKey {
    type Item = str;
    type Value = BTreeMap<String, u64>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;
    const BOUNDED_ALTERNATIVE: Option<&'static str> = Some("heavy-hitters");

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, key: &str) {
        self.0.add(key);
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        Ok(self.0.settled().entries(|_| true).collect())
    }

    fn footprint(&self) -> u64 {
        self.0.footprint()
    }
}
