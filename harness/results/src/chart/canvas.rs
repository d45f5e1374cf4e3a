//! What all charts draw with: plotters' SVG backend, the palette, text and legends.

use std::cell::RefCell;

use askama::{
    Template,
    filters::{Html, escape},
};
use plotters::{
    coord::Shift,
    element::{DashedPathElement, Drawable, PointCollection},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use unicode_width::UnicodeWidthStr;

use super::{Figure, HALF_WIDTH, Width};
use crate::{
    analysis::grouped,
    text::{printable, shortened},
};

// The page's style sheet knows these colours by value, and swaps them in a dark theme.
pub const INK: RGBColor = RGBColor(0x1d, 0x25, 0x2d);
pub const QUIET: RGBColor = RGBColor(0x5f, 0x6b, 0x78);
pub const RULE: RGBColor = RGBColor(0xe3, 0xe6, 0xea);
const PAPER: RGBColor = RGBColor(0xfe, 0xfe, 0xfe);

pub const ALARM: RGBColor = RGBColor(0xd6, 0x45, 0x3d);
pub const PALETTE: [RGBColor; 8] = [
    RGBColor(0x2f, 0x76, 0xc9),
    RGBColor(0xe0, 0x86, 0x1a),
    RGBColor(0x1b, 0x9e, 0x85),
    RGBColor(0xb8, 0x5c, 0xa8),
    RGBColor(0x6b, 0xb8, 0xe3),
    RGBColor(0x96, 0x6a, 0x45),
    RGBColor(0xa3, 0xad, 0x2e),
    RGBColor(0x84, 0x8f, 0x9b),
];

pub const LINE_HEIGHT: i32 = 18;
const FONT_PIXELS: f64 = 12.5;
const LONGEST_LEGEND_NAME: usize = 56;

pub type Pixel = (i32, i32);

/// The top left and the bottom right corner.
type Area = (Pixel, Pixel);

pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    marks: RefCell<Vec<(Area, String)>>,
}

/// Invisible areas that carry the values of a chart, since plotters gives a shape no title.
#[derive(Template)]
#[template(path = "marks.svg")]
struct Marks {
    marks: Vec<(Area, String)>,
}

impl Marks {
    /// Marks in one place become one, so that each can be reached.
    fn new(marks: Vec<(Area, String)>) -> Self {
        let place = |&((x, y), (right, _)): &Area| (x / 4, y / 4, right - x);
        let places = grouped(marks.into_iter().map(|mark| (place(&mark.0), mark))).into_iter();
        let merged = places.map(|(_, alike)| {
            (alike[0].0, Vec::from_iter(alike.into_iter().map(|(_, text)| text)).join("\n"))
        });
        Self { marks: merged.collect() }
    }
}

/// Draws a figure of this size.
pub fn draw(title: &str, (width, height): Pixel, paint: impl FnOnce(&Canvas)) -> Figure {
    let mut svg = String::new();
    let marks = {
        let size = (width as u32, height as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let canvas = Canvas { area, marks: RefCell::default() };
        canvas.block((0, 0), (width, height), PAPER);
        paint(&canvas);
        Marks::new(canvas.marks.take())
    };
    let Ok(name) = escape(printable(title), Html);
    let svg = (svg.replace(" opacity=\"1\"", "").replace(" stroke=\"none\"", ""))
        .replacen("</svg>", &format!("{marks}</svg>"), 1)
        .replacen("<svg ", &format!("<svg role=\"group\" aria-label=\"{name}\" "), 1);
    let width = if width > HALF_WIDTH { Width::Full } else { Width::Half };
    Figure { title: title.into(), caption: String::new(), svg, width }
}

/// An estimate, since the reader's browser picks the font.
pub fn text_width(text: &str) -> i32 {
    (printable(text).width() as f64 * FONT_PIXELS * 0.55).ceil() as i32
}

impl<'a> Canvas<'a> {
    pub fn add<E>(&self, element: &E)
    where
        for<'e> &'e E: PointCollection<'e, Pixel>,
        E: Drawable<SVGBackend<'a>>,
    {
        self.area.draw(element).expect("drawing into a string cannot fail");
    }

    /// Gives an area a value, which the reader sees on pointing at it.
    pub fn mark(&self, from: Pixel, to: Pixel, value: &str) {
        self.marks.borrow_mut().push(((from, to), printable(value).into_owned()));
    }

    /// Text centred on the height of `at`.
    pub fn text(&self, text: &str, at: Pixel, side: HPos, colour: RGBColor) {
        // plotters divides a font's size by 1.24 to get pixels.
        let font = ("sans-serif", FONT_PIXELS * 1.24).into_font();
        let style = font.color(&colour).pos(Pos::new(side, VPos::Center));
        if !text.is_empty() {
            self.add(&Text::new(printable(text).into_owned(), at, style));
        }
    }

    pub fn line(&self, path: impl Into<Vec<Pixel>>, colour: RGBColor, width: u32) {
        self.add(&PathElement::new(path, colour.stroke_width(width)));
    }

    pub fn dashes(&self, path: impl Into<Vec<Pixel>>, colour: RGBColor, width: u32) {
        self.add(&DashedPathElement::new(path.into(), 6, 5, colour.stroke_width(width)));
    }

    pub fn block(&self, from: Pixel, to: Pixel, colour: RGBColor) {
        self.add(&Rectangle::new([from, to], colour.filled()));
    }
}

/// Names and their colours, flowed into lines at the top of a chart.
pub struct Legend(Vec<(String, RGBColor, Pixel)>);

impl Legend {
    pub fn new<'a>(entries: impl IntoIterator<Item = (&'a str, RGBColor)>, width: i32) -> Self {
        let (mut x, mut y) = (0, LINE_HEIGHT / 2);
        let placed =
            entries.into_iter().filter(|(name, _)| !name.is_empty()).map(|(name, colour)| {
                let name = shortened(name, LONGEST_LEGEND_NAME);
                let room = text_width(&name) + 32;
                if x > 0 && x + room > width + 16 {
                    (x, y) = (0, y + LINE_HEIGHT);
                }
                x += room;
                (name, colour, (x - room, y))
            });
        Self(placed.collect())
    }

    pub fn height(&self) -> i32 {
        self.0.last().map_or(0, |(_, _, (_, y))| y + LINE_HEIGHT / 2 + 4)
    }

    pub fn draw(&self, canvas: &Canvas) {
        for (name, colour, (x, y)) in &self.0 {
            canvas.block((*x, y - 5), (x + 10, y + 5), *colour);
            canvas.text(name, (x + 15, *y), HPos::Left, INK);
        }
    }
}
