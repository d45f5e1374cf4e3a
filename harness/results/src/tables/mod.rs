//! The tables that the terminal, Markdown and the report share.

pub mod accumulators;
pub mod application;
pub mod backends;
pub mod findings;
pub mod points;
pub mod windows;

use crate::{
    Metric, Point, Results, Unit, Verdict,
    analysis::{Row, Sweep, grouped, metrics},
    grid::{Cell, Column, Grid, Tone},
    run::Standing,
    show_percent,
    text::shortened,
};

/// A dotted name as a heading in two lines.
fn heading(name: &str, column: fn(String) -> Column) -> Column {
    let (group, title) = name.rsplit_once('.').unwrap_or(("", name));
    column(title.into()).under(group)
}

/// A metric's name as a heading in two lines.
fn metric_heading(name: &str) -> Column {
    match metrics::in_words(name).rsplit_once(' ').filter(|_| metrics::is_known(name)) {
        Some((group, title)) => Column::figures(title).under(group),
        None => heading(metrics::in_words(name), Column::figures),
    }
}

/// The columns that say which point a row is, for the first `count` dimensions.
fn axis_columns(sweep: &Sweep, count: usize) -> Vec<Column> {
    sweep.dimensions[..count].iter().map(|it| heading(it.key, Column::words)).collect()
}

fn axis_cells(sweep: &Sweep, row: &Row, count: usize) -> Vec<Cell> {
    let levels = sweep.dimensions[..count].iter().zip(&row.place);
    levels.map(|(dimension, level)| dimension.label(*level).into()).collect()
}

fn absent() -> Cell {
    Cell::from("-").tone(Tone::Muted)
}

/// The median, after a `~` if it comes from virtual time.
fn median_cell(point: &Point, metric: &Metric) -> Cell {
    let simulated = point.simulated && matches!(metric.unit, Unit::Seconds | Unit::PerSecond);
    format!("{}{}", if simulated { "~" } else { "" }, metric.unit.show(metric.median)).into()
}

/// The further end of the interval, relative to the median.
fn spread(metric: &Metric) -> String {
    let reach =
        metric.interval.map_or(0.0, |(low, high)| (metric.median - low).max(high - metric.median));
    match reach / metric.median.abs() {
        share if share > 0.0 && share.is_finite() => {
            format!("±{}", show_percent((share * 100.0).ceil() / 100.0))
        }
        _ => String::new(),
    }
}

/// What the marks in the tables of these points mean.
pub fn key(points: &[Point]) -> String {
    let metrics = || points.iter().flat_map(|point| point.metrics.values());
    let most_samples = metrics().map(|metric| metric.samples.len()).max();
    let sentences = [
        (points.len() > 1, "A point is one combination of settings."),
        (most_samples.is_some(), "Figures are medians of the timed runs (samples)."),
        (
            metrics().any(|it| !spread(it).is_empty()),
            "± reaches the far end of a 95% confidence interval.",
        ),
        (
            metrics().any(|it| !it.exact) && metrics().all(|it| it.interval.is_none()),
            "There are too few samples for confidence intervals, which take 6.",
        ),
        (points.iter().any(|point| point.simulated), "~ marks simulated time."),
        (points.iter().any(metrics::fell_behind), "! marks a rate that was not sustained."),
    ];
    sentences
        .into_iter()
        .filter_map(|(applies, text)| applies.then_some(text))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Why points were skipped, and the notes on all points. Remarks of one scenario that differ only
/// in their figures are said once.
pub fn remarks(results: &Results) -> Vec<String> {
    let said = results.points.iter().flat_map(|point| {
        let reasons = point.other_problems().filter(|_| point.verdict == Verdict::Skipped);
        let remarks =
            reasons.map(|text| ("Skipped ", text)).chain(point.notes.iter().map(|text| ("", text)));
        remarks.map(move |(lead, text)| {
            let words =
                text.split(' ').filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
            ((lead, &point.scenario, words.collect::<Vec<_>>()), (point, text))
        })
    });
    let remarks = grouped(said).into_iter().map(|((lead, ..), alike)| {
        let (point, text) = alike[0];
        let more = if alike.len() > 1 {
            format!(" (and {} more like it)", alike.len() - 1)
        } else {
            String::new()
        };
        format!("{lead}{}: {}{more}", point.name(), shortened(text, 2000))
    });
    remarks.collect()
}

/// The first `most` items, and a sentence about the rest if there are any.
pub fn first<T>(
    items: impl IntoIterator<Item = T>,
    most: usize,
    noun: &str,
) -> (Vec<T>, Option<String>) {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect();
    let rest = items.count();
    (
        shown,
        (rest > 0).then(|| {
            format!("results.json has {}.", crate::counted(rest, &format!("more {noun}")))
        }),
    )
}

/// A row for each scenario of a suite.
pub fn overview(sweeps: &[Sweep]) -> Grid {
    let count =
        |sweep: &Sweep, standing| sweep.points().filter(|it| it.standing() == standing).count();
    let mut standings = vec![Standing::Passed, Standing::Failed, Standing::Skipped];
    standings.extend(
        Some(Standing::Unchecked).filter(|&it| sweeps.iter().any(|sweep| count(sweep, it) > 0)),
    );
    let counts = standings.iter().map(|it| Column::figures(it.in_words()));
    let mut grid = Grid::new(
        [Column::words("scenario")]
            .into_iter()
            .chain(counts)
            .chain([Column::words("swept settings")]),
    );
    for sweep in sweeps {
        let counts = standings.iter().map(|&standing| match count(sweep, standing) {
            0 => absent(),
            count => Cell::from(Unit::Count.show(count as f64)).tone(standing.tone()),
        });
        let axes = sweep.dimensions.iter().map(|it| it.key).collect::<Vec<_>>().join(", ");
        grid.row([sweep.name.into()].into_iter().chain(counts).chain([axes.into()]));
    }
    grid
}
