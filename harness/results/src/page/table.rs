//! A grid as an HTML table, which turns each row into a card where its columns do not fit.

use askama::Template;

use crate::{
    grid::{Grid, Tone},
    printable,
};

/// The most columns that are legible side by side on a phone, and across A4 paper.
const MOST_ON_A_PHONE: usize = 3;
const MOST_ON_PAPER: usize = 12;
/// A column with a longer text takes the whole width of a card.
const LONGEST_SHORT_TEXT: usize = 24;

#[derive(Template)]
#[template(path = "grid.html", whitespace = "suppress")]
pub struct Table {
    id: String,
    grid: Grid,
}

impl Table {
    /// `number` must be unique on the page.
    pub fn new(number: usize, grid: Grid) -> Self {
        Self { id: format!("t{number}"), grid }
    }

    fn classes(&self) -> &'static str {
        match self.grid.columns.len() {
            columns if columns > MOST_ON_PAPER => " cards-on-phone cards-on-paper",
            columns if columns > MOST_ON_A_PHONE => " cards-on-phone",
            _ => "",
        }
    }

    /// Style rules that give each cell its heading, which a card shows above the value.
    fn labels(&self) -> String {
        let rules = self.grid.columns.iter().enumerate().map(|(index, column)| {
            let heading = css_string(format!("{} {}", column.group, column.title).trim());
            let mut cells = self.grid.rows.iter().filter_map(|row| row.get(index));
            let is_long = cells.any(|it| it.text.len() + it.aside.len() > LONGEST_SHORT_TEXT);
            let span = if is_long { ";grid-column:1/-1" } else { "" };
            format!("#{} td:nth-child({}){{--heading:\"{heading}\"{span}}}", self.id, index + 1)
        });
        rules.collect()
    }
}

fn css_string(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ => format!("\\{:x} ", u32::from(c)),
    };
    printable(text).chars().map(escaped).collect()
}
