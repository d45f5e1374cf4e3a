//! The results as a table for a terminal.

use crate::{
    Results,
    grid::{Cell, Column, Grid, without_styles},
};

/// The table, the failures with their causes, and the verdict, without colours.
pub fn table(results: &Results) -> String {
    without_styles(&styled_table(results))
}

/// The same with terminal colours: print it through `anstream`, which honours `NO_COLOR`.
pub fn styled_table(results: &Results) -> String {
    format!("{}\n{}\n", grid(results).styled(), results.headline())
}

pub(crate) fn grid(results: &Results) -> Grid {
    let mut grid = Grid::new(["point", "verdict", "problems"].map(Column::words));
    for point in &results.points {
        grid.row(
            [point.name(), point.verdict.name().into(), point.problems.join(" ")].map(Cell::from),
        );
    }
    grid
}
