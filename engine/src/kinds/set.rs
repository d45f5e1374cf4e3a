//! `set`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::key_table::KeyTable;
use crate::{Accumulate, MergeOrder, Unreadable};

/// The distinct texts that were added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Set(KeyTable<()>);

impl Accumulate for Set {
    type Item = str;
    type Value = BTreeSet<String>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;
    const BOUNDED_ALTERNATIVE: Option<&'static str> = Some("distinct");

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
        Ok(self.0.settled().entries(|()| true).map(|(key, ())| key).collect())
    }

    fn footprint(&self) -> u64 {
        self.0.footprint()
    }
}
