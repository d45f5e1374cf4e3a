//! `distinct`: a HyperLogLog sketch from Apache DataSketches.

use std::fmt;

use datasketches::hll::{HllSketch, HllType, HllUnion};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::blob::Blob;
use crate::{Accumulate, MergeOrder, Unreadable};

/// 2^14 registers, for a standard error of 0.8%.
const LOG_REGISTERS: u8 = 14;

/// About how many distinct texts were added, in at most 16 KiB.
///
/// The estimate depends only on which texts were added, not on their order or partitioning.
#[derive(Clone)]
pub struct Distinct(HllUnion);

/// The value of [`Distinct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    pub estimate: u64,
    pub at_least: u64,
    pub at_most: u64,
}

impl Distinct {
    /// How far the bounds lie from the estimate: six standard errors.
    pub const RELATIVE_ERROR: f64 = 0.05;
}

impl Default for Distinct {
    fn default() -> Self {
        Self(HllUnion::new(LOG_REGISTERS).expect("the size is in range"))
    }
}

impl Accumulate for Distinct {
    type Item = str;
    type Value = Estimate;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, key: &str) {
        self.0.update_value(key);
    }

    fn merge(&mut self, other: &Self) {
        self.0.update(&other.0.to_sketch(HllType::Hll8));
    }

    fn value(&self) -> Result<Estimate, Unreadable> {
        // The plain estimate is a little closer, but it depends on the order of the adds.
        let estimate = self.0.composite_estimate().round();
        Ok(Estimate {
            estimate: estimate as u64,
            at_least: (estimate * (1.0 - Self::RELATIVE_ERROR)).floor() as u64,
            at_most: (estimate * (1.0 + Self::RELATIVE_ERROR)).ceil() as u64,
        })
    }

    fn footprint(&self) -> u64 {
        self.0.estimated_size() as u64
    }
}

impl fmt::Debug for Distinct {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Distinct").field(&self.0.composite_estimate()).finish()
    }
}

impl Serialize for Distinct {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Blob(self.0.serialize(HllType::Hll8)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Blob(bytes) = Blob::deserialize(deserializer)?;
        let sketch = HllSketch::deserialize(&bytes).map_err(D::Error::custom)?;
        if sketch.lg_config_k() != LOG_REGISTERS {
            return Err(D::Error::custom("the sketch has another size"));
        }
        let mut distinct = Self::default();
        distinct.0.update(&sketch);
        Ok(distinct)
    }
}
