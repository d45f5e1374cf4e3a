//! The part of the report that is about one scenario.

use super::{application, charts::charts, faults, settings::settings, windows};
use crate::{
    analysis::{Sweep, grouped},
    counted,
    grid::Grid,
    page::Page,
    tables::{accumulators, backends, first, points},
};

/// The characters of a table that fit across the page.
const TABLE_WIDTH: usize = 124;
/// A longer table is folded away, since it is slow to show where scripts are off.
const MOST_OPEN_ROWS: usize = 500;
const MOST_LISTED: usize = 100;

/// How the parts of a scenario are headed, and how much room they may take.
#[derive(Clone, Copy)]
pub struct Layout {
    pub heading: for<'p> fn(&'p mut Page, &'static str) -> &'p mut Page,
    pub with_charts: bool,
    pub with_every_metric: bool,
}

pub fn add(page: &mut Page, sweep: &Sweep, layout: Layout) {
    let heading = layout.heading;
    application::add(page, sweep, layout);
    let figures = if layout.with_charts { charts(sweep) } else { Vec::new() };
    if !figures.is_empty() {
        heading(page, "Charts").figures(figures);
        page.note("Unless a chart says otherwise, it shows medians of the timed samples, with whiskers for \
             their 95% confidence intervals. To see a value, point at it, tap it, or reach it with \
             Tab and the arrow keys.");
    }
    let side_by_side = backends::side_by_side(sweep, TABLE_WIDTH);
    if !side_by_side.is_empty() {
        grids(heading(page, "Backends"), side_by_side, "setting");
    }
    if sweep.points().any(|point| point.application.is_none() && !point.accumulators.is_empty()) {
        accumulator_values(heading(page, "Accumulators"), sweep);
    }
    windows::add(page, sweep, layout);
    faults::add(page, sweep, layout);
    match &sweep.rows[..] {
        [only] if only.point.metrics.is_empty() => {}
        [only] => {
            heading(page, "Metrics").grid(points::single(only.point));
        }
        _ => {
            grids(heading(page, "Points"), points::main(sweep, TABLE_WIDTH), "point");
            if layout.with_every_metric {
                page.fold("Every metric", |page| {
                    page.grid(points::full(sweep));
                });
            } else {
                page.note("With so many points, only the main metrics are here. The CSV export has them all.");
            }
        }
    }
}

pub fn add_settings(page: &mut Page, sweep: &Sweep) {
    page.fold(format!("Settings of {}", sweep.name), |page| {
        page.facts(settings(sweep));
    });
}

fn grids(page: &mut Page, grids: Vec<Grid>, noun: &str) {
    let rows = grids.first().map_or(0, |grid| grid.rows.len());
    let add = |page: &mut Page| {
        grids.into_iter().for_each(|grid| {
            page.grid(grid);
        })
    };
    if rows > MOST_OPEN_ROWS {
        page.fold(format!("All {}", counted(rows, noun)), add);
    } else {
        add(page);
    }
}

/// The first rows of a table, and a note about the rest.
pub fn head(page: &mut Page, grid: Grid, most: usize, noun: &str) {
    let (rows, more) = first(grid.rows, most, noun);
    page.grid(Grid { rows, ..grid }).notes(more);
}

fn accumulator_values(page: &mut Page, sweep: &Sweep) {
    page.note(format!(
        "Expected values are from a sequential run of the same job. {}",
        super::ONE_SAMPLE
    ));
    head(page, accumulators::outcomes(sweep), MOST_LISTED, "outcome");
    let all = sweep
        .points()
        .flat_map(|point| point.accumulators.iter().map(move |(name, it)| (name, (point, it))));
    let by_action =
        all.filter(|(_, (_, it))| it.readings.len() > 1 && it.readings[0].window().is_none());
    for (name, found) in grouped(by_action) {
        let (point, result) = *found.iter().find(|(_, it)| it.cause.is_some()).unwrap_or(&found[0]);
        page.fold(format!("{name} after each action"), |page| {
            head(
                page.note(format!("Of {}.", point.name())),
                accumulators::readings(result),
                MOST_LISTED,
                "reading",
            );
        });
    }
}
