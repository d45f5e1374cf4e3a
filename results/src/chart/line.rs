//! Lines and dots with intervals, reference lines and marked places.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::{
    Axis, FULL_WIDTH, Figure, HALF_WIDTH,
    axis::Scale,
    canvas::{
        self, ALARM, Canvas, INK, LINE_HEIGHT, Legend, PALETTE, Pixel, QUIET, RULE, text_width,
    },
};
use crate::text::shortened;

const PLOT_HEIGHT: i32 = 200;
/// A longer series is drawn without dots, and with a band for its intervals.
const MOST_DOTS: usize = 60;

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
    dots: Vec<Dot>,
    stroke: Stroke,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stroke {
    Line,
    Curve,
    Dashed,
    Dots,
}

impl Series {
    /// Dots joined in the order given. A series with an empty name stays out of the legend.
    pub fn line(name: impl Into<String>, dots: impl IntoIterator<Item = Dot>) -> Self {
        Self { name: name.into(), dots: dots.into_iter().collect(), stroke: Stroke::Line }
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
                let abreast = series.stroke == Stroke::Dots && self.x.has_categories();
                let shift =
                    if abreast { 8 * place - 4 * (self.series.len() as i32 - 1) } else { 0 };
                plot.series(canvas, series, colour, shift);
            }
            for (dot, label) in &self.markers {
                let Some((x, y)) = plot.pixel(dot.x, dot.y) else { continue };
                canvas.add(&Circle::new((x, y), 6, ALARM.stroke_width(2)));
                plot.label(canvas, label, (x, y - 14), INK);
            }
        })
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
        let top = legend_height + 10 + if titled { LINE_HEIGHT } else { 0 };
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

/// The area inside the axes.
struct Plot {
    x: Scale,
    y: Scale,
    left: i32,
    right: i32,
    top: i32,
    bottom: i32,
    /// The pixels of the ends of the x axis.
    span: (i32, i32),
}

impl Plot {
    fn row(&self, y: f64) -> Option<i32> {
        self.y.pixel(y, (self.bottom, self.top))
    }

    fn pixel(&self, x: f64, y: f64) -> Option<Pixel> {
        self.x.pixel(x, self.span).zip(self.row(y))
    }

    fn axes(&self, canvas: &Canvas, x_title: &str, y_title: &str) {
        for (value, label) in &self.y.ticks {
            let Some(y) = self.row(*value) else { continue };
            canvas.line([(self.left, y), (self.right, y)], RULE, 1);
            canvas.text(label, (self.left - 8, y), HPos::Right, QUIET);
        }
        canvas.line([(self.left, self.bottom), (self.right, self.bottom)], QUIET, 1);
        for (x, label) in self.x.labels_along(self.span) {
            let half = text_width(label) / 2;
            canvas.line([(x, self.bottom), (x, self.bottom + 4)], QUIET, 1);
            let at = (x.min(self.right - half).max(half), self.bottom + 15);
            canvas.text(label, at, HPos::Center, QUIET);
        }
        let title = |text: &str, log: bool| match (shortened(text, 56), log) {
            (text, false) => text,
            (text, true) if text.is_empty() => "log scale".into(),
            (text, true) => text + " (log scale)",
        };
        let middle = (self.left.midpoint(self.right), self.bottom + 17 + LINE_HEIGHT);
        canvas.text(&title(x_title, self.x.log), middle, HPos::Center, QUIET);
        canvas.text(&title(y_title, self.y.log), (0, self.top - LINE_HEIGHT), HPos::Left, QUIET);
    }

    /// Text beside a place, on the side that has room.
    fn label(&self, canvas: &Canvas, text: &str, (x, y): Pixel, colour: RGBColor) {
        let (text, y) = (shortened(text, 36), y.max(LINE_HEIGHT / 2));
        let fits = x + 6 + text_width(&text) <= self.right;
        let (x, side) = if fits { (x + 6, HPos::Left) } else { (x - 6, HPos::Right) };
        canvas.text(&text, (x, y), side, colour);
    }

    fn series(&self, canvas: &Canvas, series: &Series, colour: RGBColor, shift: i32) {
        let place = |x, y| self.pixel(x, y).map(|(x, y)| (x + shift, y));
        let path: Vec<Pixel> = series.dots.iter().filter_map(|dot| place(dot.x, dot.y)).collect();
        let intervals = series.dots.iter().filter_map(|dot| {
            let (low, high) = dot.interval?;
            place(dot.x, low).zip(place(dot.x, high))
        });
        let dotted = match series.stroke {
            Stroke::Dots => true,
            Stroke::Line => path.len() <= MOST_DOTS,
            Stroke::Curve | Stroke::Dashed => path.len() == 1,
        };
        if dotted {
            for ((x, low), (_, high)) in intervals {
                let bar =
                    [(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)];
                canvas.line(bar, colour, 1);
            }
            let radius = if path.len() <= MOST_DOTS { 3 } else { 2 };
            path.iter().for_each(|&at| canvas.add(&Circle::new(at, radius, colour.filled())));
        } else {
            let (mut band, upper): (Vec<Pixel>, Vec<Pixel>) = intervals.unzip();
            band.extend(upper.into_iter().rev());
            if !band.is_empty() {
                canvas.add(&Polygon::new(band, colour.mix(0.16)));
            }
        }
        match series.stroke {
            Stroke::Line | Stroke::Curve => canvas.line(path, colour, 2),
            Stroke::Dashed => canvas.dashes(path, colour, 2),
            Stroke::Dots => {}
        }
    }
}
