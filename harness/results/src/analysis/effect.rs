//! The effect of one setting against another, other things equal, and whether it is noise.
//!
//! The evidence is pairs of points that differ in that setting alone. The samples of a point share
//! its processes, so their interval understates the noise between points. Hence a floor under every
//! difference, and a sign test that takes whole pairs as its unit.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Row, distinct, grouped, metrics::telling};
use crate::{Metric, statistics::median};

/// Two timings closer than this factor are never told apart.
const NOISE_FLOOR: f64 = 1.05;
/// Nor are two exact figures closer than this: the difference is real, but no reason to choose.
const EXACT_FLOOR: f64 = 1.01;
/// One pair that is apart by this factor is reported, however many others show nothing.
const TOO_LARGE_TO_IGNORE: f64 = 1.5;
/// Two-sided, and strict because a report makes dozens of comparisons.
const SIGN_TEST_LEVEL: f64 = 0.01;

/// Two points that differ in one setting.
type Pair<'a> = (&'a Row<'a>, &'a Row<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It holds across the other settings.
    Clear,
    /// Too many pairs agree for chance, but the difference is under the noise floor.
    Slight,
    /// It is clear under some of the other settings, and not under others.
    Uneven,
    /// Every pair has the same figure on both sides.
    Equal,
    /// The figures have no noise, and no pair differs by as much as 1%.
    Negligible,
    /// The run cannot tell it from noise.
    Unclear,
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
    pub pairs: usize,
    /// The pairs whose own ratio lies on the same side of 1 as the median.
    pub agreeing: usize,
}

impl Effect {
    /// `None` if no pair has the metric, measured alike, on both sides, or if some pair has no ratio.
    pub fn of(pairs: &[Pair], metric: &str) -> Option<Self> {
        let alike = pairs.iter().filter(|(from, to)| from.is_measured_like(to, metric));
        let metrics = alike
            .filter_map(|(from, to)| telling(from.point, metric).zip(telling(to.point, metric)));
        Self::between(&metrics.collect::<Vec<_>>())
    }

    /// For an uneven effect: one dimension at each of whose levels it is settled, with those
    /// levels and their effects.
    pub fn explained(pairs: &[Pair], metric: &str) -> Option<(usize, Vec<(usize, Self)>)> {
        let explanations = (0..pairs.first()?.0.place.len()).filter_map(|dimension| {
            let level = |(from, to): &Pair| from.place[dimension].or(to.place[dimension]);
            let parts = grouped(pairs.iter().filter_map(|pair| Some((level(pair)?, *pair))));
            let effects =
                parts.iter().filter_map(|(level, pairs)| Some((*level, Self::of(pairs, metric)?)));
            let effects: Vec<_> = effects.collect();
            let any = |evidence| effects.iter().any(|(_, it)| it.evidence == evidence);
            let settled = effects.len() > 1 && any(Evidence::Clear) && !any(Evidence::Uneven);
            settled.then_some((dimension, effects))
        });
        explanations.min_by_key(|(_, effects)| effects.len())
    }

    fn between(pairs: &[(&Metric, &Metric)]) -> Option<Self> {
        let ratios: Vec<f64> = pairs.iter().map(ratio_of).collect::<Option<_>>()?;
        let ratio = median(&ratios.iter().map(|ratio| ratio.ln()).collect::<Vec<_>>())?.exp();
        let least = ratios.iter().copied().fold(f64::MAX, f64::min);
        let most = ratios.iter().copied().fold(0.0, f64::max);
        let agreeing =
            ratios.iter().filter(|&it| it.total_cmp(&1.0) == ratio.total_cmp(&1.0)).count();

        let apart = pairs.iter().zip(&ratios).filter(|((from, to), _)| are_apart(from, to));
        let apart: Vec<f64> = apart.map(|(_, &ratio)| ratio).collect();
        let with = apart.iter().filter(|&&it| (it > 1.0) == (ratio >= 1.0)).count();
        let seldom_against = (apart.len() - with) * 10 < pairs.len();
        let consistent = ratio != 1.0 && sign_test(agreeing, pairs);
        let exact = pairs.iter().all(|(from, to)| from.exact && to.exact);
        let undeniable = |&it: &f64| exact || size(it) >= TOO_LARGE_TO_IGNORE;
        let has_spread = |metric: &Metric| metric.exact || metric.interval.is_some();

        let evidence = if least == 1.0 && most == 1.0 {
            Evidence::Equal
        } else if seldom_against
            && (consistent && size(ratio) >= NOISE_FLOOR || with * 2 > pairs.len())
        {
            Evidence::Clear
        } else if apart.len() * 4 >= pairs.len() || apart.iter().any(undeniable) {
            Evidence::Uneven
        } else if exact {
            Evidence::Negligible
        } else if consistent {
            if size(ratio) < NOISE_FLOOR { Evidence::Slight } else { Evidence::Uneven }
        } else if pairs.iter().all(|(from, to)| has_spread(from) && has_spread(to)) {
            Evidence::Unclear
        } else {
            Evidence::Thin
        };
        Some(Self { ratio, least, most, evidence, pairs: pairs.len(), agreeing })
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

    /// How far apart the two are, as a factor of at least 1.
    pub fn size(&self) -> f64 {
        size(self.ratio)
    }
}

fn size(ratio: f64) -> f64 {
    ratio.max(ratio.recip())
}

/// `None` for a change from or to zero, which no factor describes.
fn ratio_of((from, to): &(&Metric, &Metric)) -> Option<f64> {
    let ratio = if from.median == to.median { 1.0 } else { to.median / from.median };
    (ratio == 1.0 || ratio.is_normal() && from.median > 0.0 && to.median > 0.0).then_some(ratio)
}

fn are_apart(one: &Metric, other: &Metric) -> bool {
    let (low, high) = if one.median < other.median { (one, other) } else { (other, one) };
    let range = |it: &Metric| if it.exact { Some((it.median, it.median)) } else { it.interval };
    let floor = if low.exact && high.exact { EXACT_FLOOR } else { NOISE_FLOOR };
    let disjoint = range(low).zip(range(high)).is_some_and(|((_, top), (bottom, _))| top < bottom);
    disjoint && low.median * floor <= high.median
}

/// Whether so many of the pairs would hardly agree by chance. A point to which an axis does not
/// apply stands in several pairs, which together count as one.
fn sign_test(agreeing: usize, pairs: &[(&Metric, &Metric)]) -> bool {
    let firsts = distinct(pairs.iter().map(|(from, _)| std::ptr::from_ref(*from))).len();
    let seconds = distinct(pairs.iter().map(|(_, to)| std::ptr::from_ref(*to))).len();
    let independent = firsts.min(seconds);
    let dissenting = independent - agreeing * independent / pairs.len();
    let chance = Binomial::new(0.5, independent as u64).map(|it| it.cdf(dissenting as u64));
    chance.is_ok_and(|chance| 2.0 * chance <= SIGN_TEST_LEVEL)
}
