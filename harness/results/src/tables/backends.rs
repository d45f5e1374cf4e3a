//! Backends side by side, with their ratios to the first.

use super::{absent, axis_cells, axis_columns, median_cell};
use crate::{
    Point,
    analysis::{
        Sweep,
        metrics::{self, telling},
    },
    grid::{Cell, Column, Grid},
    show_ratio,
};

/// A row for each setting and a few columns for each leading metric, in tables of at most `width`
/// characters. None if the sweep ran on one backend.
pub fn side_by_side(sweep: &Sweep, width: usize) -> Vec<Grid> {
    let Some(dimension) = sweep.backends() else { return Vec::new() };
    let backends = &sweep.dimensions[dimension].levels;
    let mut settings = Grid::new(axis_columns(sweep, dimension));
    let mut lines: Vec<Vec<Option<&Point>>> = Vec::new();
    // A point to which an axis does not apply stands beside each value of that axis.
    let mut rows: Vec<_> = sweep.rows.iter().collect();
    rows.sort_by_key(|row| row.place.iter().filter(|level| level.is_none()).count());
    let mut shown = std::collections::HashSet::new();
    for row in rows {
        if !shown.contains(&row.place) {
            let line: Vec<_> =
                (0..backends.len()).map(|level| sweep.moved(row, dimension, level)).collect();
            shown.extend(line.iter().flatten().map(|row| &row.place));
            settings.row(axis_cells(sweep, row, dimension));
            lines.push(line.into_iter().map(|row| row.map(|row| row.point)).collect());
        }
    }

    let mut grids: Vec<Grid> = Vec::new();
    for name in metrics::leading(sweep).into_iter().chain([metrics::MEMORY]) {
        if !lines
            .iter()
            .any(|line| line.iter().flatten().filter_map(|point| telling(point, name)).count() > 1)
        {
            continue;
        }
        let own = backends.iter().map(|backend| Column::figures(backend.label));
        let ratios = backends[1..]
            .iter()
            .map(|it| Column::figures(format!("{}/{}", it.label, backends[0].label)));
        let mut part = Grid::new(own.chain(ratios));
        part.columns[0].group = metrics::in_words(name).into();
        part.rows = lines.iter().map(|line| figures(line, name)).collect();
        match grids.last_mut().filter(|grid| grid.has_room_for(&part, width)) {
            Some(grid) => grid.extend([part]),
            None => {
                let mut grid = settings.clone();
                grid.extend([part]);
                grids.push(grid);
            }
        }
    }
    grids
}

fn figures(line: &[Option<&Point>], name: &str) -> Vec<Cell> {
    let found: Vec<_> =
        line.iter().map(|point| point.and_then(|it| Some((it, telling(it, name)?)))).collect();
    let own =
        found.iter().map(|it| it.map_or_else(absent, |(point, metric)| median_cell(point, metric)));
    let ratios = found[1..].iter().map(|other| match found[0].zip(*other) {
        Some(((base_point, base), (point, metric))) if base.median > 0.0 => {
            let mark = if base_point.simulated || point.simulated { "~" } else { "" };
            format!("{mark}{}", show_ratio(metric.median / base.median)).into()
        }
        _ => absent(),
    });
    own.chain(ratios).collect()
}
