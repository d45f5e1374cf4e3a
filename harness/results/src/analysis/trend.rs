//! How a metric moves along an axis that sets the amount of work, in sentences.

use super::{
    comparison::{Comparison, Statement, THIN, basis, percent},
    effect::{Effect, Evidence},
    metrics::in_words,
};
use crate::{counted, show_ratio};

impl Comparison<'_> {
    /// From the first level to the last that pairs with it, and any turn between them.
    pub fn trend(&self, levels: &[usize]) -> Option<Statement> {
        let (&first, rest) = levels.split_first()?;
        let (end, effect) =
            (0..rest.len()).rev().find_map(|end| Some((end, self.effect(first, rest[end])?)))?;
        let (last, name) = (rest[end], in_words(self.metric));
        let (median, basis) = (change(effect.ratio), basis(&effect));
        let what = match effect.evidence {
            Evidence::Clear => format!("{name} {median}{basis}."),
            Evidence::Slight => format!("{name} {median}{basis}: little, but steadily."),
            Evidence::Equal => format!("{name} stays the same."),
            Evidence::Negligible => format!("{name} changes by under 1%."),
            Evidence::Unclear => {
                format!("{name} {median}{basis}, which this run cannot tell from noise.")
            }
            Evidence::Thin => format!("{name} {median}{basis}{THIN}"),
            Evidence::Uneven => {
                let how = self.dependence(first, last, at_one_level);
                format!("the change in {name} {}.", how.unwrap_or_else(|| extremes(&effect)))
            }
        };
        let mut sentences =
            vec![format!("From {} to {}, {what}", self.label(first), self.label(last))];
        sentences.extend(self.turn(first, &rest[..end], last));
        sentences.extend([first, last].into_iter().filter_map(|level| self.failures(level)));
        let clear_size = if effect.evidence == Evidence::Clear { effect.size() } else { 1.0 };
        Some(Statement { text: sentences.join(" "), clear_size })
    }

    /// The level between two ends that lies furthest outside both.
    fn turn(&self, first: usize, between: &[usize], last: usize) -> Option<String> {
        let outside = between.iter().filter_map(|&level| {
            let (before, after) = (self.effect(first, level)?, self.effect(last, level)?);
            let clear = before.evidence == Evidence::Clear && after.evidence == Evidence::Clear;
            (clear && (before.ratio > 1.0) == (after.ratio > 1.0)).then_some((level, before))
        });
        let (level, turn) = outside.max_by(|a, b| a.1.size().total_cmp(&b.1.size()))?;
        Some(format!(
            "At {} it is {} than at either end: from {} it {}.",
            self.label(level),
            if turn.ratio > 1.0 { "higher" } else { "lower" },
            self.label(first),
            change(turn.ratio)
        ))
    }
}

fn at_one_level(effect: Effect) -> String {
    match effect.evidence {
        Evidence::Clear | Evidence::Slight | Evidence::Equal | Evidence::Negligible => {
            format!("it {}", change(effect.ratio))
        }
        _ => "it shows no clear change".into(),
    }
}

fn extremes(effect: &Effect) -> String {
    format!(
        "is uneven over {}: it {} at one extreme and {} at the other",
        counted(effect.pairs, "pair"),
        change(effect.least),
        change(effect.most)
    )
}

fn change(ratio: f64) -> String {
    match ratio {
        1.0 => "stays the same".into(),
        2.0.. => format!("rises {}", show_ratio(ratio)),
        1.0.. => format!("rises by {}", percent(ratio - 1.0)),
        0.5.. => format!("falls by {}", percent(1.0 - ratio)),
        _ => format!("falls {}", show_ratio(ratio.recip())),
    }
}
