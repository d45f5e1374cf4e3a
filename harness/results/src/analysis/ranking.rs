//! Which value of an axis that offers a choice is the best on a metric, in sentences.

use super::{
    comparison::{Comparison, Statement, THIN, basis, percent},
    effect::{Effect, Evidence},
    listed,
    metrics::in_words,
};
use crate::{Better, counted, show_ratio};

/// With more unsettled rivals than this, they share one sentence.
const MOST_EXPLAINED: usize = 2;

/// A level, and how far the best one is ahead of it.
type Rival = (usize, Effect);

impl Comparison<'_> {
    pub fn ranking(&self, levels: &[usize]) -> Option<Statement> {
        let (best, rivals) = self.standings(levels)?;
        let (winner, name) = (self.label(best), in_words(self.metric));
        let with = |evidence| {
            let those = rivals.iter().copied().filter(|it| it.1.evidence == evidence);
            Some(those.collect::<Vec<_>>()).filter(|those| !those.is_empty())
        };
        let names = |rivals: &[Rival]| listed(rivals.iter().map(|it| self.label(it.0)));
        let clear = with(Evidence::Clear);

        let sentences = [
            clear.as_ref().map(|clear| {
                let beats_all =
                    clear.len() + 1 == self.sweep.dimensions[self.dimension].levels.len();
                let verb = if beats_all { "wins" } else { "leads" };
                format!("{winner} {verb} on {name}, by {}.", self.margins(clear))
            }),
            with(Evidence::Slight).map(|slight| {
                format!("On {name}, {winner} is {}: little, but steadily.", self.gaps(&slight))
            }),
            with(Evidence::Equal)
                .map(|equal| format!("{winner} has the same {name} as {}.", names(&equal))),
            with(Evidence::Negligible)
                .map(|near| format!("On {name}, {winner} is within 1% of {}.", names(&near))),
            with(Evidence::Unclear).map(|unclear| {
                let gaps = self.gaps(&unclear);
                format!("On {name}, {winner} is {gaps}, which this run cannot tell from noise.")
            }),
            with(Evidence::Thin)
                .map(|thin| format!("On {name}, {winner} is {}{THIN}", self.gaps(&thin))),
            with(Evidence::Uneven).map(|uneven| self.unsettled(best, &uneven).join(" ")),
            clear.as_ref().and_then(|_| self.failures(best)),
        ];
        let clear_size = clear.iter().flatten().last().map_or(1.0, |(_, it)| it.size());
        Some(Statement {
            text: Vec::from_iter(sentences.into_iter().flatten()).join(" "),
            clear_size,
        })
    }

    /// The effect turned so that a ratio above 1 means that its first level is the better.
    fn as_lead(&self, effect: Effect) -> Effect {
        if self.better == Better::Higher { effect.reversed() } else { effect }
    }

    /// The best level, and its rivals from the nearest to the furthest.
    fn standings(&self, levels: &[usize]) -> Option<(usize, Vec<Rival>)> {
        let lead = |of, over| self.effect(of, over).map(|it| self.as_lead(it));
        let has_rival = |&level: &usize| {
            levels.iter().any(|&other| other != level && lead(level, other).is_some())
        };
        let beaten = |best, level| lead(best, level).is_some_and(|it| it.ratio < 1.0);
        let first = levels.iter().copied().find(has_rival)?;
        let best = levels
            .iter()
            .fold(first, |best, &level| if beaten(best, level) { level } else { best });
        let others = levels.iter().filter(|&&level| level != best);
        let mut rivals: Vec<Rival> =
            others.filter_map(|&level| Some((level, lead(best, level)?))).collect();
        rivals.sort_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio));
        // Wins need not be transitive: a level can beat the one that came out on top.
        for (_, lead) in
            rivals.iter_mut().filter(|(_, it)| it.evidence == Evidence::Clear && it.ratio < 1.0)
        {
            lead.evidence = Evidence::Uneven;
        }
        Some((best, rivals))
    }

    /// `1.35x over json (median of 16 pairs; all agree)`, for each rival.
    fn margins(&self, rivals: &[Rival]) -> String {
        let over = |(level, lead): &Rival| {
            format!("{} over {}{}", factor(lead.ratio), self.label(*level), basis(lead))
        };
        match rivals {
            [nearest, between @ .., furthest] if between.len() > 2 => format!(
                "{} and up to {}, with {} in between",
                over(nearest),
                over(furthest),
                counted(between.len(), "other")
            ),
            _ => listed(rivals.iter().map(over)),
        }
    }

    /// `3% ahead of json (median of 16 pairs; 9 agree)`, for each rival.
    fn gaps(&self, rivals: &[Rival]) -> String {
        listed(rivals.iter().map(|(level, lead)| {
            let link = match lead.ratio {
                1.0 => " with",
                1.0.. => " of",
                _ => "",
            };
            format!("{}{link} {}{}", standing(lead.ratio), self.label(*level), basis(lead))
        }))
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
                Some(text) => sentences
                    .push(format!("The gap in {name} between {winner} and {rival} {text}.")),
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

fn factor(ratio: f64) -> String {
    if ratio < 1.25 { percent(ratio - 1.0) } else { show_ratio(ratio) }
}

fn standing(lead: f64) -> String {
    match lead {
        1.0 => "level".into(),
        1.0.. => format!("{} ahead", factor(lead)),
        _ => format!("{} behind", factor(lead.recip())),
    }
}
