//! Shapes in lanes along one axis. Widths are percentages, so that the whole chart is in view, with
//! its text at full size, on a phone as on a desk.

use askama::Template;

use super::{Figure, Width, canvas::text_width};

/// The room above a lane's shapes, for its name.
const NAME_HEIGHT: i32 = 20;
/// The pixels across a phone. Whatever fits side by side in these fits everywhere.
pub const NARROWEST: i32 = 358;

#[derive(Default)]
pub struct Lane {
    pub name: String,
    pub shapes: Vec<Shape>,
}

#[derive(Default)]
pub struct Shape {
    /// In percent of the width.
    pub from: f64,
    pub to: f64,
    /// In pixels, within the lane.
    pub top: i32,
    pub height: i32,
    /// Picks its colour in the style sheet.
    pub class: &'static str,
    /// Whether a fault struck at its end, which a cross shows.
    pub is_hit: bool,
    pub label: String,
    pub side: Side,
    /// What the reader is told on pointing at it.
    pub value: String,
}

/// Where a shape's label stands.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Side {
    #[default]
    After,
    Before,
    Inside,
}

impl Shape {
    /// Even a very short bar can be seen.
    fn width(&self) -> f64 {
        (self.to - self.from).max(0.3)
    }

    /// The percentage, the pixels from there, and the end of the text that stands there.
    fn label_place(&self) -> (f64, i32, &'static str) {
        match self.side {
            Side::After => (self.to, if self.is_hit { 7 } else { 4 }, "start"),
            Side::Before => (self.from, -7, "end"),
            Side::Inside => (self.from, 3, "start"),
        }
    }
}

#[derive(Template)]
#[template(path = "lanes.svg", whitespace = "suppress")]
struct Lanes<'a> {
    title: &'a str,
    legend: &'a [&'static str],
    ticks: Vec<(f64, String)>,
    /// Each with the pixel at which it starts.
    lanes: Vec<(i32, Lane)>,
    bottom: i32,
}

impl Lanes<'_> {
    fn top(&self) -> i32 {
        if self.legend.is_empty() { 1 } else { 22 }
    }

    fn placed_legend(&self) -> Vec<(i32, &str)> {
        let mut next = 0;
        let placed = self.legend.iter().map(|&class| {
            let x = next;
            next += text_width(class) + 26;
            (x, class)
        });
        placed.collect()
    }
}

/// `legend` lists the classes of shapes to explain, and `ticks` are at percentages.
pub fn draw(
    title: &str,
    legend: &[&'static str],
    ticks: Vec<(f64, String)>,
    lanes: Vec<Lane>,
) -> Figure {
    let mut chart = Lanes { title, legend, ticks, lanes: Vec::new(), bottom: 0 };
    chart.bottom = chart.top();
    for lane in lanes {
        let depth = lane.shapes.iter().map(|it| it.top + it.height).max().unwrap_or(0);
        chart.lanes.push((chart.bottom, lane));
        chart.bottom += NAME_HEIGHT + depth + 6;
    }
    Figure {
        title: title.into(),
        caption: String::new(),
        svg: chart.to_string(),
        width: Width::Fluid,
    }
}
