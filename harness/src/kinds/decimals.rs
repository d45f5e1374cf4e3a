//! The states that need a column's exact numbers: sums of prices, and histograms of large ids.

use std::collections::{BTreeMap, HashMap};

use castally_engine::{Accumulate, MergeOrder, Unreadable, kinds::Histogram};
use castally_scenario::{Decimal, Number};
use compact_str::CompactString;
use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

/// An exact total as a JSON number. One with a fraction is rounded once, to the nearest float.
pub(super) fn total(units: i128, scale: u32) -> Result<serde_json::Number, String> {
    let text = Decimal { units, scale }.to_string();
    let number = match text.parse() {
        _ if i64::try_from(units).is_err() => None,
        Ok(Number::Whole(whole)) => Some(whole.into()),
        Ok(Number::Float(float)) => serde_json::Number::from_f64(float),
        Err(_) => None,
    };
    number.ok_or_else(|| format!("the sum {text} overflows 64 bits"))
}

/// The sum of numbers that are added in units of their last decimal place.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DecimalSum {
    scale: u32,
    units: i128,
}

impl DecimalSum {
    pub fn new(scale: u32) -> Self {
        Self { scale, units: 0 }
    }
}

impl Accumulate for DecimalSum {
    type Item = i64;
    type Value = serde_json::Number;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::new(self.scale)
    }

    #[inline]
    fn add(&mut self, units: &i64) {
        self.units += i128::from(*units);
    }

    fn merge(&mut self, other: &Self) {
        self.units += other.units;
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        total(self.units, self.scale).map_err(Unreadable)
    }
}

/// A [`DecimalSum`] for each key.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SumByKey {
    scale: u32,
    units: HashMap<CompactString, i128, FixedState>,
    key_bytes: u64,
}

impl SumByKey {
    pub fn new(scale: u32) -> Self {
        Self { scale, units: HashMap::default(), key_bytes: 0 }
    }

    #[inline]
    fn add_units(&mut self, key: &str, units: i128) {
        if let Some(total) = self.units.get_mut(key) {
            *total += units;
        } else {
            self.key_bytes += key.len() as u64;
            self.units.insert(key.into(), units);
        }
    }
}

impl Accumulate for SumByKey {
    type Item = (String, i64);
    type Value = BTreeMap<String, serde_json::Number>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::new(self.scale)
    }

    #[inline]
    fn add(&mut self, (key, units): &(String, i64)) {
        self.add_units(key, (*units).into());
    }

    fn merge(&mut self, other: &Self) {
        other.units.iter().for_each(|(key, units)| self.add_units(key, *units));
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        let entry = |(key, units): (&CompactString, &i128)| {
            Ok((key.to_string(), total(*units, self.scale)?))
        };
        self.units.iter().map(entry).collect::<Result<_, _>>().map_err(Unreadable)
    }

    fn footprint(&self) -> u64 {
        (self.units.len() * size_of::<(CompactString, i128)>()) as u64 + self.key_bytes
    }
}

/// A histogram of whole numbers, none of which rounding moves into a lower bucket.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WholeHistogram(pub Histogram);

impl Accumulate for WholeHistogram {
    type Item = i64;
    type Value = <Histogram as Accumulate>::Value;

    const MERGE_ORDER: MergeOrder = Histogram::MERGE_ORDER;

    fn zero(&self) -> Self {
        Self(self.0.zero())
    }

    #[inline]
    fn add(&mut self, &whole: &i64) {
        let nearest = whole as f64;
        self.0.add(&if (nearest as i64) < whole { nearest.next_up() } else { nearest });
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }

    fn value(&self) -> Result<Self::Value, Unreadable> {
        self.0.value()
    }
}
