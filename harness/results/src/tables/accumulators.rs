//! Accumulators: what was expected, what was observed, and why they differ.

use serde_json::Value;

use super::{absent, first};
use crate::{
    AccumulatorResult, Reading, Verdict,
    analysis::{Row, Sweep, grouped},
    counted,
    format::abridged,
    grid::{Cell, Column, Grid, Tone},
    text::shortened,
};

const LONGEST_VALUE: usize = 200;
/// The characters of a terminal's line that are left for values.
const TERMINAL_ROOM: usize = 70;

/// A row for each distinct outcome, the differing ones first, with the cause of each difference.
pub fn outcomes(sweep: &Sweep) -> Grid {
    grid(sweep, true)
}

/// The same without causes, which are too long for a terminal's columns, and cut to `most` rows.
pub fn values(sweep: &Sweep, most: usize) -> (Option<Grid>, Option<String>) {
    let grid = grid(sweep, false);
    let (rows, more) = first(grid.rows, most, "accumulator value");
    ((!rows.is_empty()).then_some(Grid { rows, ..grid }), more)
}

fn grid(sweep: &Sweep, in_full: bool) -> Grid {
    let all = sweep.rows.iter().flat_map(|row| {
        row.point.accumulators.iter().map(move |(name, it)| {
            let failed = it.cause.is_some() && row.point.verdict == Verdict::Fail;
            let outcome = (&it.expected, &it.observed, &it.on_spark, &it.cause);
            ((!failed, it.cause.is_none(), name, outcome), (row, it))
        })
    });
    let mut outcomes = grouped(all);
    outcomes.sort_by_key(|&((passed, agrees, name, _), _)| (passed, agrees, name));
    let results = || outcomes.iter().map(|(_, found)| found[0].1);
    let has_spark = results().any(|it| it.on_spark.is_some());
    let has_expected = in_full || results().any(|it| it.expected != it.observed);
    let titles = [
        Some("accumulator"),
        has_expected.then_some("expected"),
        Some("observed"),
        has_spark.then_some("Spark would report"),
        in_full.then_some("outcome"),
        (sweep.rows.len() > 1).then_some("where"),
    ];
    let mut grid = Grid::new(titles.into_iter().flatten().map(Column::words));
    let longest = if in_full {
        LONGEST_VALUE
    } else {
        TERMINAL_ROOM / (1 + usize::from(has_expected) + usize::from(has_spark))
    };
    for ((passed, _, name, _), found) in &outcomes {
        let (row, result) = found[0];
        let on_spark = result.on_spark.as_ref().map(|it| value(it, longest).tone(Tone::Caution));
        let cells = [
            named(name, result),
            value(&result.expected, longest),
            value(&result.observed, longest),
            on_spark.unwrap_or_else(absent),
            outcome(result, !passed),
            place(sweep, row, found.len(), in_full),
        ];
        grid.row(cells.into_iter().zip(titles).filter_map(|(cell, title)| title.map(|_| cell)));
    }
    grid
}

/// A stream's value is that of one window, which must not pass for the whole stream's.
fn named(name: &str, result: &AccumulatorResult) -> Cell {
    let cell = match result.readings.last().and_then(Reading::window) {
        Some(last) => Cell::from(format!("{name} in window {last}, the last")),
        None => Cell::from(name),
    };
    cell.aside(&result.kind)
}

/// What was read, and what was expected if that is something else.
pub fn observed(reading: &Reading) -> Cell {
    let cell = value(&reading.observed, LONGEST_VALUE);
    if reading.expected == reading.observed {
        return cell;
    }
    cell.tone(Tone::Caution)
        .aside(format!("expected {}", value(&reading.expected, LONGEST_VALUE).text))
}

/// An accumulator after each action.
pub fn readings(result: &AccumulatorResult) -> Grid {
    let mut grid = Grid::new(["after", "expected", "observed"].map(Column::words));
    for reading in &result.readings {
        let tone = if reading.expected == reading.observed { Tone::Plain } else { Tone::Caution };
        grid.row([
            Cell::from(&reading.after),
            value(&reading.expected, LONGEST_VALUE),
            value(&reading.observed, LONGEST_VALUE).tone(tone),
        ]);
    }
    grid
}

fn value(value: &Value, longest: usize) -> Cell {
    if let Some((items, digest)) = abridged(value) {
        return Cell::from(counted(items as usize, "item")).aside(digest);
    }
    shortened(&value.to_string().replace(",\"", ", \""), longest).into()
}

fn outcome(result: &AccumulatorResult, failed: bool) -> Cell {
    match &result.cause {
        Some(cause) => Cell::from(format!("differs: {}", shortened(cause, 600))).tone(if failed {
            Tone::Bad
        } else {
            Tone::Caution
        }),
        None if result.expected == result.observed => Cell::from("equal").tone(Tone::Good),
        None => Cell::from("agrees").tone(Tone::Good).aside("by the kind's own equality"),
    }
}

fn place(sweep: &Sweep, first: &Row, points: usize, in_full: bool) -> Cell {
    match points {
        _ if points == sweep.rows.len() && points > 1 => {
            format!("all {}", counted(points, "point")).into()
        }
        1 if !sweep.dimensions.is_empty() && (in_full || sweep.dimensions.len() == 1) => {
            sweep.describe(first, &[]).into()
        }
        _ => counted(points, "point").into(),
    }
}
