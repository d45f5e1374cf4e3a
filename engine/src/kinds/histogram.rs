//! `histogram`.

use serde::{Deserialize, Serialize};

use crate::{Accumulate, MergeOrder, Unreadable};

/// How many numbers fell into each of a fixed row of buckets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Histogram {
    /// Each upper bound, ascending, with its count.
    bounded: Vec<(f64, u64)>,
    beyond: u64,
    /// Whether a histogram with other bounds was merged in.
    mixed: bool,
}

/// The numbers above the previous bucket's bound and up to this one's, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    /// `None` for the last bucket, which takes everything else, NaN included.
    pub up_to: Option<f64>,
    pub count: u64,
}

impl Histogram {
    /// A bucket for each distinct finite upper bound, and one more for the numbers above them.
    pub fn new(bounds: impl IntoIterator<Item = f64>) -> Self {
        let finite = bounds.into_iter().filter(|bound| bound.is_finite());
        let mut bounded: Vec<_> = finite.map(|bound| (bound, 0)).collect();
        bounded.sort_by(|a, b| a.0.total_cmp(&b.0));
        bounded.dedup();
        Self { bounded, beyond: 0, mixed: false }
    }

    fn bounds(&self) -> impl Iterator<Item = f64> {
        self.bounded.iter().map(|bucket| bucket.0)
    }
}

impl Accumulate for Histogram {
    type Item = f64;
    type Value = Vec<Bucket>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::new(self.bounds())
    }

    #[inline]
    fn add(&mut self, item: &f64) {
        let bucket = self.bounded.partition_point(|(bound, _)| bound < item);
        match self.bounded.get_mut(bucket) {
            Some((_, count)) if !item.is_nan() => *count += 1,
            _ => self.beyond += 1,
        }
    }

    fn merge(&mut self, other: &Self) {
        self.mixed |= other.mixed || self.bounds().ne(other.bounds());
        self.beyond = self.beyond.saturating_add(other.beyond);
        for ((_, count), (_, more)) in self.bounded.iter_mut().zip(&other.bounded) {
            *count = count.saturating_add(*more);
        }
    }

    fn value(&self) -> Result<Vec<Bucket>, Unreadable> {
        if self.mixed {
            return Err(Unreadable("histograms with different bounds were merged".into()));
        }
        let bounded = self.bounded.iter().map(|&(bound, count)| (Some(bound), count));
        let all = bounded.chain([(None, self.beyond)]);
        Ok(all.map(|(up_to, count)| Bucket { up_to, count }).collect())
    }

    fn footprint(&self) -> u64 {
        (size_of::<Self>() + size_of_val(self.bounded.as_slice())) as u64
    }
}
