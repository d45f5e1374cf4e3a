//! `set` and `count-by-key`, which differ only in what they keep for each key.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::key_table::KeyTable;
use crate::{Accumulate, MergeOrder, Unreadable};

macro_rules! per_key {
    ($(#[$doc:meta])* $kind:ident($kept:ty) -> $value:ty, $item:expr, bounded: $bounded:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        pub struct $kind(KeyTable<$kept>);

        impl Accumulate for $kind {
            type Item = str;
            type Value = $value;

            const MERGE_ORDER: MergeOrder = MergeOrder::Any;
            const BOUNDED_ALTERNATIVE: Option<&'static str> = Some($bounded);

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
                Ok(self.0.settled().entries(|_| true).map($item).collect())
            }

            fn footprint(&self) -> u64 {
                self.0.footprint()
            }
        }
    };
}

per_key! {
    /// The distinct texts that were added.
    Set(()) -> BTreeSet<String>, |(key, ())| key, bounded: "distinct"
}

per_key! {
    /// How many times each key was added.
    CountByKey(u64) -> BTreeMap<String, u64>, std::convert::identity, bounded: "heavy-hitters"
}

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
