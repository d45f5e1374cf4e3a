//! Accumulators: what was expected, what was observed, and why they differ.

use serde_json::Value;

use crate::{
    AccumulatorResult, Reading, Verdict,
    analysis::{Row, Sweep, grouped},
    counted,
    format::abridged,
    grid::{Cell, Column, Grid, Tone},
    text::shortened,
};

const LONGEST_VALUE: usize = 64;

/// A row for each distinct outcome, the differing ones first.
pub fn outcomes(sweep: &Sweep) -> Grid {
    let all = sweep.rows.iter().flat_map(|row| {
        row.point.accumulators.iter().map(move |(name, it)| {
            let failed = it.cause.is_some() && row.point.verdict == Verdict::Fail;
            ((name, &it.expected, &it.observed, &it.cause, failed), (row, it))
        })
    });
    let mut outcomes = grouped(all);
    outcomes.sort_by_key(|((name, _, _, cause, failed), _)| (!failed, cause.is_none(), *name));
    let mut grid =
        Grid::new(["accumulator", "expected", "observed", "outcome", "where"].map(Column::words));
    for ((name, expected, observed, _, failed), found) in outcomes {
        let (row, result) = found[0];
        // A stream's value is that of one window, which must not pass for the whole stream's.
        let name = match result.readings.last().and_then(Reading::window) {
            Some(last) => Cell::from(format!("{name} in window {last}, the last")),
            None => Cell::from(name),
        };
        let name = name.aside(&result.kind);
        grid.row([
            name,
            value(expected),
            value(observed),
            outcome(result, failed),
            place(sweep, row, found.len()),
        ]);
    }
    grid
}

/// What was read, and what was expected if that is something else.
pub fn observed(reading: &Reading) -> Cell {
    let cell = value(&reading.observed);
    if reading.expected == reading.observed {
        return cell;
    }
    cell.tone(Tone::Caution).aside(format!("expected {}", value(&reading.expected).text))
}

/// An accumulator after each action.
pub fn readings(result: &AccumulatorResult) -> Grid {
    let mut grid = Grid::new(["after", "expected", "observed"].map(Column::words));
    for reading in &result.readings {
        let tone = if reading.expected == reading.observed { Tone::Plain } else { Tone::Caution };
        grid.row([
            Cell::from(&reading.after),
            value(&reading.expected),
            value(&reading.observed).tone(tone),
        ]);
    }
    grid
}

fn value(value: &Value) -> Cell {
    if let Some((items, digest)) = abridged(value) {
        return Cell::from(counted(items as usize, "item")).aside(digest);
    }
    shortened(&value.to_string().replace(",\"", ", \""), LONGEST_VALUE).into()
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

fn place(sweep: &Sweep, first: &Row, points: usize) -> Cell {
    match points {
        _ if points == sweep.rows.len() && points > 1 => {
            format!("all {}", counted(points, "point")).into()
        }
        1 if !sweep.dimensions.is_empty() => sweep.describe(first, &[]).into(),
        _ => counted(points, "point").into(),
    }
}
