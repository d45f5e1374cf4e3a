//! Medians and their confidence intervals, with no assumption about the distribution.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::{Better, Metric, Unit};

impl Metric {
    /// Samples that are not finite measured nothing, and are dropped. With none left the median
    /// is NaN, and neither `results.json` nor a report holds the metric.
    pub fn from_samples(
        unit: Unit,
        better: Better,
        exact: bool,
        mut samples: Vec<f64>,
        cold: Option<f64>,
    ) -> Self {
        samples.retain(|sample| sample.is_finite());
        Self {
            unit,
            better,
            exact,
            median: median(&samples).unwrap_or(f64::NAN),
            interval: median_interval(&samples),
            samples,
            cold: cold.filter(|cold| cold.is_finite()),
        }
    }
}

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Option<f64> {
    let sorted = sorted(values);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2]))
}

/// An interval that holds the true median with at least 95% confidence, or `None` for fewer than
/// six values, which allow no such interval.
///
/// This is the order-statistic interval that inverts the sign test. The number of independent
/// values below the true median is Binomial(n, 1/2), so the interval runs from the k-th smallest
/// value to the k-th largest, for the largest k with P(fewer than k below) <= 2.5%. Sheather and
/// McKean (1987, Statistics & Probability Letters) compare it with the alternatives.
fn median_interval(values: &[f64]) -> Option<(f64, f64)> {
    let sorted = sorted(values);
    let below = Binomial::new(0.5, sorted.len() as u64).ok()?;
    let half: Vec<u64> = (0..sorted.len() as u64 / 2).collect();
    let k = half.partition_point(|&count| below.cdf(count) <= 0.025);
    Some((sorted[k.checked_sub(1)?], sorted[sorted.len() - k]))
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(n: u32) -> Vec<f64> {
        (1..=n).rev().map(f64::from).collect()
    }

    #[test]
    fn the_median_is_the_middle_value() {
        assert_eq!(
            [0, 1, 4, 5].map(|n| median(&ranks(n))),
            [None, Some(1.0), Some(2.5), Some(3.0)]
        );
    }

    #[test]
    fn intervals_have_the_ranks_of_the_sign_test() {
        for (n, low, high) in [(6, 1, 6), (8, 1, 8), (9, 2, 8), (20, 6, 15), (100, 40, 61)] {
            assert_eq!(median_interval(&ranks(n)), Some((low.into(), high.into())), "{n} values");
        }
    }

    #[test]
    fn too_few_values_give_no_interval() {
        for n in 0..6 {
            assert_eq!(median_interval(&ranks(n)), None);
        }
    }
}
