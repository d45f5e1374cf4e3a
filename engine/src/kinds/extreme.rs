//! `min` and `max`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Accumulate, MergeOrder, Unreadable};

/// The least number added, if any.
pub type Min<T> = Extreme<T, false>;
/// The greatest number added, if any.
pub type Max<T> = Extreme<T, true>;

/// A number with a total order. Floats take that of [`f64::total_cmp`].
pub trait Number: Copy + Serialize + DeserializeOwned + Send + Sync + 'static {
    fn order(&self, other: &Self) -> Ordering;
}

impl Number for i64 {
    #[inline]
    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }
}

impl Number for f64 {
    #[inline]
    fn order(&self, other: &Self) -> Ordering {
        self.total_cmp(other)
    }
}

/// The state of [`Min`] and [`Max`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Extreme<T, const GREATEST: bool>(Option<T>);

impl<T: Number, const GREATEST: bool> Accumulate for Extreme<T, GREATEST> {
    type Item = T;
    type Value = Option<T>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self(None)
    }

    #[inline]
    fn add(&mut self, item: &T) {
        let beyond = if GREATEST { Ordering::Greater } else { Ordering::Less };
        if self.0.is_none_or(|held| item.order(&held) == beyond) {
            self.0 = Some(*item);
        }
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|item| self.add(item));
    }

    fn value(&self) -> Result<Option<T>, Unreadable> {
        Ok(self.0)
    }
}
