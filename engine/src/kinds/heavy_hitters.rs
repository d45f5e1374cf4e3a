//! `heavy-hitters`: the frequent-items sketch from Apache DataSketches, after Misra and Gries.

use datasketches::frequencies::{ErrorType, FrequentItemsSketch};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::blob::Blob;
use crate::{Accumulate, Equality, Unreadable};

/// The sketch's error is about 2.7 over its slots, a third of the stated bound.
const FEWEST_SLOTS: usize = 1 << 13;
const MOST_SLOTS: usize = 1 << 30;
/// A guess at the heap behind one key, which the sketch does not track.
const KEY_BYTES: usize = 32;

/// The `k` most frequent keys with bounds on their counts, in bounded memory.
///
/// The bounds always hold, and lie at most [`Self::RELATIVE_ERROR`] of all adds apart.
#[derive(Clone, Debug)]
pub struct HeavyHitters {
    k: usize,
    sketch: FrequentItemsSketch<String>,
}

/// The value of [`HeavyHitters`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hitters {
    /// How many keys were added, repeats included.
    pub total: u64,
    /// At most `k`, the most frequent first, ties broken by key.
    pub top: Vec<Hitter>,
    /// No key outside `top` was added more often than this.
    pub others_at_most: u64,
}

/// A key, and the range in which its count lies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hitter {
    pub key: String,
    pub at_least: u64,
    pub at_most: u64,
}

impl HeavyHitters {
    pub const RELATIVE_ERROR: f64 = 0.001;

    pub fn new(k: usize) -> Self {
        let slots = k.saturating_mul(8).clamp(FEWEST_SLOTS, MOST_SLOTS).next_power_of_two();
        Self { k, sketch: FrequentItemsSketch::new(slots).expect("the size is in range") }
    }
}

impl Accumulate for HeavyHitters {
    type Item = str;
    type Value = Hitters;

    const EQUALITY: Equality = Equality::Bounded;

    fn zero(&self) -> Self {
        Self::new(self.k)
    }

    #[inline]
    fn add(&mut self, key: &str) {
        self.sketch.update_ref(key);
    }

    fn merge(&mut self, other: &Self) {
        self.sketch.merge(&other.sketch);
    }

    fn value(&self) -> Result<Hitters, Unreadable> {
        let mut rows = self.sketch.frequent_items(ErrorType::NoFalseNegatives);
        rows.sort_unstable_by(|a, b| (b.estimate(), a.item()).cmp(&(a.estimate(), b.item())));
        let top = rows.iter().take(self.k).map(|row| Hitter {
            key: row.item().clone(),
            at_least: row.lower_bound(),
            at_most: row.upper_bound(),
        });
        let runner_up = rows.get(self.k).map(|row| row.upper_bound());
        Ok(Hitters {
            total: self.sketch.total_weight(),
            top: top.collect(),
            others_at_most: runner_up.unwrap_or(self.sketch.maximum_error()),
        })
    }

    fn footprint(&self) -> u64 {
        (self.sketch.estimated_size() + self.sketch.num_retained() * KEY_BYTES) as u64
    }
}

impl Serialize for HeavyHitters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.k, Blob(self.sketch.serialize())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for HeavyHitters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (k, Blob(bytes)) = Deserialize::deserialize(deserializer)?;
        let sketch = FrequentItemsSketch::deserialize(&bytes).map_err(D::Error::custom)?;
        // The sketch panics if a merge overflows its total, and no real one comes near this.
        if sketch.total_weight() >= 1 << 56 {
            return Err(D::Error::custom("the total is out of range"));
        }
        Ok(Self { k, sketch })
    }
}
