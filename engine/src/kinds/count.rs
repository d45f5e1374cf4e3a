//! `count`.

use serde::{Deserialize, Serialize};

use crate::{Accumulate, MergeOrder, Unreadable};

/// How many times it was added to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Count(u64);

impl Accumulate for Count {
    type Item = ();
    type Value = u64;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, (): &()) {
        self.0 += 1;
    }

    fn merge(&mut self, other: &Self) {
        self.0 = self.0.saturating_add(other.0);
    }

    fn value(&self) -> Result<u64, Unreadable> {
        Ok(self.0)
    }
}
