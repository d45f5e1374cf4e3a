//! `stats`: adds by Welford's method (1962), and merges by Chan, Golub and LeVeque's (1979).

use serde::{Deserialize, Serialize};

use crate::{Accumulate, Equality, Unreadable};

/// The count, mean and variance of numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    count: u64,
    mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

/// The value of [`Stats`]. No numbers have no mean and no variance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub count: u64,
    pub mean: Option<f64>,
    /// Of the population: divided by `count`.
    pub variance: Option<f64>,
}

impl Accumulate for Stats {
    type Item = f64;
    type Value = Summary;

    const EQUALITY: Equality = Equality::Rounding;

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, item: &f64) {
        self.count += 1;
        let distance = item - self.mean;
        // The reciprocal does not wait for the previous mean, as a division would.
        self.mean += distance * (self.count as f64).recip();
        self.squares += distance * (item - self.mean);
    }

    fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            *self = other.clone();
        } else if other.count > 0 {
            let count = self.count.saturating_add(other.count);
            let distance = other.mean - self.mean;
            let shift = distance * (other.count as f64 / count as f64);
            self.squares += other.squares + distance * shift * self.count as f64;
            self.mean += shift;
            self.count = count;
        }
    }

    fn value(&self) -> Result<Summary, Unreadable> {
        if !(self.mean.is_finite() && self.squares.is_finite()) {
            return Err(Unreadable("the mean or the variance is not a finite number".into()));
        }
        let any = self.count > 0;
        Ok(Summary {
            count: self.count,
            mean: any.then_some(self.mean),
            variance: any.then_some(self.squares / self.count as f64),
        })
    }
}
