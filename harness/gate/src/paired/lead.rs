//! Whether a metric deserves the next pair.
//!
//! This only steers where pairs go. A wrong guess here costs time and
//! never a false alarm.

use super::pair::Contrast;
use crate::robust::deviation;

/// The noise that is assumed until some pairs have been seen is what their own scatter suggests,
/// and at least this. It counts as this many pairs.
const LEAST_NOISE: f64 = 0.02;
const ASSUMED_PAIRS: f64 = 2.0;
/// Added to a pair's noise before it is compared with the others', so that no pair is trusted
/// much for happening to scatter little.
const UNSEEN_NOISE: f64 = 0.005;

/// The regressions that are looked for: the band, and doublings of it, each this much less likely.
const DOUBLINGS: i32 = 5;
const RARITY: f64 = 0.25;
/// A pair can no more than double a bet, so a signal beyond this many variances is no help.
const MOST_CLARITY: f64 = 2.0;

/// The [`Lead::suspicion`] above which a metric is not left as unchanged, and that above which an
/// improvement is worth proving.
const SUSPICIOUS: f64 = 0.5;
const PROMISING: f64 = 5.0;

#[derive(Default)]
pub(super) struct Lead {
    band: f64,
    differences: Vec<f64>,
    total_noise: f64,
    total_trust: f64,
    /// The mean of the differences, by trust, and the variance of one.
    lean: f64,
    variance: f64,
}

impl Lead {
    pub fn new(band: f64) -> Self {
        Self { band, ..Self::default() }
    }

    /// Returns how much this pair is to be trusted: 1 if it scatters as usual, and at most 2.
    pub fn push(&mut self, Contrast { difference, noise }: Contrast) -> f64 {
        self.differences.push(difference);
        self.total_noise += noise;
        let pairs = self.differences.len() as f64;
        let usual = self.total_noise / pairs;
        let trust = 2.0 / (1.0 + ((noise + UNSEEN_NOISE) / (usual + UNSEEN_NOISE)).powi(2));
        self.total_trust += trust;
        self.lean += (difference - self.lean) * trust / self.total_trust;
        let (seen, assumed) = (deviation(&self.differences, self.lean), usual.max(LEAST_NOISE));
        self.variance = (seen.powi(2) * pairs + assumed.powi(2) * ASSUMED_PAIRS)
            / (pairs - 1.0 + ASSUMED_PAIRS);
        trust
    }

    /// What the next pair is worth: the odds of a regression of each size, times how much a pair
    /// tells of it. Without the second, a metric too noisy ever to be decided would get them all.
    /// It is a logarithm.
    pub fn urgency(&self) -> f64 {
        let worth = |doublings: i32| {
            let change = self.band * 2_f64.powi(doublings);
            let clarity = (change.powi(2) / self.variance).min(MOST_CLARITY);
            self.log_odds(self.lean, change) + (RARITY.powi(doublings) * clarity).ln()
        };
        let log_of_sum = |a: f64, b: f64| a.max(b) + (-(a - b).abs()).exp().ln_1p();
        (1..DOUBLINGS).map(worth).fold(worth(0), log_of_sum)
    }

    pub fn looks_changed(&self) -> bool {
        self.suspicion(self.lean.abs()) > SUSPICIOUS
    }

    pub fn looks_regressed(&self) -> bool {
        self.suspicion(self.lean) > SUSPICIOUS
    }

    pub fn looks_improved(&self) -> bool {
        self.suspicion(-self.lean) > PROMISING
    }

    /// How much a shift looks like a change that matters, and not like none.
    fn suspicion(&self, seen: f64) -> f64 {
        self.log_odds(seen, seen.max(self.band))
    }

    /// The logarithm of the likelihood ratio of this change against none. Student's tails keep a
    /// few unlucky pairs from ruling a change out for good.
    fn log_odds(&self, seen: f64, change: f64) -> f64 {
        let pairs = self.differences.len() as f64;
        let freedom = pairs - 1.0 + ASSUMED_PAIRS;
        let misfit =
            |shift: f64| (pairs * (seen - shift).powi(2) / (self.variance * freedom)).ln_1p();
        (freedom + 1.0) / 2.0 * (misfit(0.0) - misfit(change))
    }
}
