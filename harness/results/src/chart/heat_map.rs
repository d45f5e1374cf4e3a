//! A figure over two axes, as shaded cells.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::{
    Axis, FULL_WIDTH, Figure, HALF_WIDTH,
    canvas::{self, ALARM, INK, LINE_HEIGHT, Legend, QUIET, text_width},
};
use crate::text::shortened;

/// Cells are see-through, so that they suit light paper and dark.
const SHADE: RGBColor = RGBColor(0x3d, 0x85, 0xd8);
const FAINTEST: f64 = 0.1;
const DEEPEST: f64 = 0.75;
/// Values closer than this factor do not get the whole range of shades, or noise would look stark.
const LEAST_SPAN: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct HeatMap {
    pub title: String,
    pub x_title: String,
    pub y_title: String,
    pub columns: Vec<String>,
    /// From the top down.
    pub rows: Vec<String>,
    /// A list of cells for each row. `None` leaves a gap.
    pub cells: Vec<Vec<Option<HeatCell>>>,
    /// What a flagged cell means, such as `misses the deadline`.
    pub flag: String,
}

#[derive(Clone, Debug, Default)]
pub struct HeatCell {
    /// Larger is deeper in colour.
    pub value: f64,
    /// Written in the cell, if it fits.
    pub text: String,
    /// Red in place of a shade.
    pub flagged: bool,
}

impl HeatMap {
    pub fn figure(&self) -> Figure {
        let cells = || self.cells.iter().flatten().flatten();
        let rows: Vec<String> = self.rows.iter().map(|row| shortened(row, 20)).collect();
        let left = rows.iter().map(|row| text_width(row)).max().unwrap_or(0) + 12;
        let texts = cells().map(|cell| &cell.text).chain(&self.columns);
        let wanted = texts.map(|text| text_width(text).min(140)).max().unwrap_or(0) + 8;
        let columns = self.columns.len().max(1) as i32;
        let width = if left + wanted * columns <= HALF_WIDTH { HALF_WIDTH } else { FULL_WIDTH };
        let legend =
            Legend::new(cells().any(|it| it.flagged).then_some((&*self.flag, ALARM)), width);
        let top = legend.height() + LINE_HEIGHT + 4;
        let row_height = (206 / rows.len().max(1) as i32).clamp(LINE_HEIGHT + 4, 104);
        let bottom = top + row_height * rows.len() as i32;
        let edge = |column: i32| left + (width - left) * column / columns;
        let shade = shading(cells().filter(|cell| !cell.flagged).map(|cell| cell.value));

        canvas::draw(&self.title, (width, bottom + 2 * LINE_HEIGHT + 8), |canvas| {
            legend.draw(canvas);
            canvas.text(&shortened(&self.y_title, 56), (0, top - 13), HPos::Left, QUIET);
            for ((label, cells), row) in rows.iter().zip(&self.cells).zip(0..) {
                let (y, middle) = (top + row * row_height, top + row * row_height + row_height / 2);
                canvas.text(label, (left - 8, middle), HPos::Right, QUIET);
                for (cell, column) in cells.iter().zip(0..columns) {
                    let Some(cell) = cell else { continue };
                    let (from, to) = (edge(column), edge(column + 1));
                    let fill = if cell.flagged { ALARM.mix(0.5) } else { shade(cell.value) };
                    let corners = [(from, y), ((to - 2).max(from + 1), y + row_height - 2)];
                    canvas.add(&Rectangle::new(corners, fill.filled()));
                    canvas.mark(
                        corners[0],
                        corners[1],
                        &self.value(cell, column as usize, row as usize),
                    );
                    if text_width(&cell.text) <= to - from {
                        canvas.text(
                            &cell.text,
                            (from.midpoint(to) - 1, middle - 1),
                            HPos::Center,
                            INK,
                        );
                    }
                }
            }
            let scale = Axis::categories("", &self.columns).scale([]);
            for (x, label) in scale.labels_along((left, width)) {
                canvas.text(label, (x, bottom + 12), HPos::Center, QUIET);
            }
            let middle = (left.midpoint(width), bottom + 15 + LINE_HEIGHT);
            canvas.text(&shortened(&self.x_title, 56), middle, HPos::Center, QUIET);
        })
    }

    fn value(&self, cell: &HeatCell, column: usize, row: usize) -> String {
        let column = self.columns.get(column).map_or("", String::as_str);
        let Self { x_title, y_title, rows, flag, .. } = self;
        let mut value = format!("{x_title} {column}, {y_title} {}: {}", rows[row], cell.text);
        value.extend(cell.flagged.then(|| format!(", {flag}")));
        value
    }
}

/// The fill for a value, by its ratio to the others if all are positive.
fn shading(values: impl Iterator<Item = f64>) -> impl Fn(f64) -> RGBAColor {
    let finite = values.filter(|value| value.is_finite());
    let (low, high) =
        finite.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    move |value| {
        let depth = if low > 0.0 {
            (value / low).log((high / low).max(LEAST_SPAN))
        } else {
            (value - low) / (high - low)
        };
        let depth = if depth.is_finite() { depth } else { 0.0 };
        SHADE.mix(((FAINTEST + (DEEPEST - FAINTEST) * depth) * 100.0).round() / 100.0)
    }
}
