//! `sum`.

use serde::{Deserialize, Serialize};

use crate::{Accumulate, MergeOrder, Unreadable};

/// The sum of whole numbers.
///
/// It is held in 128 bits, so a partial sum may leave the range of `i64` and come back. A total
/// outside that range is an error on read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sum(i128);

impl Accumulate for Sum {
    type Item = i64;
    type Value = i64;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, item: &i64) {
        self.0 += i128::from(*item);
    }

    fn merge(&mut self, other: &Self) {
        self.0 = self.0.saturating_add(other.0);
    }

    fn value(&self) -> Result<i64, Unreadable> {
        let total = self.0;
        i64::try_from(total).map_err(|_| Unreadable(format!("the sum {total} overflows 64 bits")))
    }
}
