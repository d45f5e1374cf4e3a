//! A review of a history as a summary.

use std::collections::BTreeSet;

use castally_results::{
    counted,
    grid::{Cell, Column, Tone},
};

use super::{
    show_effect, show_interval,
    summary::{Group, Summary},
    word,
};
use crate::history::{Change, Review, Run, SeriesName, State};

/// The most places that are listed with no open regression. JSON and the trends have them all.
const MOST_SETTLED: usize = 10;

impl Review {
    /// The changes, grouped by the run at which they began.
    pub fn summary(&self) -> Summary {
        let is_open = |change: &Change| change.state == State::Regressed;
        let places = (self.changes)
            .chunk_by(|a, b| a.first_after == b.first_after && is_open(a) == is_open(b));
        let (open, settled): (Vec<_>, Vec<_>) = places.partition(|place| is_open(&place[0]));
        let shown = open.iter().chain(settled.iter().take(MOST_SETTLED));

        let mut notes = Vec::new();
        if settled.len() > MOST_SETTLED {
            let earlier = counted(settled.len() - MOST_SETTLED, "earlier change point");
            notes.push(format!("Left out: {earlier} with nothing open, which --json lists."));
        }
        notes.extend(self.watch.iter().map(|watch| {
            format!(
                "Watch: {} of {} is {} at {}, too recently to tell from a bad run.",
                watch.metric,
                self.series_name(&watch.series),
                show_effect(Some(watch.effect)),
                watch.run.short_commit()
            )
        }));
        let absent = self.absent.iter().map(|series| self.series_name(series));
        notes.extend(absent.map(|name| format!("Missing from the latest run: {name}")));
        if self.too_short > 0 {
            notes.push(format!(
                "Too few runs yet to find a change in {} of the timings and memory figures.",
                self.too_short
            ));
        }
        let regressions = self.changes.iter().filter(|change| is_open(change)).count();
        if regressions > 0 {
            notes.push("If a regression is intended, `castally history accept` closes it.".into());
        }

        let words = ["point", "metric"].map(Column::words);
        let figures = ["before", "after", "change", "interval"].map(Column::figures);
        let (tone, headline) = match regressions {
            0 => (Tone::Good, "No open regression".into()),
            count => (Tone::Bad, counted(count, "open regression")),
        };
        Summary {
            title: format!("A history of {} and {} series", counted(self.runs, "run"), self.series),
            columns: words.into_iter().chain(figures).chain([Column::words("state")]).collect(),
            groups: shown.map(|place| self.group(place)).collect(),
            notes,
            tone,
            headline,
        }
    }

    /// The name of a series, with its machine if the history has several.
    pub(super) fn series_name(&self, series: &SeriesName) -> String {
        match self.machines.len() {
            1 => series.name.clone(),
            _ => format!("{} [{}]", series.name, series.machine),
        }
    }

    fn group(&self, changes: &[Change]) -> Group {
        let first = &changes[0];
        let range =
            |from: &Run, to: &Run| format!("{}..{}", from.short_commit(), to.short_commit());
        let likeliest = range(&first.last_before, &first.first_after);
        let mut notes = BTreeSet::new();
        for change in changes {
            let widest = range(&change.at_widest.0, &change.at_widest.1);
            if widest != likeliest {
                notes.insert(format!("{} could have changed anywhere in {widest}", change.metric));
            }
            notes.extend(change.also_changed.iter().map(|what| format!("also changed: {what}")));
            let reason = change.reason.iter().filter(|reason| !reason.is_empty());
            notes.extend(reason.map(|reason| format!("accepted: {reason}")));
        }
        let date = first.first_after.started.strftime("%Y-%m-%d");
        let same = first.last_before.commit == first.first_after.commit;
        let place =
            if same { format!("Within {}", first.first_after.short_commit()) } else { likeliest };
        Group {
            title: format!("{place}, first seen on {date}"),
            tone: if first.state == State::Regressed { Tone::Bad } else { Tone::Plain },
            notes: notes.into_iter().collect(),
            rows: changes.iter().map(|change| self.row(change)).collect(),
        }
    }

    fn row(&self, change: &Change) -> Vec<Cell> {
        let tone = match change.state {
            State::Regressed => Tone::Bad,
            State::Improved => Tone::Good,
            State::Accepted | State::Recovered => Tone::Muted,
        };
        vec![
            self.series_name(&change.series).into(),
            change.metric.as_str().into(),
            change.unit.show(change.before).into(),
            change.unit.show(change.after).into(),
            show_effect(change.effect).into(),
            show_interval(change.interval.is_none(), change.interval).into(),
            Cell::from(word(change.state)).tone(tone),
        ]
    }
}
