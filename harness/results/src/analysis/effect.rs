//! The effect of one setting against another, other things equal, and whether it is noise.
//!
//! The evidence is pairs of points that differ in that setting alone. The samples of a point share
//! its processes, so their interval understates the noise between points. Hence a floor under every
//! difference, and a sign test that takes whole pairs as its unit.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Row, grouped, metrics::telling};
use crate::{Metric, statistics::median};

/// Two timings closer than this factor are never told apart.
const NOISE_FLOOR: f64 = 1.05;
/// Nor are two exact figures closer than this: the difference is real, but no reason to choose.
const EXACT_FLOOR: f64 = 1.01;
/// Two-sided, and strict because a report makes dozens of comparisons.
const SIGN_TEST_LEVEL: f64 = 0.01;

/// Two points that differ in one setting.
type Pair<'a> = (&'a Row<'a>, &'a Row<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It holds across the other settings.
    Clear,
    /// It is real under some of the other settings, and absent or reversed under others.
    Depends,
    Noise,
    /// There are too few samples for intervals, and too few pairs for the sign test.
    Thin,
}

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    /// The median, over the pairs, of the second level's figure divided by the first's.
    pub ratio: f64,
    pub least: f64,
    pub most: f64,
    pub evidence: Evidence,
    /// Whether the figures are the same on every run, and so have no noise.
    pub exact: bool,
}

impl Effect {
    /// `None` if no pair has the metric above zero on both sides.
    pub fn of(pairs: &[Pair], metric: &str) -> Option<Self> {
        let positive = |point| telling(point, metric).filter(|it| it.median > 0.0);
        let points = pairs.iter().map(|(from, to)| (from.point, to.point));
        let comparable = points.filter(|(from, to)| from.simulated == to.simulated);
        let metrics = comparable.filter_map(|(from, to)| positive(from).zip(positive(to)));
        Self::between(&metrics.collect::<Vec<_>>())
    }

    /// For an effect that depends on other settings: one dimension that explains it, because the
    /// effect is settled at each of its levels, with those levels and their effects.
    pub fn explained(pairs: &[Pair], metric: &str) -> Option<(usize, Vec<(usize, Self)>)> {
        let explanations = (0..pairs.first()?.0.place.len()).filter_map(|dimension| {
            let level = |(from, to): &Pair| from.place[dimension].or(to.place[dimension]);
            let parts = grouped(pairs.iter().filter_map(|pair| Some((level(pair)?, *pair))));
            let effects =
                parts.iter().filter_map(|(level, pairs)| Some((*level, Self::of(pairs, metric)?)));
            let effects: Vec<_> = effects.collect();
            let any = |evidence| effects.iter().any(|(_, it)| it.evidence == evidence);
            let settled = effects.len() > 1 && any(Evidence::Clear) && !any(Evidence::Depends);
            settled.then_some((dimension, effects))
        });
        explanations.min_by_key(|(_, effects)| effects.len())
    }

    fn between(pairs: &[(&Metric, &Metric)]) -> Option<Self> {
        let ratios: Vec<f64> = pairs.iter().map(|(from, to)| to.median / from.median).collect();
        let ratio = median(&ratios.iter().map(|ratio| ratio.ln()).collect::<Vec<_>>())?.exp();
        let rises = pairs.iter().filter(|(from, to)| clearly_below(from, to)).count();
        let falls = pairs.iter().filter(|(from, to)| clearly_below(to, from)).count();
        let (with, against) = if ratio >= 1.0 { (rises, falls) } else { (falls, rises) };
        let agreeing =
            ratios.iter().filter(|&&it| it != 1.0 && (it > 1.0) == (ratio > 1.0)).count();
        let consistent =
            ratio.max(ratio.recip()) >= NOISE_FLOOR && sign_test(agreeing, pairs.len());
        let has_spread = |metric: &Metric| metric.exact || metric.interval.is_some();

        let evidence = if against * 10 < pairs.len() && (consistent || with * 2 > pairs.len()) {
            Evidence::Clear
        } else if (with + against) * 4 >= pairs.len() {
            Evidence::Depends
        } else if pairs.iter().all(|(from, to)| has_spread(from) && has_spread(to)) {
            Evidence::Noise
        } else {
            Evidence::Thin
        };
        let least = ratios.iter().copied().fold(ratio, f64::min);
        let most = ratios.iter().copied().fold(ratio, f64::max);
        let exact = pairs.iter().all(|(from, to)| from.exact && to.exact);
        Some(Self { ratio, least, most, evidence, exact })
    }

    /// The same comparison the other way round.
    pub fn reversed(self) -> Self {
        Self {
            ratio: self.ratio.recip(),
            least: self.most.recip(),
            most: self.least.recip(),
            ..self
        }
    }

    /// Whether the two are equal in every pair.
    pub fn is_nil(&self) -> bool {
        self.least == 1.0 && self.most == 1.0
    }

    /// How far apart the two are, as a factor of at least 1.
    pub fn size(&self) -> f64 {
        self.ratio.max(self.ratio.recip())
    }
}

fn clearly_below(low: &Metric, high: &Metric) -> bool {
    match (low.interval, high.interval) {
        _ if low.exact && high.exact => low.median * EXACT_FLOOR <= high.median,
        (Some((_, top)), Some((bottom, _))) => {
            top < bottom && low.median * NOISE_FLOOR <= high.median
        }
        _ => false,
    }
}

/// Whether so many of the pairs would hardly agree by chance.
fn sign_test(agreeing: usize, pairs: usize) -> bool {
    let dissent = Binomial::new(0.5, pairs as u64).map(|it| it.cdf((pairs - agreeing) as u64));
    dissent.is_ok_and(|chance| 2.0 * chance <= SIGN_TEST_LEVEL)
}
