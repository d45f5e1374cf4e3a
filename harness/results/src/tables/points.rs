//! Tables with a row for each point.

use super::{absent, axis_cells, axis_columns, median_cell, metric_heading, spread};
use crate::{
    Point, Unit, Verdict,
    analysis::{
        Sweep,
        metrics::{
            self, ACHIEVED, ASKED, ENCODED, MEMORY, RETRIES, fell_behind, measured, telling,
        },
    },
    grid::{Cell, Column, Grid, Tone},
    run::Standing,
};

/// Not a metric, but shown like one.
const FAULTS: &str = "faults.injected";

/// The metrics that matter for these points, in as few tables of at most `width` characters as
/// will hold those that must be seen. Others are added while there is room.
pub fn main(sweep: &Sweep, width: usize) -> Vec<Grid> {
    let leading = metrics::leading(sweep);
    let mut needed: Vec<&str> =
        leading.iter().copied().filter(|name| metrics::is_known(name)).collect();
    needed.push(ACHIEVED);
    needed.extend(metrics::all(sweep.points()).into_iter().filter(|name| !metrics::is_known(name)));
    let welcome =
        [FAULTS, RETRIES, ENCODED, "accumulator.adds_per_second", MEMORY, "job.tasks_per_second"];

    let axes = axes(sweep);
    let verdicts =
        sweep.points().any(|point| point.standing() != Standing::Passed).then(|| verdicts(sweep));
    let mut first = axes.clone();
    first.extend(verdicts);
    let mut grids = vec![first];
    for name in
        needed.into_iter().filter(|name| sweep.points().any(|point| telling(point, name).is_some()))
    {
        let column = metric(sweep, name, name != ACHIEVED);
        let last = grids.len() - 1;
        let has_figures = grids[last].columns.iter().any(|column| column.figures);
        if has_figures && !grids[last].has_room_for(&column, width) {
            grids.push(axes.clone());
        }
        grids.last_mut().into_iter().for_each(|grid| grid.extend([column.clone()]));
    }
    for name in welcome {
        let matters = |point: &Point| match name {
            FAULTS => point.faults_fired > 0,
            _ if name.ends_with("per_second") && point.metrics.contains_key(ASKED) => false,
            _ => measured(point, name).is_some_and(|it| it.median > 0.0),
        };
        let column = sweep.points().any(matters).then(|| metric(sweep, name, false));
        let Some(column) = column else { continue };
        if let Some(grid) = grids.iter_mut().find(|grid| grid.has_room_for(&column, width)) {
            grid.extend([column]);
        }
    }
    // The verdict of a lone point is told elsewhere.
    grids.retain(|grid| sweep.rows.len() > 1 || grid.columns.iter().any(|it| it.figures));
    grids.retain(|grid| !grid.columns.is_empty());
    grids
}

/// Every metric of every point.
pub fn full(sweep: &Sweep) -> Grid {
    let mut grid = axes(sweep);
    grid.extend(metrics::all(sweep.points()).into_iter().map(|name| metric(sweep, name, true)));
    grid
}

/// Every metric of one point, a row each.
pub fn single(point: &Point) -> Grid {
    let figures = ["median", "95% interval", "before warm-up", "samples"].map(Column::figures);
    let mut grid = Grid::new([Column::words("metric")].into_iter().chain(figures));
    for name in metrics::all([point]) {
        let Some(metric) = measured(point, name) else { continue };
        let show = |value| metric.unit.show(value);
        let interval = match metric.interval {
            _ if metric.exact => Cell::from("exact").tone(Tone::Muted),
            Some((low, high)) => format!("{} to {}", show(low), show(high)).into(),
            None => absent(),
        };
        let cold = metric.cold.map_or_else(absent, |cold| show(cold).into());
        grid.row([
            metrics::in_words(name).into(),
            median_cell(point, metric),
            interval,
            cold,
            metric.samples.len().to_string().into(),
        ]);
    }
    grid
}

fn axes(sweep: &Sweep) -> Grid {
    let count = sweep.dimensions.len();
    let rows = sweep.rows.iter().map(|row| axis_cells(sweep, row, count)).collect();
    Grid { columns: axis_columns(sweep, count), rows }
}

fn one_column(sweep: &Sweep, column: Column, cell: impl Fn(&Point) -> Cell) -> Grid {
    Grid { columns: vec![column], rows: sweep.points().map(|point| vec![cell(point)]).collect() }
}

fn verdicts(sweep: &Sweep) -> Grid {
    one_column(sweep, Column::words("verdict"), |point| {
        let standing = point.standing();
        let word = match standing {
            Standing::Passed => "pass",
            Standing::Failed => "FAIL",
            _ => standing.in_words(),
        };
        Cell::from(word).tone(standing.tone())
    })
}

fn metric(sweep: &Sweep, name: &str, with_spread: bool) -> Grid {
    one_column(sweep, metric_heading(name), |point| {
        let Some(metric) = measured(point, name) else {
            let fired = name == FAULTS && point.verdict != Verdict::Skipped;
            return if fired {
                Unit::Count.show(point.faults_fired as f64).into()
            } else {
                absent()
            };
        };
        let cell = median_cell(point, metric);
        match measured(point, ASKED).filter(|_| name == ACHIEVED) {
            Some(asked) => {
                let (mark, tone) =
                    if fell_behind(point) { ("! ", Tone::Caution) } else { ("", Tone::Plain) };
                Cell::from(format!("{mark}{}", cell.text))
                    .tone(tone)
                    .aside(format!("of {}", asked.unit.show(asked.median)))
            }
            None if with_spread => cell.aside(spread(metric)),
            None => cell,
        }
    })
}
