//! `top-k`.

use serde::{Deserialize, Serialize};

use super::CountByKey;
use crate::{Accumulate, MergeOrder, Unreadable};

/// The `k` most frequent keys with their exact counts, highest first, ties broken by key.
///
/// It keeps every key: one that leads overall need not lead in any partition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TopK {
    k: usize,
    counts: CountByKey,
}

impl TopK {
    pub fn new(k: usize) -> Self {
        Self { k, counts: CountByKey::default() }
    }
}

impl Accumulate for TopK {
    type Item = str;
    type Value = Vec<(String, u64)>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;
    const BOUNDED_ALTERNATIVE: Option<&'static str> = CountByKey::BOUNDED_ALTERNATIVE;

    fn zero(&self) -> Self {
        Self::new(self.k)
    }

    #[inline]
    fn add(&mut self, key: &str) {
        self.counts.add(key);
    }

    fn merge(&mut self, other: &Self) {
        self.counts.merge(&other.counts);
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        Ok(self.counts.top(self.k))
    }

    fn footprint(&self) -> u64 {
        self.counts.footprint()
    }
}
