//! A stream's table versions, crashes and totals along one axis of windows.

use super::{
    Figure,
    lanes::{self, Lane, Shape, Side},
};
use crate::tables::windows::{Window, Windows, names};

const MOST_WINDOWS: usize = 200;
const MOST_TICKS: usize = 12;
const TALLEST_COLUMN: i32 = 44;

/// A window with its number, and the percentages between which it is drawn.
struct Slot<'a> {
    number: u32,
    window: &'a Window<'a>,
    from: f64,
    to: f64,
}

pub fn stream(title: &str, windows: &Windows) -> Figure {
    let width = 100.0 / windows.len().min(MOST_WINDOWS) as f64;
    let slots = windows.iter().take(MOST_WINDOWS).zip(0..).map(|((&number, window), place)| {
        let left = f64::from(place) * width;
        Slot { number, window, from: left + width * 0.08, to: left + width * 0.92 }
    });
    let slots: Vec<Slot> = slots.collect();
    let (tables, accumulators) = names(windows);
    let mut lanes = Vec::from_iter(tables.into_iter().map(|table| versions(table, &slots)));
    lanes.push(crashes(&slots));
    lanes.extend(accumulators.into_iter().filter_map(|name| totals(name, &slots)));

    let ticks = slots.iter().step_by(slots.len().div_ceil(MOST_TICKS).max(1));
    let ticks = ticks.map(|it| (it.from.midpoint(it.to), it.number.to_string())).collect();
    let mut caption =
        "Windows run from left to right. A column is the total of that window alone, \
        in red if it is not the expected one. Totals that are not one number are only in the table."
            .to_owned();
    if windows.len() > MOST_WINDOWS {
        caption += &format!(" Only the first {MOST_WINDOWS} windows are drawn.");
    }
    lanes::draw(title, &[], ticks, lanes).caption(caption)
}

fn versions(table: &str, slots: &[Slot]) -> Lane {
    let version = |slot: &Slot| slot.window.versions.get(table).copied();
    let shapes = slots.chunk_by(|a, b| version(a) == version(b)).filter_map(|run| {
        let (first, last, version) = (run.first()?, run.last()?, version(&run[0])?);
        Some(Shape {
            from: first.from,
            to: last.to,
            height: 16,
            class: "discarded",
            label: if last.to - first.from > 5.0 { format!("v{version}") } else { String::new() },
            side: Side::Inside,
            value: format!("{table} v{version}: windows {} to {}", first.number, last.number),
            ..Shape::default()
        })
    });
    Lane { name: format!("version of {table}"), shapes: shapes.collect() }
}

fn crashes(slots: &[Slot]) -> Lane {
    let shapes = slots.iter().flat_map(|slot| {
        slot.window.crashes.iter().zip(0..).map(move |(crash, below)| Shape {
            from: slot.from,
            to: slot.to,
            top: below * 14,
            height: 12,
            class: "failed",
            value: format!("{}: {}", crash.kind, crash.moment),
            ..Shape::default()
        })
    });
    let shapes: Vec<Shape> = shapes.collect();
    Lane { name: format!("driver crashes: {}", shapes.len()), shapes }
}

fn totals(name: &str, slots: &[Slot]) -> Option<Lane> {
    let found = slots.iter().filter_map(|slot| {
        let reading = *slot.window.totals.get(name)?;
        Some((slot, reading, reading.observed.as_f64()?))
    });
    let (_, highest, _) = found.clone().max_by(|a, b| a.2.total_cmp(&b.2))?;
    let (low, high) =
        found.clone().fold((0_f64, 0_f64), |(low, high), it| (low.min(it.2), high.max(it.2)));
    let depth = |value: f64| ((high - value) / (high - low) * f64::from(TALLEST_COLUMN)) as i32;
    let shapes = found.map(|(slot, reading, value)| {
        let mut text = format!("{name} in window {}: {}", slot.number, reading.observed);
        let is_right = reading.expected == reading.observed;
        text.extend((!is_right).then(|| format!(", expected {}", reading.expected)));
        Shape {
            from: slot.from,
            to: slot.to,
            top: depth(value).min(depth(0.0)),
            height: (depth(value) - depth(0.0)).abs().max(1),
            class: if is_right { "succeeded" } else { "failed" },
            value: text,
            ..Shape::default()
        }
    });
    Some(Lane { name: format!("{name}, up to {}", highest.observed), shapes: shapes.collect() })
}
