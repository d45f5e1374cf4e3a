//! A cut through a sweep: one or two dimensions vary, and the others stay where an anchor has them.

use std::{cell::Cell, cmp::Reverse};

use crate::{
    Point,
    analysis::{Row, Sweep, grouped, metrics::telling},
    statistics::median,
};

pub struct Slice<'a> {
    sweep: &'a Sweep<'a>,
    anchor: &'a Row<'a>,
    varying: Vec<usize>,
    /// Whether levels have been left out.
    thinned: Cell<bool>,
    /// Whether the anchor was chosen to show what a finding says.
    is_typical: bool,
}

impl<'a> Slice<'a> {
    /// Anchors at a suitable point with the most data and the first of every other setting.
    pub fn new(
        sweep: &'a Sweep<'a>,
        varying: &[usize],
        suits: impl Fn(&Point) -> bool,
    ) -> Option<Self> {
        let preference = |row: &&Row| {
            let levels = sweep.dimensions.iter().zip(&row.place).map(|(dimension, level)| {
                let amount = matches!(dimension.short_key(), "size" | "records" | "entries");
                level.map(|level| if amount { level } else { usize::MAX - level })
            });
            (
                Reverse(row.place.iter().filter(|level| level.is_none()).count()),
                levels.collect::<Vec<_>>(),
            )
        };
        let applies = |row: &&Row| varying.iter().all(|&dimension| row.place[dimension].is_some());
        let anchor = sweep
            .rows
            .iter()
            .filter(applies)
            .filter(|row| suits(row.point))
            .max_by_key(preference)?;
        Some(Self {
            sweep,
            anchor,
            varying: varying.to_vec(),
            thinned: Cell::new(false),
            is_typical: false,
        })
    }

    /// Anchors where the first of the `varying` dimensions has most nearly its median effect on the
    /// metric, so that a chart shows what the finding about that dimension says.
    pub fn typical(sweep: &'a Sweep<'a>, varying: &[usize], metric: &str) -> Option<Self> {
        let any = Self::new(sweep, varying, |point| telling(point, metric).is_some())?;
        let mut distances = Vec::new();
        let (x, count) = (varying[0], sweep.dimensions[varying[0]].levels.len());
        let others = if sweep.dimensions[x].is_load() {
            count - 1..count
        } else {
            1..count.min(MOST_SERIES)
        };
        for level in others {
            let effects = sweep.pairs(x, 0, level).into_iter().filter_map(|(from, to)| {
                let ratio = telling(to.point, metric)?.median / telling(from.point, metric)?.median;
                (from.is_measured_like(to, metric) && ratio.ln().is_finite())
                    .then(|| (from, ratio.ln()))
            });
            let effects = Vec::from_iter(effects);
            let middle = median(&Vec::from_iter(effects.iter().map(|it| it.1))).unwrap_or(0.0);
            distances.extend(effects.into_iter().map(|(row, effect)| {
                let mut held = row.place.clone();
                varying.iter().for_each(|&dimension| held[dimension] = None);
                (held, (row, (effect - middle).abs()))
            }));
        }
        let cuts = grouped(distances);
        let fullest = cuts.iter().map(|(_, pairs)| pairs.len()).max();
        let full = cuts.iter().filter(|(_, pairs)| Some(pairs.len()) == fullest);
        let scored = full.map(|(_, pairs)| (pairs[0].0, pairs.iter().map(|it| it.1).sum::<f64>()));
        Some(match scored.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((anchor, _)) => Self { anchor, is_typical: cuts.len() > 1, ..any },
            None => any,
        })
    }

    pub fn anchor(&self) -> &'a Point {
        self.anchor.point
    }

    /// The point at these (dimension, level) pairs. One to which an axis does not apply holds for
    /// every level of that axis.
    pub fn at(&self, levels: impl IntoIterator<Item = (usize, usize)>) -> Option<&'a Point> {
        let mut place = self.anchor.place.clone();
        levels.into_iter().for_each(|(dimension, level)| place[dimension] = Some(level));
        self.sweep.covering(&place, None).map(|row| row.point)
    }

    /// At most `most` levels of a dimension, evenly spread, with their labels.
    pub fn levels(&self, dimension: usize, most: usize) -> Vec<(usize, &'a str)> {
        let levels = &self.sweep.dimensions[dimension].levels;
        let count = levels.len().min(most);
        self.thinned.update(|thinned| thinned || count < levels.len());
        let spread = (0..count).map(|index| index * (levels.len() - 1) / (count - 1).max(1));
        spread.map(|level| (level, levels[level].label)).collect()
    }

    /// A name and a move for each series along a dimension, or one series without either.
    pub fn series(&self, dimension: Option<usize>) -> Vec<(String, Option<(usize, usize)>)> {
        let Some(dimension) = dimension else { return vec![(String::new(), None)] };
        let axis = &self.sweep.dimensions[dimension];
        let named = self.levels(dimension, MOST_SERIES).into_iter().map(|(level, label)| {
            let simulated = self.sweep.rows_at(dimension, level).all(|row| row.point.simulated);
            let name = match axis.levels[level].number {
                _ if axis.is_backend() && simulated => format!("{label} (simulated)"),
                Some(_) => format!("{} {label}", self.sweep.title(dimension)),
                None => label.into(),
            };
            (name, Some((dimension, level)))
        });
        named.collect()
    }

    /// What is held fixed, and what else a reader of the chart must know.
    pub fn caption(&self) -> String {
        let fixed = self.sweep.describe(self.anchor, &self.varying);
        let by_backend = self.sweep.backends().is_some_and(|it| self.varying.contains(&it));
        let simulated =
            (self.anchor.point.simulated && !by_backend).then(|| "Simulated.".to_owned());
        let why = if self.is_typical { ", where the effect is nearest its median" } else { "" };
        let fixed = (!fixed.is_empty()).then(|| format!("At {fixed}{why}."));
        simulated
            .into_iter()
            .chain(fixed)
            .chain(self.thinned.get().then(|| "Not every value is shown.".into()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// As many as there are colours that can be told apart.
pub const MOST_SERIES: usize = 8;
