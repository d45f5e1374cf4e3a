//! Chooses the charts of a sweep from its axes and metrics.

use std::cmp::Reverse;

use super::slice::{MOST_SERIES, Slice};
use crate::{
    Metric, Point, Unit, Verdict,
    analysis::{
        Sweep, distinct,
        metrics::{self, ACHIEVED, ASKED, READY, bears_on, in_words, measured, telling},
    },
    chart::{Axis, Dot, Figure, HeatCell, HeatMap, LOG_SPAN, LineChart, Series},
};

const MOST_PLACES: usize = 200;
const MOST_CELLS_A_SIDE: usize = 16;
const BROADCAST_PARTS: [&str; 4] =
    ["broadcast.encode", "broadcast.transfer", "broadcast.decode", READY];

pub fn charts(sweep: &Sweep) -> Vec<Figure> {
    let mut figures = Vec::new();
    for metric in metrics::leading(sweep) {
        let mut dimensions = dimensions_for(sweep, metric);
        dimensions.retain(|&it| Some(it) != sweep.backends());
        let mut as_series = Vec::new();
        for &x in &dimensions {
            let others = dimensions.iter().copied().filter(|&it| it != x);
            let few = others.filter(|&it| sweep.dimensions[it].levels.len() <= MOST_SERIES);
            let series =
                sweep.backends().or(
                    few.min_by_key(|&it| (as_series.contains(&it), sweep.dimensions[it].is_load()))
                );
            figures.extend(along(sweep, metric, x, series));
            as_series.extend(series);
        }
        match dimensions[..] {
            [x, y, ..] => figures.extend(heat_map(sweep, metric, x, y)),
            [] => figures.extend(samples(sweep, metric)),
            [_] => {}
        }
        if metric == READY {
            figures.extend(broadcast_parts(sweep));
        }
    }
    figures.extend(achieved_rate(sweep));
    let curves = distinct(sweep.points().flat_map(|point| point.latencies.keys()));
    figures.extend(curves.into_iter().filter_map(|name| percentiles(sweep, name)));
    figures
}

/// The dimensions that bear on a metric, or all if none does: loads first, then by their levels.
fn dimensions_for(sweep: &Sweep, metric: &str) -> Vec<usize> {
    let varies = |&index: &usize| {
        let mut levels = sweep
            .rows
            .iter()
            .filter(|row| telling(row.point, metric).is_some())
            .filter_map(|row| row.place[index]);
        levels.next().is_some_and(|first| levels.any(|level| level != first))
    };
    let mut dimensions: Vec<usize> = (0..sweep.dimensions.len()).filter(varies).collect();
    let bearing = |&index: &usize| bears_on(&sweep.dimensions[index], metric);
    let leading = metrics::leading(sweep);
    // An axis that bears on no metric of this sweep is still shown against each.
    dimensions.retain(|index| {
        bearing(index) || !leading.iter().any(|it| bears_on(&sweep.dimensions[*index], it))
    });
    dimensions.sort_by_key(|&it| {
        (!sweep.dimensions[it].is_load(), Reverse(sweep.dimensions[it].levels.len()))
    });
    dimensions
}

fn dot(x: f64, metric: &Metric) -> Dot {
    Dot::at(x, metric.median).within(metric.interval)
}

fn title(metric: &str, rest: &str) -> String {
    format!("{} {rest}", metrics::opening_a_sentence(metric))
}

/// A metric along one dimension, with a series for each level of another.
fn along(sweep: &Sweep, metric: &str, x: usize, series: Option<usize>) -> Option<Figure> {
    let varying: Vec<usize> = [x].into_iter().chain(series).collect();
    let slice = Slice::typical(sweep, &varying, metric)?;
    let caption = |warning: &str| {
        let mut rows = sweep.rows.iter().filter(|row| telling(row.point, metric).is_some());
        let first = rows.next();
        let alike = rows.all(|row| first.is_some_and(|first| first.is_measured_like(row, metric)));
        let caveat =
            if alike { "" } else { " Not all points were measured alike: see the findings." };
        format!("{}{warning}{caveat}", slice.caption())
    };
    let dimension = &sweep.dimensions[x];
    let mut levels = slice.levels(x, MOST_PLACES);
    levels.retain(|(level, _)| {
        sweep.rows_at(x, *level).any(|row| telling(row.point, metric).is_some())
    });
    let numbers: Option<Vec<f64>> =
        levels.iter().map(|(level, _)| dimension.levels[*level].number).collect();

    let (mut lines, mut failed) = (Vec::new(), Vec::new());
    for (name, step) in slice.series(series) {
        let dots = levels.iter().enumerate().filter_map(|(index, (level, _))| {
            let point = slice.at([(x, *level)].into_iter().chain(step))?;
            let at = numbers.as_ref().map_or(index as f64, |numbers| numbers[index]);
            let dot = dot(at, telling(point, metric)?);
            failed.extend((point.verdict == Verdict::Fail).then_some(dot));
            Some(dot)
        });
        lines.push((name, dots.collect::<Vec<Dot>>()));
    }
    lines.retain(|(_, dots)| !dots.is_empty());

    let title = title(metric, &format!("by {}", sweep.title(x)));
    let (unit, labels) =
        (telling(slice.anchor(), metric)?.unit, levels.iter().map(|it| it.1.to_owned()));
    let Some(numbers) = numbers else {
        let chart = LineChart::new(
            title,
            Axis::categories(dimension.key, labels),
            Axis::fitted(in_words(metric), unit),
        );
        let chart = lines
            .into_iter()
            .fold(chart, |chart, (name, dots)| chart.series(Series::bars(name, dots)));
        let warning = if failed.is_empty() { "" } else { " Some of these points failed." };
        return Some(chart.figure().caption(caption(warning)));
    };
    // Both axes are log or neither is, where they can be, so that growth in proportion looks straight.
    let (across, up) =
        (span(numbers.iter().copied()), span(lines.iter().flat_map(|it| &it.1).map(|it| it.y)));
    let log = across.max(up) > LOG_SPAN;
    let axis = |name: &str, unit, span: f64| {
        if log && span >= 2.0 { Axis::log(name, unit) } else { Axis::linear(name, unit) }
    };
    let x_axis = axis(dimension.key, Unit::Count, across).labels(numbers.into_iter().zip(labels));
    let chart = LineChart::new(title, x_axis, axis(in_words(metric), unit, up));
    let chart =
        lines.into_iter().fold(chart, |chart, (name, dots)| chart.series(Series::line(name, dots)));
    let chart = failed.iter().fold(chart, |chart, dot| chart.marker(dot.x, dot.y, ""));
    let warning = if failed.is_empty() { "" } else { " Ringed points failed." };
    Some(chart.figure().caption(caption(warning)))
}

/// The largest value over the smallest, or 1 if a log axis could not show them all.
fn span(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
    if low > 0.0 { high / low } else { 1.0 }
}

fn heat_map(sweep: &Sweep, metric: &str, x: usize, y: usize) -> Option<Figure> {
    let slice = Slice::new(sweep, &[x, y], |point| telling(point, metric).is_some())?;
    let [columns, rows] = [x, y].map(|dimension| slice.levels(dimension, MOST_CELLS_A_SIDE));
    let cell = |column: usize, row: usize| {
        let point = slice.at([(x, column), (y, row)])?;
        let figure = telling(point, metric)?;
        Some(HeatCell {
            value: figure.median,
            text: figure.unit.show(figure.median),
            flagged: point.verdict == Verdict::Fail,
        })
    };
    let labels =
        |levels: &[(usize, &str)]| levels.iter().map(|(_, label)| label.to_string()).collect();
    let map = HeatMap {
        title: title(metric, &format!("by {} and {}", sweep.title(x), sweep.title(y))),
        x_title: sweep.dimensions[x].key.into(),
        y_title: sweep.dimensions[y].key.into(),
        columns: labels(&columns),
        rows: labels(&rows),
        cells: rows
            .iter()
            .map(|row| columns.iter().map(|column| cell(column.0, row.0)).collect())
            .collect(),
        flag: "failed".into(),
    };
    Some(map.figure().caption(slice.caption()))
}

/// With no axis to draw a metric along, its samples in order.
fn samples(sweep: &Sweep, metric: &str) -> Option<Figure> {
    let slice =
        Slice::new(sweep, sweep.backends().as_slice(), |point| telling(point, metric).is_some())?;
    let found = slice.series(sweep.backends()).into_iter();
    let found: Vec<_> =
        found.filter_map(|(name, step)| Some((name, telling(slice.at(step)?, metric)?))).collect();
    let count = found.iter().map(|(_, it)| it.samples.len()).max().filter(|&count| count > 1)?;
    let x = Axis::categories("sample", (1..=count).map(|number| number.to_string()));
    let mut chart = LineChart::new(
        title(metric, "in each timed sample"),
        x,
        Axis::fitted(in_words(metric), found[0].1.unit),
    );
    for (name, figure) in found {
        let dots =
            figure.samples.iter().enumerate().map(|(index, &sample)| Dot::at(index as f64, sample));
        chart = chart.series(Series::line(name, dots));
    }
    Some(
        chart.figure().caption(slice.caption() + " Each dot is one sample. Warm-ups are left out."),
    )
}

fn broadcast_parts(sweep: &Sweep) -> Option<Figure> {
    let choices =
        dimensions_for(sweep, READY).into_iter().filter(|&it| !sweep.dimensions[it].is_load());
    let series = choices.min_by_key(|&it| sweep.dimensions[it].short_key() != "serializer");
    let has_parts = |point: &Point| BROADCAST_PARTS.iter().all(|it| measured(point, it).is_some());
    let typical = series.and_then(|series| Slice::typical(sweep, &[series], READY));
    let slice = (typical.filter(|slice| has_parts(slice.anchor())))
        .or_else(|| Slice::new(sweep, series.as_slice(), has_parts))?;
    let x = Axis::categories("", BROADCAST_PARTS.map(in_words));
    let mut chart =
        LineChart::new("The parts of a broadcast", x, Axis::linear("time", Unit::Seconds));
    for (name, step) in slice.series(series) {
        let Some(point) = slice.at(step) else { continue };
        let dots = BROADCAST_PARTS
            .iter()
            .zip(0..)
            .filter_map(|(part, at)| Some(dot(f64::from(at), measured(point, part)?)));
        chart = chart.series(Series::bars(name, dots));
    }
    Some(chart.figure().caption(slice.caption() + " The parts overlap, so they need not add up."))
}

fn achieved_rate(sweep: &Sweep) -> Option<Figure> {
    let x = sweep.dimensions.iter().position(|it| it.short_key() == "add_rate")?;
    let series =
        sweep.backends().or(dimensions_for(sweep, ACHIEVED).into_iter().find(|&it| it != x));
    let varying: Vec<usize> = [x].into_iter().chain(series).collect();
    let slice = Slice::new(sweep, &varying, |point| measured(point, ACHIEVED).is_some())?;
    let (asked, achieved) = (
        Axis::fitted(in_words(ASKED), Unit::PerSecond),
        Axis::fitted(in_words(ACHIEVED), Unit::PerSecond),
    );
    let mut chart = LineChart::new("Achieved rate against asked rate", asked, achieved);
    let mut rates = Vec::new();
    for (name, step) in slice.series(series) {
        let dots = slice.levels(x, MOST_PLACES).into_iter().filter_map(|(level, _)| {
            let point = slice.at([(x, level)].into_iter().chain(step))?;
            Some(dot(measured(point, ASKED)?.median, measured(point, ACHIEVED)?))
        });
        let dots: Vec<Dot> = dots.collect();
        rates.extend(dots.iter().map(|dot| dot.x));
        chart = chart.series(Series::line(name, dots));
    }
    rates.sort_by(f64::total_cmp);
    rates.dedup();
    let ideal = Series::dashed("keeping up", rates.iter().map(|&rate| Dot::at(rate, rate)));
    (rates.len() > 1).then(|| chart.series(ideal).figure().caption(slice.caption()))
}

/// Latency against percentile, with a step along the axis for each further nine.
fn percentiles(sweep: &Sweep, name: &str) -> Option<Figure> {
    const MOST_NINES: f64 = 4.0;
    let curve =
        |point: &Point| point.latencies.get(name).filter(|curve| !curve.is_empty()).cloned();
    let series =
        sweep.backends().or(dimensions_for(sweep, &format!("{name}_p99")).first().copied());
    let slice = Slice::new(sweep, series.as_slice(), |point| point.latencies.contains_key(name))?;
    let marks = [
        (0.0, "0"),
        (2_f64.log10(), "50"),
        (1.0, "90"),
        (2.0, "99"),
        (3.0, "99.9"),
        (MOST_NINES, "max"),
    ];
    let x = Axis::linear("percentile", Unit::Count)
        .labels(marks.map(|(at, label)| (at, label.to_owned())));
    let mut chart = LineChart::new(
        format!("Percentiles of {}", latency_in_words(name)),
        x,
        Axis::fitted("latency", Unit::Seconds),
    );
    for (label, step) in slice.series(series) {
        let Some(mut curve) = slice.at(step).and_then(curve) else { continue };
        curve.retain(|(share, _)| share.is_finite());
        let places = curve.iter().map(|(share, _)| ((share * 1e6).round() / 1e4).to_string());
        let places = Vec::from_iter(places);
        let dots = curve
            .into_iter()
            .map(|(share, seconds)| Dot::at((-(1.0 - share).log10()).min(MOST_NINES), seconds));
        chart = chart.series(Series::curve(label, dots).at_places(places));
    }
    Some(chart.figure().caption(slice.caption() + " Over all timed samples together."))
}

fn latency_in_words(name: &str) -> &str {
    match name.split('.').next() {
        Some("task") => "task latency",
        Some("accumulator") => "add latency",
        _ => name,
    }
}
