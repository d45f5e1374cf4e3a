//! A stream window by window: its totals, the versions of its tables, and the driver's crashes.

use std::collections::BTreeMap;

use super::{absent, accumulators::observed};
use crate::{
    FiredFault, Point, Reading,
    analysis::distinct,
    grid::{Cell, Column, Grid},
};

#[derive(Default)]
pub struct Window<'a> {
    pub versions: BTreeMap<&'a str, u32>,
    pub crashes: Vec<&'a FiredFault>,
    pub totals: BTreeMap<&'a str, &'a Reading>,
}

/// By their numbers. Empty unless the point is a stream.
pub type Windows<'a> = BTreeMap<u32, Window<'a>>;

pub fn of(point: &Point) -> Windows<'_> {
    let mut windows = Windows::new();
    for stored in &point.windows {
        let versions = stored.versions.iter().map(|(table, version)| (&**table, *version));
        windows.entry(stored.window).or_default().versions.extend(versions);
    }
    for (name, result) in &point.accumulators {
        for (number, reading) in result.readings.iter().filter_map(|it| Some((it.window()?, it))) {
            windows.entry(number).or_default().totals.insert(name, reading);
        }
    }
    for (number, crash) in point.faults.iter().filter_map(|it| Some((it.window()?, it))) {
        windows.entry(number).or_default().crashes.push(crash);
    }
    windows
}

/// The names of the broadcast tables, and of the accumulators.
pub fn names<'a>(windows: &Windows<'a>) -> (Vec<&'a str>, Vec<&'a str>) {
    (
        distinct(windows.values().flat_map(|it| it.versions.keys().copied())),
        distinct(windows.values().flat_map(|it| it.totals.keys().copied())),
    )
}

pub fn grid(windows: &Windows) -> Grid {
    let (tables, accumulators) = names(windows);
    let mut grid = Grid::new([Column::words("window")]);
    grid.columns.extend(tables.iter().map(|&table| Column::figures("version").under(table)));
    grid.columns.push(Column::figures("crashes").under("driver"));
    grid.columns.extend(accumulators.iter().map(|&name| Column::figures(name)));
    for (number, window) in windows {
        let mut row = vec![Cell::from(number.to_string())];
        let version = |table| window.versions.get(table).map(|it| format!("v{it}").into());
        row.extend(tables.iter().map(|table| version(table).unwrap_or_else(absent)));
        row.push(window.crashes.len().to_string().into());
        let total = |name| window.totals.get(name).copied().map_or_else(absent, observed);
        row.extend(accumulators.iter().map(total));
        grid.row(row);
    }
    grid
}
