//! The area inside a line chart's axes, and the drawing of series on it.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::{
    axis::Scale,
    canvas::{Canvas, INK, LINE_HEIGHT, Pixel, QUIET, RULE, text_width},
    line::{Dot, Series, Stroke},
};
use crate::text::shortened;

/// A longer series is drawn without dots, and with a band for its intervals.
const MOST_DOTS: usize = 60;

pub struct Plot {
    pub x: Scale,
    pub y: Scale,
    pub left: i32,
    pub right: i32,
    pub top: i32,
    pub bottom: i32,
    /// The pixels of the ends of the x axis.
    pub span: (i32, i32),
}

impl Plot {
    pub fn row(&self, y: f64) -> Option<i32> {
        self.y.pixel(y, (self.bottom, self.top))
    }

    pub fn pixel(&self, x: f64, y: f64) -> Option<Pixel> {
        self.x.pixel(x, self.span).zip(self.row(y))
    }

    pub fn axes(&self, canvas: &Canvas, x_title: &str, y_title: &str) {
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
    pub fn label(&self, canvas: &Canvas, text: &str, (x, y): Pixel, colour: RGBColor) {
        let (text, y) = (shortened(text, 36), y.max(LINE_HEIGHT / 2));
        let fits = x + 6 + text_width(&text) <= self.right;
        let (x, side) = if fits { (x + 6, HPos::Left) } else { (x - 6, HPos::Right) };
        canvas.text(&text, (x, y), side, colour);
    }

    pub fn bars(&self, canvas: &Canvas, series: &Series, colour: RGBColor, shift: i32, width: i32) {
        let place = |x, y| self.pixel(x, y).map(|(x, y)| (x + shift, y));
        for dot in &series.dots {
            let Some(((x, y), (_, zero))) = place(dot.x, dot.y).zip(place(dot.x, 0.0)) else {
                continue;
            };
            let (left, right) = (x - width / 2, x + (width / 2 - 1).max(0));
            canvas.block((left, y.min(zero)), (right, y.max(zero)), colour);
            if let Some((low, high)) =
                dot.interval.and_then(|(low, high)| place(dot.x, low).zip(place(dot.x, high)))
            {
                whisker(canvas, low, high, INK);
            }
        }
    }

    /// Makes a dot, or a bar of some width, tell its value.
    pub fn mark(&self, canvas: &Canvas, dot: &Dot, shift: i32, bar: Option<i32>, value: &str) {
        const REACH: i32 = 7;
        let Some((x, y)) = self.pixel(dot.x, dot.y) else { return };
        let (x, half) = (x + shift, bar.map_or(REACH, |width| (width / 2).max(1)));
        let foot = bar.and(self.row(0.0)).unwrap_or(y);
        canvas.mark((x - half, y.min(foot) - REACH), (x + half, y.max(foot) + REACH), value);
    }

    /// A line is wider for each of those drawn `above` it that follow its course, so that it shows
    /// on both sides of them.
    pub fn line_width(&self, series: &Series, above: &[Series]) -> u32 {
        let path =
            |it: &Series| Vec::from_iter(it.dots.iter().filter_map(|it| self.pixel(it.x, it.y)));
        let ours = path(series);
        let covers = |other: &&Series| {
            let near = |(a, b): &(&Pixel, Pixel)| (a.0 - b.0).abs() + (a.1 - b.1).abs() <= 2;
            other.stroke != Stroke::Dashed
                && ours.iter().zip(path(other)).filter(near).count() * 2 > ours.len()
        };
        2 + 3 * above.iter().filter(covers).count().min(4) as u32
    }

    pub fn series(
        &self,
        canvas: &Canvas,
        series: &Series,
        colour: RGBColor,
        shift: i32,
        width: u32,
    ) {
        let place = |x, y| self.pixel(x, y).map(|(x, y)| (x + shift, y));
        let path: Vec<Pixel> = series.dots.iter().filter_map(|dot| place(dot.x, dot.y)).collect();
        let intervals = series.dots.iter().filter_map(|dot| {
            let (low, high) = dot.interval?;
            place(dot.x, low).zip(place(dot.x, high))
        });
        let dotted = match series.stroke {
            Stroke::Dots | Stroke::Bars => true,
            Stroke::Line => path.len() <= MOST_DOTS,
            Stroke::Curve | Stroke::Dashed => path.len() == 1,
        };
        if dotted {
            intervals.for_each(|(low, high)| whisker(canvas, low, high, colour));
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
            Stroke::Line | Stroke::Curve => canvas.line(path, colour, width),
            Stroke::Dashed => canvas.dashes(path, colour, 2),
            Stroke::Dots | Stroke::Bars => {}
        }
    }
}

fn whisker(canvas: &Canvas, (x, low): Pixel, (_, high): Pixel, colour: RGBColor) {
    canvas.line(
        [(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)],
        colour,
        1,
    );
}
