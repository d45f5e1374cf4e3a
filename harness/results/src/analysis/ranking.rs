//! The effect of one axis on one metric, in sentences.

use super::{
    Sweep,
    effect::{Effect, Evidence},
    listed,
    metrics::{in_words, telling},
};
use crate::{Better, Verdict, counted, show_percent, show_ratio};

const THIN: &str = ", with too few samples to tell that from noise.";
/// A wider gap that is still within noise says more about the noise than about the settings.
const WIDEST_TIE: f64 = 1.1;
/// With more unsettled rivals than this, they share one sentence.
const MOST_EXPLAINED: usize = 2;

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

struct Comparison<'a> {
    sweep: &'a Sweep<'a>,
    dimension: usize,
    metric: &'a str,
    better: Better,
}

/// A level, and how far the best one is ahead of it.
type Rival = (usize, Effect);

impl Comparison<'_> {
    fn effect(&self, from: usize, to: usize) -> Option<Effect> {
        Effect::of(&self.sweep.pairs(self.dimension, from, to), self.metric)
    }

    /// The effect turned so that a ratio above 1 means that its first level is the better.
    fn as_lead(&self, effect: Effect) -> Effect {
        if self.better == Better::Higher { effect.reversed() } else { effect }
    }

    fn label(&self, level: usize) -> &str {
        self.sweep.dimensions[self.dimension].levels[level].label
    }

    /// `depends on size: ... at 1MiB and ... at 12MiB`, if one other setting explains an effect.
    fn dependence(&self, from: usize, to: usize, say: impl Fn(Effect) -> String) -> Option<String> {
        let (other, effects) =
            Effect::explained(&self.sweep.pairs(self.dimension, from, to), self.metric)?;
        let levels = &self.sweep.dimensions[other].levels;
        let cases =
            effects.iter().map(|(level, it)| format!("{} at {}", say(*it), levels[*level].label));
        Some(format!("depends on {}: {}", self.sweep.title(other), listed(cases)))
    }

    /// From the first level to the last, and the level between them that lies outside both.
    fn trend(&self, levels: &[usize]) -> Option<Statement> {
        let &[first, ref between @ .., last] = levels else { return None };
        let effect = self.effect(first, last)?;
        let span = format!("From {} to {}", self.label(first), self.label(last));
        let name = in_words(self.metric);
        let mut text = match effect.evidence {
            Evidence::Clear => format!("{span}, {name} {}.", change(effect.ratio)),
            Evidence::Noise if effect.is_nil() => format!("{span}, {name} stays the same."),
            Evidence::Noise if effect.exact => format!("{span}, {name} changes by under 1%."),
            Evidence::Noise => {
                format!("{span}, the change in {name} ({}) is within noise.", gap(&effect))
            }
            Evidence::Thin => format!("{span}, {name} {}{THIN}", change(effect.ratio)),
            Evidence::Depends => {
                let say = |it: Effect| match it.evidence {
                    Evidence::Clear => format!("it {}", change(it.ratio)),
                    _ => "it shows no clear change".into(),
                };
                let varies = || {
                    format!(
                        "is uneven: it {} at one extreme and {} at the other",
                        change(effect.least),
                        change(effect.most)
                    )
                };
                format!(
                    "{span}, the change in {name} {}.",
                    self.dependence(first, last, say).unwrap_or_else(varies)
                )
            }
        };
        let outside = between.iter().filter_map(|&level| {
            let (before, after) = (self.effect(first, level)?, self.effect(last, level)?);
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

    /// The best level, and its rivals from the nearest to the furthest.
    fn standings(&self, levels: &[usize]) -> Option<(usize, Vec<Rival>)> {
        let lead = |of, over| self.effect(of, over).map(|it| self.as_lead(it));
        let beaten = |best, level| lead(best, level).is_some_and(|it| it.ratio < 1.0);
        let best = levels
            .iter()
            .copied()
            .reduce(|best, level| if beaten(best, level) { level } else { best })?;
        let others = levels.iter().filter(|&&level| level != best);
        let mut rivals: Vec<Rival> =
            others.filter_map(|&level| Some((level, lead(best, level)?))).collect();
        rivals.sort_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio));
        // Wins need not be transitive: a level can beat the one that came out on top.
        for (_, lead) in
            rivals.iter_mut().filter(|(_, it)| it.evidence == Evidence::Clear && it.ratio < 1.0)
        {
            lead.evidence = Evidence::Depends;
        }
        (!rivals.is_empty()).then_some((best, rivals))
    }

    fn ranking(&self, levels: &[usize]) -> Option<Statement> {
        let (best, rivals) = self.standings(levels)?;
        let with = |evidence| {
            Vec::from_iter(rivals.iter().copied().filter(|it| it.1.evidence == evidence))
        };
        let [clear, depends, noise, thin] =
            [Evidence::Clear, Evidence::Depends, Evidence::Noise, Evidence::Thin].map(with);
        let (winner, name) = (self.label(best), in_words(self.metric));

        let mut sentences = Vec::new();
        if let Some((_, furthest)) = noise.last() {
            let tied = listed([winner].into_iter().chain(noise.iter().map(|it| self.label(it.0))));
            sentences.push(if noise.iter().all(|(_, it)| it.is_nil()) {
                format!("{tied} have the same {name}.")
            } else if furthest.exact {
                format!("{tied} are within 1% of each other on {name}.")
            } else if furthest.size() > WIDEST_TIE {
                format!(
                    "{tied} cannot be told apart on {name}: even a gap of {} is within noise.",
                    gap(furthest)
                )
            } else {
                format!("{tied} tie on {name}: a gap of {} is within noise.", gap(furthest))
            });
        }
        if !clear.is_empty() {
            let margins = self.margins(&clear);
            sentences.push(match (noise.is_empty(), clear.len() == rivals.len()) {
                (true, true) => format!("{winner} wins on {name}, by {margins}."),
                (true, false) => format!("{winner} leads on {name}, by {margins}."),
                (false, _) => format!("{winner} leads by {margins}."),
            });
        }
        sentences.extend(self.unsettled(best, &depends));
        if !thin.is_empty() {
            sentences.push(format!("{winner} is ahead on {name} by {}{THIN}", self.margins(&thin)));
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

    fn margins(&self, rivals: &[Rival]) -> String {
        let over =
            |(level, lead): &Rival| format!("{} over {}", factor(lead.ratio), self.label(*level));
        match rivals {
            [nearest, between @ .., furthest] if between.len() > 3 => {
                format!(
                    "{} and up to {}, with {} in between",
                    over(nearest),
                    over(furthest),
                    counted(between.len(), "other")
                )
            }
            _ => listed(rivals.iter().map(over)),
        }
    }

    /// The rivals that the best level beats only under some of the other settings.
    fn unsettled(&self, best: usize, rivals: &[Rival]) -> Vec<String> {
        let (winner, name) = (self.label(best), in_words(self.metric));
        let (mut sentences, mut rest) = (Vec::new(), Vec::new());
        for &(level, lead) in rivals {
            let rival = self.label(level);
            let say = |effect| match self.as_lead(effect) {
                Effect { evidence: Evidence::Clear, ratio: ratio @ 1.0.., .. } => {
                    format!("{winner} leads by {}", factor(ratio))
                }
                Effect { evidence: Evidence::Clear, ratio, .. } => {
                    format!("{rival} leads by {}", factor(ratio.recip()))
                }
                _ => "neither clearly leads".into(),
            };
            match (rivals.len() <= MOST_EXPLAINED)
                .then(|| self.dependence(best, level, say))
                .flatten()
            {
                Some(text) => {
                    sentences.push(format!("Between {winner} and {rival}, {name} {text}."))
                }
                None => rest.push((rival, lead)),
            }
        }
        let least = rest.iter().map(|it| it.1.least).reduce(f64::min);
        if let Some((least, most)) = least.zip(rest.iter().map(|it| it.1.most).reduce(f64::max)) {
            let (rivals, least, most) =
                (listed(rest.iter().map(|it| it.0)), standing(least), standing(most));
            sentences.push(format!(
                "On {name}, {winner} is uneven against {rivals}: from {least} to {most}."
            ));
        }
        sentences
    }
}

fn change(ratio: f64) -> String {
    match ratio {
        2.0.. => format!("rises {}", show_ratio(ratio)),
        1.0.. => format!("rises by {}", show_percent(ratio - 1.0)),
        0.5.. => format!("falls by {}", show_percent(1.0 - ratio)),
        _ => format!("falls {}", show_ratio(ratio.recip())),
    }
}

fn factor(ratio: f64) -> String {
    if ratio < 1.01 { "under 1%".into() } else { show_ratio(ratio) }
}

fn gap(effect: &Effect) -> String {
    show_percent((effect.ratio - 1.0).abs())
}

fn standing(lead: f64) -> String {
    let side = if lead >= 1.0 { "ahead" } else { "behind" };
    format!("{} {side}", factor(lead.max(lead.recip())))
}
