//! Lines and dots with intervals, reference lines and marked places.

use plotters::prelude::*;

use super::{
    Axis, FULL_WIDTH, Figure, HALF_WIDTH,
    canvas::{self, ALARM, Canvas, INK, LINE_HEIGHT, Legend, PALETTE, QUIET},
    plot::Plot,
};

const PLOT_HEIGHT: i32 = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub interval: Option<(f64, f64)>,
}

impl Dot {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, interval: None }
    }

    pub fn within(self, interval: Option<(f64, f64)>) -> Self {
        Self { interval, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    pub(super) dots: Vec<Dot>,
    pub(super) stroke: Stroke,
    /// What to call the place of each dot, where the axis has no name for it.
    places: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stroke {
    Line,
    Curve,
    Dashed,
    Dots,
    Bars,
}

impl Series {
    /// Dots joined in the order given. A series with an empty name stays out of the legend.
    pub fn line(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self {
            name: name.into(),
            dots: dots.into_iter().collect(),
            stroke: Stroke::Line,
            places: Vec::new(),
        }
    }

    /// Names the place of each dot, for a reader who points at it.
    pub fn at_places(self, places: impl IntoIterator<Item = String>) -> Self {
        Self { places: places.into_iter().collect(), ..self }
    }

    /// A line without dots.
    pub fn curve(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self { stroke: Stroke::Curve, ..Self::line(name, dots) }
    }

    /// A dashed line without dots, for a bound or an extrapolation.
    pub fn dashed(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self { stroke: Stroke::Dashed, ..Self::line(name, dots) }
    }

    /// Dots that are not joined. Over categories, the dots of several series stand side by side.
    pub fn dots(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self { stroke: Stroke::Dots, ..Self::line(name, dots) }
    }

    /// Bars over categories. On a log axis, where their length would mean nothing, they are dots.
    pub fn bars(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self { stroke: Stroke::Bars, ..Self::line(name, dots) }
    }
}

#[derive(Clone, Debug)]
pub struct LineChart {
    title: String,
    x: Axis,
    y: Axis,
    width: i32,
    series: Vec<Series>,
    levels: Vec<(f64, String)>,
    events: Vec<(f64, String)>,
    markers: Vec<(Dot, String)>,
}

impl LineChart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        let (series, levels, events, markers) = Default::default();
        Self { title: title.into(), x, y, width: HALF_WIDTH, series, levels, events, markers }
    }

    pub fn series(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// A horizontal reference line, such as a deadline.
    pub fn level(mut self, y: f64, label: impl Into<String>) -> Self {
        self.levels.push((y, label.into()));
        self
    }

    /// A vertical reference line, such as a change point.
    pub fn event(mut self, x: f64, label: impl Into<String>) -> Self {
        self.events.push((x, label.into()));
        self
    }

    /// A red ring round one place.
    pub fn marker(mut self, x: f64, y: f64, label: impl Into<String>) -> Self {
        self.markers.push((Dot::at(x, y), label.into()));
        self
    }

    /// Takes the whole width of a page and not half.
    pub fn wide(self) -> Self {
        Self { width: FULL_WIDTH, ..self }
    }

    pub fn figure(&self) -> Figure {
        let coloured = || self.series.iter().zip(PALETTE.into_iter().cycle());
        let legend = Legend::new(coloured().map(|(it, colour)| (&*it.name, colour)), self.width);
        let plot = self.plot(legend.height());
        canvas::draw(&self.title, (self.width, plot.bottom + 2 * LINE_HEIGHT + 8), |canvas| {
            legend.draw(canvas);
            plot.axes(canvas, &self.x.title, &self.y.title);
            self.references(canvas, &plot);
            for ((series, colour), place) in coloured().zip(0..) {
                let pitch = self.pitch(series.stroke, &plot);
                let shift = pitch * place - pitch * (self.series.len() as i32 - 1) / 2;
                if series.stroke == Stroke::Bars && !plot.y.log {
                    plot.bars(canvas, series, colour, shift, pitch);
                } else {
                    let above = &self.series[place as usize + 1..];
                    plot.series(canvas, series, colour, shift, plot.line_width(series, above));
                }
                for (index, dot) in series.dots.iter().enumerate() {
                    let bar = (series.stroke == Stroke::Bars && !plot.y.log).then_some(pitch);
                    plot.mark(canvas, dot, shift, bar, &self.value(series, index));
                }
            }
            for (dot, label) in &self.markers {
                let Some((x, y)) = plot.pixel(dot.x, dot.y) else { continue };
                canvas.add(&Circle::new((x, y), 6, ALARM.stroke_width(2)));
                plot.label(canvas, label, (x, y - 14), INK);
            }
        })
    }

    /// `json, size 2MiB: 58 ms (interval 51 ms to 77 ms)`
    fn value(&self, series: &Series, index: usize) -> String {
        let (dot, y) = (series.dots[index], &self.y);
        let place = series.places.get(index).cloned().unwrap_or_else(|| self.x.show(dot.x));
        let place = format!("{} {place}", self.x.title);
        let comma = if series.name.is_empty() { "" } else { ", " };
        let mut value = format!("{}{comma}{}: {}", series.name, place.trim(), y.show(dot.y));
        let interval = dot.interval.filter(|(low, high)| low != high);
        value.extend(
            interval.map(|(low, high)| format!(" (interval {} to {})", y.show(low), y.show(high))),
        );
        value
    }

    /// How many pixels apart the series stand at one x, so that none hides another.
    fn pitch(&self, stroke: Stroke, plot: &Plot) -> i32 {
        let room = (plot.span.1 - plot.span.0) / plot.x.ticks.len().max(1) as i32;
        let only_lines = self.series.iter().all(|it| it.stroke == Stroke::Line);
        match stroke {
            Stroke::Bars => (room * 3 / 4 / self.series.len() as i32).clamp(2, 36),
            Stroke::Dots if self.x.has_categories() => 8,
            Stroke::Line if only_lines && room > 60 && self.markers.is_empty() => {
                (28 / self.series.len() as i32).clamp(3, 8)
            }
            _ => 0,
        }
    }

    fn plot(&self, legend_height: i32) -> Plot {
        let marked = || self.markers.iter().map(|(dot, _)| dot);
        let dots = || self.series.iter().flat_map(|series| &series.dots).chain(marked());
        let ends = dots().filter_map(|dot| dot.interval).flat_map(<[f64; 2]>::from);
        let x = self.x.scale(dots().map(|it| it.x).chain(self.events.iter().map(|it| it.0)));
        let y = self
            .y
            .scale(dots().map(|it| it.y).chain(ends).chain(self.levels.iter().map(|it| it.0)));
        let titled = !self.y.title.is_empty() || y.log;
        let top = legend_height + 14 + if titled { LINE_HEIGHT } else { 0 };
        let left = y.widest_label() + 12;
        let overhang = if self.x.has_categories() { 0 } else { x.widest_label() / 2 };
        let span = ((left + 14).max(overhang), self.width - overhang.max(14) - 2);
        Plot { x, y, left, right: self.width, top, bottom: top + PLOT_HEIGHT, span }
    }

    fn references(&self, canvas: &Canvas, plot: &Plot) {
        for (level, label) in &self.levels {
            let Some(y) = plot.row(*level) else { continue };
            canvas.dashes([(plot.left, y), (plot.right, y)], QUIET, 1);
            plot.label(canvas, label, (plot.right, y - 9), QUIET);
        }
        for ((event, label), line) in self.events.iter().zip((0..3).cycle()) {
            let Some(x) = plot.x.pixel(*event, plot.span) else { continue };
            canvas.dashes([(x, plot.top), (x, plot.bottom)], QUIET, 1);
            plot.label(canvas, label, (x, plot.top + 9 + line * LINE_HEIGHT), INK);
        }
    }
}
