//! One metric of one point, pair after pair.

use super::{e_value::EValue, lead::Lead, pair::Contrast};
use crate::{
    Estimate, Policy, Status,
    policy::MISSED_BY_INTERVAL,
    robust::{boundary, deviation, trimmed_mean},
};

/// A change counts without the test if the first this many pairs, and all later ones, show at
/// least a doubling. That spares a slow backend the dozen or more pairs that the test needs.
pub(super) const GROSS_PAIRS: usize = 6;
const GROSS: f64 = std::f64::consts::LN_2;

/// The normal quantile for a chance of 90%.
const NINE_IN_TEN: f64 = 1.2816;

pub(super) struct Track {
    /// Logarithms of each pair's ratio, positive if the new side was worse.
    differences: Vec<f64>,
    /// How much is bet on each of them.
    trusts: Vec<f64>,
    /// Its share of the false alarms and of the search, beside the other metrics'.
    pub weight: f64,
    pub lead: Lead,
    shift: f64,
    band: f64,
    floor: f64,
    worse: EValue,
    better: EValue,
    below_band_top: EValue,
    above_band_bottom: EValue,
}

impl Track {
    pub fn new(policy: &Policy, weight: f64) -> Self {
        Self {
            differences: Vec::new(),
            trusts: Vec::new(),
            weight,
            lead: Lead::new(policy.log_band()),
            shift: 0.0,
            band: policy.log_band(),
            floor: policy.log_floor(),
            worse: EValue::default(),
            better: EValue::default(),
            below_band_top: EValue::default(),
            above_band_bottom: EValue::default(),
        }
    }

    pub fn push(&mut self, contrast: Contrast) {
        let (difference, trust) = (contrast.difference, self.lead.push(contrast));
        self.differences.push(difference);
        self.trusts.push(trust);
        self.shift = trimmed_mean(&self.differences);
        self.worse.bet(trust * difference);
        self.better.bet(trust * -difference);
        self.below_band_top.bet(trust * (self.band - difference));
        self.above_band_bottom.bet(trust * (difference + self.band));
    }

    /// `false_alarms` is the share of the error budget that a metric of weight 1 has.
    pub fn status(&self, false_alarms: f64) -> Status {
        let proof = if self.shift > 0.0 { &self.worse } else { &self.better };
        let within = [&self.below_band_top, &self.above_band_bottom];
        let is_proven = self.shift.abs() >= self.floor && proof.rejects(false_alarms * self.weight);
        if self.is_gross() || is_proven {
            Status::of_change(self.shift)
        } else if within.iter().all(|e_value| e_value.rejects(MISSED_BY_INTERVAL / 2.0)) {
            Status::Unchanged
        } else {
            Status::Inconclusive
        }
    }

    fn is_gross(&self) -> bool {
        let gross = |difference: &f64| difference * self.shift.signum() >= GROSS;
        self.differences.len() >= GROSS_PAIRS && self.differences.iter().all(gross)
    }

    pub fn has_doubled_so_far(&self) -> bool {
        self.differences.iter().all(|difference| *difference >= GROSS)
    }

    /// Whether more pairs could still change its status.
    pub fn is_open(&self, false_alarms: f64) -> bool {
        match self.status(false_alarms) {
            Status::Regressed | Status::Improved => false,
            Status::Unchanged => self.lead.looks_changed(),
            _ => true,
        }
    }

    pub fn urgency(&self) -> f64 {
        self.lead.urgency() + self.weight.ln()
    }

    /// The estimate, with positive for worse. `spare_pairs` more could have been given to it.
    pub fn estimate(&self, false_alarms: f64, spare_pairs: f64) -> Estimate {
        let status = self.status(false_alarms);
        let interval = self.bound(-1.0).zip(self.bound(1.0)).or_else(|| self.range());
        // A metric that looks changed has already been given all the time there was.
        let had_its_turn = self.lead.looks_regressed();
        let spare_pairs =
            if had_its_turn && status == Status::Inconclusive { 0.0 } else { spare_pairs };
        Estimate {
            status,
            shift: interval.map_or(self.shift, |(low, high)| self.shift.max(low).min(high)),
            interval,
            detectable: self.detectable(false_alarms * self.weight, spare_pairs),
            pairs: Some(self.differences.len()),
        }
    }

    /// One end of the confidence sequence: the farthest true shift, towards `side`, against
    /// which betting has not yet won.
    fn bound(&self, side: f64) -> Option<f64> {
        let plausible = |shift: f64| {
            let short_of =
                self.pairs().map(|(difference, trust)| trust * side * (shift - difference));
            !EValue::after(short_of).rejects(MISSED_BY_INTERVAL / 2.0)
        };
        let far = side * (self.differences.iter().fold(0.0, |far, x| x.abs().max(far)) + 1.0);
        (!plausible(far)).then(|| boundary(-far, far, plausible))
    }

    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.differences.iter().copied().zip(self.trusts.iter().copied())
    }

    /// Six pairs or more lie all on one side of their true median less than 5% of the time.
    fn range(&self) -> Option<(f64, f64)> {
        let end = |pick| self.differences.iter().copied().reduce(pick);
        let [low, high] = [f64::min as fn(f64, f64) -> f64, f64::max].map(end);
        low.zip(high).filter(|_| self.differences.len() >= GROSS_PAIRS)
    }

    /// The shift that would most likely have been caught, amid this noise.
    fn detectable(&self, false_alarms: f64, spare_pairs: f64) -> Option<f64> {
        let seen = self.differences.len();
        let pairs = seen as f64 + spare_pairs;
        if seen < 3 || pairs < GROSS_PAIRS as f64 {
            return None;
        }
        // A few pairs understate the noise as often as not.
        let doubt = (seen + 1) as f64 / (seen - 1) as f64;
        let missed = |shift: f64| {
            let shifted = self.pairs().flat_map(|(difference, trust)| {
                let residual = doubt * (difference - self.shift);
                [trust * (shift + residual), trust * (shift - residual)]
            });
            !EValue::after(shifted).extrapolated(pairs / (2 * seen) as f64).rejects(false_alarms)
        };
        let noise = deviation(&self.differences, self.shift);
        let gross = GROSS + 2.0 * noise;
        let margin = NINE_IN_TEN * doubt * noise / pairs.sqrt();
        // Pairs go to what looks like a change of the band, so a smaller one is seldom followed up.
        Some((boundary(0.0, gross, missed) + margin).max(self.band))
    }
}
