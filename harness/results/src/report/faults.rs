//! The faults that were injected, and timelines of the points that they hit hardest.

use std::cmp::Reverse;

use super::scenario::{Layout, head};
use crate::{
    FiredFault, MOST_EVENTS, Point, Unit, Verdict,
    analysis::{Sweep, grouped, listed},
    chart::timeline,
    counted,
    grid::{Cell, Column, Grid},
    page::Page,
};

const MOST_TIMELINES: usize = 2;
const MOST_LISTED: usize = 100;

pub fn add(page: &mut Page, sweep: &Sweep, layout: Layout) {
    let mut rows = Vec::from_iter(sweep.rows.iter().filter(|row| !row.point.faults.is_empty()));
    if rows.is_empty() {
        return;
    }
    let kinds = grouped(sweep.points().flat_map(|it| &it.faults).map(|fault| (&fault.kind, ())));
    let kinds =
        kinds.iter().map(|(kind, all)| format!("{kind} ({})", Unit::Count.show(all.len() as f64)));
    (layout.heading)(page, "Faults")
        .paragraph(format!("castally injected these on purpose: {}.", listed(kinds)))
        .note(super::ONE_SAMPLE);

    let with_faults = rows.len();
    rows.sort_by_key(|row| (row.point.verdict != Verdict::Fail, Reverse(row.point.faults_fired)));
    // One for each backend, before a second of any.
    let backends = grouped(rows.into_iter().map(|row| (&row.point.backend, row)));
    let each = if backends.len() > 1 { 1 } else { MOST_TIMELINES };
    let shown = Vec::from_iter(backends.into_iter().flat_map(|(_, it)| it.into_iter().take(each)));
    for row in &shown {
        let point = row.point;
        let simulated = if point.simulated { "Simulated timeline" } else { "Timeline" };
        let sample = match point.verdict {
            Verdict::Fail => "one sample of a failed point",
            _ => "the last sample",
        };
        if layout.with_charts {
            page.figures([timeline(&format!("{simulated} of {sample}{}", sweep.at(row)), point)]);
        }
        if point.attempts.len().max(point.faults.len()) >= MOST_EVENTS {
            page.note(format!(
                "Results keep only the first {} and faults.",
                counted(MOST_EVENTS, "attempt")
            ));
        }
        page.fold(
            format!("The {}{}", counted(point.faults.len(), "fault"), sweep.at(row)),
            |page| {
                head(page, list(point), MOST_LISTED, "fault");
            },
        );
    }
    if shown.len() < with_faults {
        page.note(format!(
            "These are {} of the {with_faults} points with faults: those that failed, and then \
             those with the most. results.json has them all.",
            shown.len()
        ));
    }
}

fn list(point: &Point) -> Grid {
    let mut grid = Grid::new([
        Column::figures("time"),
        Column::words("fault"),
        Column::figures("executor"),
        Column::words("where"),
    ]);
    let struck = |fault: &FiredFault| {
        fault.attempt_among(&point.attempts).map_or(fault.at, |it| point.attempts[it].end)
    };
    let mut faults = Vec::from_iter(point.faults.iter().map(|fault| (struck(fault), fault)));
    faults.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (time, fault) in faults {
        let executor = fault.executor.map_or("-".into(), |executor| executor.to_string());
        grid.row(
            [&Unit::Seconds.show(time), &fault.kind, &executor, &fault.moment].map(Cell::from),
        );
    }
    grid
}
