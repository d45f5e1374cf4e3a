//! The part of the report that is about one scenario.

use std::cmp::Reverse;

use super::{application, charts::charts, settings::settings};
use crate::{
    Point, Unit, Verdict,
    analysis::{Sweep, grouped, listed},
    chart::timeline,
    counted,
    grid::{Cell, Column, Grid},
    page::Page,
    tables::{accumulators, backends, first, points},
};

/// The characters of a table that fit across the page.
const TABLE_WIDTH: usize = 132;
/// A longer table is folded away.
const MOST_OPEN_ROWS: usize = 50;
const MOST_TIMELINES: usize = 2;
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
        page.note("Figures are medians, and whiskers are their 95% confidence intervals.");
    }
    let side_by_side = backends::side_by_side(sweep, TABLE_WIDTH);
    if !side_by_side.is_empty() {
        grids(heading(page, "Backends"), side_by_side, "setting");
    }
    if sweep.points().any(|point| !point.accumulators.is_empty()) {
        accumulator_values(heading(page, "Accumulators"), sweep);
    }
    if sweep.points().any(|point| !point.faults.is_empty()) {
        faults(heading(page, "Faults"), sweep, layout.with_charts);
    }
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
fn head(page: &mut Page, grid: Grid, most: usize, noun: &str) {
    let (rows, more) = first(grid.rows, most, noun);
    page.grid(Grid { rows, ..grid });
    more.into_iter().for_each(|more| {
        page.note(more);
    });
}

fn accumulator_values(page: &mut Page, sweep: &Sweep) {
    head(page, accumulators::outcomes(sweep), MOST_OPEN_ROWS, "outcome");
    let all = sweep
        .points()
        .flat_map(|point| point.accumulators.iter().map(move |(name, it)| (name, (point, it))));
    for (name, found) in grouped(all.filter(|(_, (_, it))| it.readings.len() > 1)) {
        let (point, result) = *found.iter().find(|(_, it)| it.cause.is_some()).unwrap_or(&found[0]);
        page.fold(format!("{name} after each action or window"), |page| {
            head(page.note(point.name()), accumulators::readings(result), MOST_LISTED, "reading");
        });
    }
}

fn faults(page: &mut Page, sweep: &Sweep, with_charts: bool) {
    let kinds =
        grouped(sweep.points().flat_map(|point| &point.faults).map(|fault| (&fault.kind, ())));
    let kinds = kinds
        .iter()
        .map(|(kind, fired)| format!("{kind} ({})", Unit::Count.show(fired.len() as f64)));
    page.paragraph(format!("Faults that fired, in one sample of each point: {}.", listed(kinds)));

    let mut rows: Vec<_> =
        sweep.rows.iter().filter(|row| with_charts && !row.point.faults.is_empty()).collect();
    rows.sort_by_key(|row| (row.point.verdict != Verdict::Fail, Reverse(row.point.faults_fired)));
    // One for each backend, before a second of any.
    let backends = grouped(rows.into_iter().map(|row| (&row.point.backend, row)));
    let each = if backends.len() > 1 { 1 } else { MOST_TIMELINES };
    for row in backends.into_iter().flat_map(|(_, rows)| rows.into_iter().take(each)) {
        let point = row.point;
        let place = Some(sweep.describe(row, &[])).filter(|place| !place.is_empty());
        let title = [
            Some(if point.simulated { "Simulated timeline" } else { "Timeline" }.to_owned()),
            (point.verdict == Verdict::Fail).then(|| " of a failed point".into()),
            place.map(|place| format!(" at {place}")),
        ];
        page.figures([timeline(
            &title.into_iter().flatten().collect::<String>(),
            &point.attempts,
            &point.faults,
        )]);
        page.fold(format!("Its {}", counted(point.faults.len(), "fault")), |page| {
            head(page, fault_list(point), MOST_LISTED, "fault")
        });
    }
}

fn fault_list(point: &Point) -> Grid {
    let mut grid = Grid::new([
        Column::figures("time"),
        Column::words("fault"),
        Column::figures("executor"),
        Column::words("moment"),
    ]);
    for fault in &point.faults {
        let executor = fault.executor.map_or("-".into(), |executor| executor.to_string());
        grid.row(
            [&Unit::Seconds.show(fault.at), &fault.kind, &executor, &fault.moment].map(Cell::from),
        );
    }
    grid
}
