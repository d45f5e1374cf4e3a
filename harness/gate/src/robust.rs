//! Summaries of noisy figures that a few wild ones do not move. Each needs at least one value.

use castally_results::Metric;
use statrs::{
    distribution::StudentsT,
    statistics::{Data, OrderStatistics},
};

use crate::policy::worsening;

/// The standard deviation of a normal distribution, over its median absolute deviation.
const MAD_TO_DEVIATION: f64 = 1.4826;

pub(crate) fn quantile(values: &[f64], fraction: f64) -> f64 {
    Data::new(values.to_vec()).quantile(fraction)
}

pub(crate) fn median(values: &[f64]) -> f64 {
    castally_results::statistics::median(values).unwrap_or(f64::NAN)
}

pub(crate) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The mean of the lower half. A disturbance only adds to a cost, so these vary least.
pub(crate) fn lower_half(mut costs: Vec<f64>) -> f64 {
    costs.sort_by(f64::total_cmp);
    costs.truncate((costs.len() / 2).max(1));
    mean(costs.into_iter())
}

/// What a run is judged by: the mean of a metric's better samples, unless it is exact.
pub fn undisturbed(metric: &Metric) -> f64 {
    // In proportion to the median that is shown, even in a file where someone has edited only that.
    let share = better_half(metric) / median(&metric.samples);
    if metric.exact || !share.is_finite() { metric.median } else { metric.median * share }
}

pub(crate) fn better_half(metric: &Metric) -> f64 {
    let sign = worsening(metric.better);
    sign * lower_half(metric.samples.iter().map(|sample| sign * sample).collect())
}

/// The median of the means of every two values: nearly as sharp as the mean, and still robust.
/// Its cost is quadratic, and with many values their trimmed mean is as good.
pub(crate) fn hodges_lehmann(values: &[f64]) -> f64 {
    if values.len() > 64 {
        return trimmed_mean(values);
    }
    let with_later = |at: usize| values[at..].iter().map(move |other| values[at].midpoint(*other));
    median(&(0..values.len()).flat_map(with_later).collect::<Vec<_>>())
}

/// The mean without the lowest and the highest fifth.
pub(crate) fn trimmed_mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let cut = sorted.len() / 5;
    mean(sorted[cut..sorted.len() - cut].iter().copied())
}

/// The standard deviation around `centre`, with values beyond three robust deviations pulled in.
pub(crate) fn deviation(values: &[f64], centre: f64) -> f64 {
    let distances: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
    let reach = 3.0 * MAD_TO_DEVIATION * median(&distances);
    mean(distances.iter().map(|distance| distance.min(reach).powi(2))).sqrt()
}

pub(crate) fn student(freedom: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1) as f64).expect("the parameters are positive")
}

/// Where `holds` turns false on the way from `inside`, where it is true, to `outside`.
pub(crate) fn boundary(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..24 {
        let middle = inside.midpoint(outside);
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}
