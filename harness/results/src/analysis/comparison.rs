//! The effect of one axis on one metric: what a trend and a ranking have in common.

use super::{
    Sweep,
    effect::{Effect, Evidence},
    listed,
    metrics::telling,
};
use crate::{Better, Verdict, counted, show_percent};

pub(super) const THIN: &str = ", with too few samples to tell that from noise.";

pub struct Statement {
    pub text: String,
    /// The largest difference that is clearly not noise, as a factor. 1 if there is none.
    pub clear_size: f64,
}

/// `None` if fewer than two levels can be compared on the metric.
pub fn statement(sweep: &Sweep, dimension: usize, metric: &str) -> Option<Statement> {
    let has_metric = |level: &usize| {
        sweep.rows_at(dimension, *level).any(|row| telling(row.point, metric).is_some())
    };
    let axis = &sweep.dimensions[dimension];
    let mut levels: Vec<usize> = (0..axis.levels.len()).filter(has_metric).collect();
    if axis.is_backend() {
        levels.retain(|&level| sweep.rows_at(dimension, level).all(|row| !row.point.simulated));
    }
    let better = sweep.points().find_map(|point| telling(point, metric))?.better;
    let comparison = Comparison { sweep, dimension, metric, better };
    if axis.is_load() { comparison.trend(&levels) } else { comparison.ranking(&levels) }
}

pub(super) struct Comparison<'a> {
    pub sweep: &'a Sweep<'a>,
    pub dimension: usize,
    pub metric: &'a str,
    pub better: Better,
}

impl Comparison<'_> {
    pub fn effect(&self, from: usize, to: usize) -> Option<Effect> {
        Effect::of(&self.sweep.pairs(self.dimension, from, to), self.metric)
    }

    pub fn label(&self, level: usize) -> &str {
        self.sweep.dimensions[self.dimension].levels[level].label
    }

    /// `depends on size: ... at 1MiB and ... at 12MiB`, if one other setting settles an effect.
    pub fn dependence(
        &self,
        from: usize,
        to: usize,
        say: impl Fn(Effect) -> String,
    ) -> Option<String> {
        let (other, effects) =
            Effect::explained(&self.sweep.pairs(self.dimension, from, to), self.metric)?;
        let levels = &self.sweep.dimensions[other].levels;
        let cases =
            effects.iter().map(|(level, it)| format!("{} at {}", say(*it), levels[*level].label));
        // An effect that noise hides at one level may be just as large there.
        let hidden = effects.iter().any(|(_, it)| {
            matches!(it.evidence, Evidence::Unclear | Evidence::Thin | Evidence::Slight)
        });
        let link = if hidden { "is clear only at some values of" } else { "depends on" };
        Some(format!("{link} {}: {}", self.sweep.title(other), listed(cases)))
    }

    /// A warning if points at this level failed, since a wrong answer may come quickly.
    pub fn failures(&self, level: usize) -> Option<String> {
        let rows = self.sweep.rows_at(self.dimension, level);
        let failed = rows.filter(|row| row.point.verdict == Verdict::Fail).count();
        (failed > 0)
            .then(|| format!("But {} with {} failed.", counted(failed, "point"), self.label(level)))
    }
}

/// A share that is not zero, and must not read as zero.
pub(super) fn percent(share: f64) -> String {
    if share < 0.001 { "under 0.1%".into() } else { show_percent(share) }
}

/// What an effect rests on: ` (median of 16 pairs; 14 agree)`. Nothing for one pair.
pub(super) fn basis(effect: &Effect) -> String {
    let pairs = counted(effect.pairs, "pair");
    match effect.agreeing {
        _ if effect.pairs == 1 => String::new(),
        _ if effect.ratio == 1.0 => format!(" (median of {pairs})"),
        all if all == effect.pairs => format!(" (median of {pairs}; all agree)"),
        1 => format!(" (median of {pairs}; 1 agrees)"),
        some => format!(" (median of {pairs}; {some} agree)"),
    }
}
