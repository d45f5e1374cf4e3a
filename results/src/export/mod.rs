//! The results in the formats that other tools read.

use crate::Results;
pub use crate::text::{escape_markdown, markdown_code_block};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Table,
    Markdown,
}

pub fn render(results: &Results, format: Format) -> String {
    match format {
        Format::Html => crate::report::html(results),
        Format::Table => crate::table(results),
        Format::Markdown => crate::terminal::grid(results).markdown(),
    }
}
