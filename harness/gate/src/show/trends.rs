//! A review of a history as a page of charts.

use castally_results::{
    Unit,
    chart::{Axis, Dot, Figure, LineChart, Series},
    counted,
    page::Page,
};

use super::show_effect;
use crate::{
    history::{Review, Trend},
    matching::relative_change,
};

/// A chart labels only its latest changes: more would cover it.
const MOST_LABELS: usize = 6;

impl Review {
    /// One HTML page with the changes, and a chart of each gated metric of each series. An exact
    /// counter has a chart only if it ever changed.
    pub fn trends_html(&self) -> String {
        let summary = self.summary();
        let mut page = Page::new("Trends", self.machines.join("; "));
        page.verdict(summary.tone, &summary.headline, &summary.title).list(&summary.notes);
        if !summary.groups.is_empty() {
            summary.add_groups(page.section("Change points"));
        }
        for scenario in self.trends.chunk_by(|a, b| a.series.scenario == b.series.scenario) {
            page.section(&scenario[0].series.scenario);
            for trends in scenario.chunk_by(|a, b| a.series == b.series) {
                let name = self.series_name(&trends[0].series);
                let worth_a_chart = |trend: &&Trend| !trend.exact || trend.levels.len() > 1;
                let charts: Vec<Figure> = trends.iter().filter(worth_a_chart).map(chart).collect();
                if charts.is_empty() {
                    page.note(format!("{name}: every figure is exact, and none ever changed."));
                } else {
                    page.heading(name).figures(charts);
                }
            }
        }
        page.html()
    }
}

fn chart(trend: &Trend) -> Figure {
    let Trend { runs, levels, .. } = trend;
    let place = |run: usize| run as f64 + 1.0;
    let dots = trend.values.iter().enumerate().map(|(run, &value)| Dot::at(place(run), value));
    let steps = levels.iter().flat_map(|(runs, level)| {
        [runs.start, runs.end - 1].map(|run| Dot::at(place(run), *level))
    });
    let (x, y) = (Axis::linear("run", Unit::Count).zoomed(), Axis::linear("", trend.unit).zoomed());
    let mut chart = LineChart::new(&trend.metric, x, y)
        .series(Series::curve("each run", dots))
        .series(Series::dashed("level", steps));
    for step in levels.windows(2).rev().take(MOST_LABELS) {
        let (first, effect) = (step[1].0.start, relative_change(step[0].1, step[1].1));
        let label = format!("{} {}", runs[first].short_commit(), show_effect(effect));
        chart = chart.event(place(first) - 0.5, label);
    }
    let [from, to] = [0, runs.len() - 1].map(|run| runs[run].started.strftime("%Y-%m-%d"));
    let open = if trend.regressed { ", with an open regression" } else { "" };
    chart.figure().caption(format!("{}, {from} to {to}{open}", counted(runs.len(), "run")))
}
