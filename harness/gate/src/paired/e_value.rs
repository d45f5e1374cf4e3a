//! Evidence that differences lean one way, valid whenever and however often it is looked at.
//!
//! With no change, chance alone decides which side of a pair is which, so a pair's difference `x`
//! is as likely as `-x`, whatever the noise looks like. For any odd function `g` between -1 and
//! 1, multiplying one's wealth by `1 + g(x)` is then a fair bet. By Ville's inequality, the
//! chance that fair bets ever multiply the wealth by `1 / a` is at most `a`. The mean of several
//! such wealths is one too, so the scale of the noise need not be known. See Ramdas, Grünwald,
//! Vovk and Shafer, "Game-theoretic statistics and safe anytime-valid inference" (2023).

use crate::robust::mean;

/// `g(x) = stake * tanh(x / scale)`. With the whole stake, this is the best bet on normal
/// differences whose variance over their mean is `scale`. A smaller stake survives wild pairs.
const BETS: [(f64, f64); 7] = [
    (0.99, 0.004),
    (0.99, 0.025),
    (0.99, 0.05),
    (0.99, 0.09),
    (0.99, 0.25),
    (0.85, 0.03),
    (0.85, 0.06),
];

/// The logarithm of each bet's wealth, after betting that every difference is positive.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EValue([f64; BETS.len()]);

impl EValue {
    pub fn after(differences: impl IntoIterator<Item = f64>) -> Self {
        let mut wealth = Self::default();
        differences.into_iter().for_each(|difference| wealth.bet(difference));
        wealth
    }

    pub fn bet(&mut self, difference: f64) {
        for (wealth, (stake, scale)) in self.0.iter_mut().zip(BETS) {
            *wealth += (stake * (difference / scale).tanh()).ln_1p();
        }
    }

    /// The wealth after `times` as many differences of the same kind.
    pub fn extrapolated(self, times: f64) -> Self {
        Self(self.0.map(|wealth| wealth * times))
    }

    /// Whether fair bets would ever have done this well with at most this chance.
    pub fn rejects(&self, chance: f64) -> bool {
        mean(self.0.iter().map(|wealth| wealth.exp())) * chance >= 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every way that the signs of these sizes can fall, each looked at after every pair.
    #[test]
    fn with_fair_signs_the_chance_of_ever_rejecting_is_within_the_bound() {
        let sizes = [0.02, 0.3, 0.001, 0.05, 2.0, 0.04, 0.01, 0.09, 0.03, 0.6, 0.02, 0.07];
        let outcomes = 1 << sizes.len();
        let rejecting = (0..outcomes).filter(|signs: &u32| {
            let mut wealth = EValue::default();
            sizes.iter().enumerate().any(|(pair, size)| {
                wealth.bet(if signs >> pair & 1 == 1 { *size } else { -size });
                wealth.rejects(0.05)
            })
        });
        let rate = rejecting.count() as f64 / f64::from(outcomes);
        assert!(rate > 0.005 && rate <= 0.05, "{rate}");
    }
}
