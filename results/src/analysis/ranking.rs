//! The effect of one axis on one metric, as a sentence.

use super::{
    Sweep,
    effect::{Effect, Evidence},
    listed,
    metrics::{in_words, telling},
};
use crate::{Better, Verdict, counted, show_percent, show_ratio};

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
    let comparison = Comparison { sweep, dimension, metric };
    if axis.is_load() { comparison.trend(&levels) } else { comparison.ranking(&levels) }
}

struct Comparison<'a> {
    sweep: &'a Sweep<'a>,
    dimension: usize,
    metric: &'a str,
}

impl Comparison<'_> {
    fn effect(&self, from: usize, to: usize) -> Option<Effect> {
        Effect::of(self.sweep, self.dimension, (from, to), self.metric)
    }

    fn label(&self, level: usize) -> &str {
        self.sweep.dimensions[self.dimension].levels[level].label
    }

    /// From the first level to the last, and the level between them that lies outside both.
    fn trend(&self, levels: &[usize]) -> Option<Statement> {
        let [first, between @ .., last] = levels else { return None };
        let effect = self.effect(*first, *last)?;
        let span = format!("From {} to {}", self.label(*first), self.label(*last));
        let name = in_words(self.metric);
        let mut text = match effect.evidence {
            Evidence::Clear => format!("{span}, {name} {}.", change(effect.ratio)),
            Evidence::Noise if effect.size() == 1.0 => format!("{span}, {name} stays the same."),
            Evidence::Noise => {
                format!("{span}, the change in {name} ({}) is within noise.", gap(&effect))
            }
            Evidence::Thin => format!("{span}, {name} {}{THIN}", change(effect.ratio)),
            Evidence::Depends => format!(
                "{span}, the change in {name} depends on the other settings: it ends at {} to {} of where it began.",
                show_ratio(effect.least),
                show_ratio(effect.most),
            ),
        };
        let outside = between.iter().filter_map(|&level| {
            let (before, after) = (self.effect(*first, level)?, self.effect(*last, level)?);
            let clear = before.evidence == Evidence::Clear && after.evidence == Evidence::Clear;
            (clear && (before.ratio > 1.0) == (after.ratio > 1.0)).then_some((level, before))
        });
        if let Some((level, turn)) = outside.max_by(|a, b| a.1.size().total_cmp(&b.1.size())) {
            let end = if turn.ratio > 1.0 { "highest" } else { "lowest" };
            text += &format!(
                " It is {end} in between, at {}, where it {}.",
                self.label(level),
                change(turn.ratio)
            );
        }
        let clear_size = if effect.evidence == Evidence::Clear { effect.size() } else { 1.0 };
        Some(Statement { text, clear_size })
    }

    /// The best level, and its lead over each of the others.
    fn ranking(&self, levels: &[usize]) -> Option<Statement> {
        let better = self.sweep.points().find_map(|point| telling(point, self.metric))?.better;
        let lead = |of: usize, over: usize| {
            self.effect(of, over)
                .map(|it| if better == Better::Higher { it.reversed() } else { it })
        };
        let beaten = |best: usize, level: usize| lead(best, level).is_some_and(|it| it.ratio < 1.0);
        let best = levels
            .iter()
            .copied()
            .reduce(|best, level| if beaten(best, level) { level } else { best })?;
        let others = levels.iter().filter(|&&level| level != best);
        let mut leads: Vec<(&str, Effect)> =
            others.filter_map(|&level| Some((self.label(level), lead(best, level)?))).collect();
        leads.sort_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio));
        let widest = leads.last()?.1;
        let [clear, depends, noise, thin] =
            [Evidence::Clear, Evidence::Depends, Evidence::Noise, Evidence::Thin].map(|evidence| {
                // Wins need not be transitive: a level can beat the one that came out on top.
                let of = |it: &Effect| {
                    if it.evidence == Evidence::Clear && it.ratio < 1.0 {
                        Evidence::Depends
                    } else {
                        it.evidence
                    }
                };
                leads.iter().filter(|(_, it)| of(it) == evidence).collect::<Vec<_>>()
            });
        let (winner, name) = (self.label(best), in_words(self.metric));
        let margins = |leads: &[&(&str, Effect)]| {
            listed(leads.iter().map(|(label, it)| format!("{} over {label}", show_ratio(it.ratio))))
        };
        let tied = listed([winner].into_iter().chain(noise.iter().map(|(label, _)| *label)));

        let mut sentences = Vec::new();
        match (noise.last(), clear.is_empty()) {
            (None, false) if depends.is_empty() && thin.is_empty() => {
                sentences.push(format!("{winner} wins on {name}, by {}.", margins(&clear)));
            }
            (None, false) => {
                sentences.push(format!("{winner} leads on {name}, by {}.", margins(&clear)))
            }
            (Some((_, furthest)), alone) => {
                sentences.push(if noise.iter().all(|(_, it)| it.least == 1.0 && it.most == 1.0) {
                    format!("{tied} have the same {name}.")
                } else {
                    format!("{tied} tie on {name}: a gap of {} is within noise.", gap(furthest))
                });
                sentences
                    .extend((!alone).then(|| format!("{winner} leads by {}.", margins(&clear))));
            }
            (None, true) => {}
        }
        if !depends.is_empty() {
            let least = depends.iter().map(|(_, it)| it.least).fold(widest.most, f64::min);
            let most = depends.iter().map(|(_, it)| it.most).fold(least, f64::max);
            sentences.push(format!(
                "How {winner} compares with {} on {name} depends on the other settings: from {} to {}.",
                listed(depends.iter().map(|(label, _)| *label)),
                standing(least),
                standing(most),
            ));
        }
        if !thin.is_empty() {
            sentences.push(format!("{winner} is ahead on {name} by {}{THIN}", margins(&thin)));
        }
        let failed = self
            .sweep
            .rows_at(self.dimension, best)
            .filter(|row| row.point.verdict == Verdict::Fail)
            .count();
        if failed > 0 && !clear.is_empty() {
            sentences.push(format!("But {} with {winner} failed.", counted(failed, "point")));
        }
        let clear_size = clear.last().map_or(1.0, |(_, it)| it.size());
        Some(Statement { text: sentences.join(" "), clear_size })
    }
}

const THIN: &str = ", with too few samples to tell that from noise.";

fn change(ratio: f64) -> String {
    match ratio {
        2.0.. => format!("rises {}", show_ratio(ratio)),
        1.0.. => format!("rises by {}", show_percent(ratio - 1.0)),
        0.5.. => format!("falls by {}", show_percent(1.0 - ratio)),
        _ => format!("falls {}", show_ratio(ratio.recip())),
    }
}

fn gap(effect: &Effect) -> String {
    show_percent((effect.ratio - 1.0).abs())
}

fn standing(lead: f64) -> String {
    let side = if lead >= 1.0 { "ahead" } else { "behind" };
    format!("{} {side}", show_ratio(lead.max(lead.recip())))
}
