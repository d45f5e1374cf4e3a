//! The results in the formats that other tools read.

mod bencher;
mod csv;
mod junit;
mod markdown;
mod names;
mod prometheus;

use crate::Results;
pub use crate::text::{escape_markdown, markdown_code_block};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Table,
    Markdown,
    Junit,
    Csv,
    Prometheus,
    Bencher,
}

impl Format {
    pub const ALL: [Self; 7] = [
        Self::Html,
        Self::Table,
        Self::Markdown,
        Self::Junit,
        Self::Csv,
        Self::Prometheus,
        Self::Bencher,
    ];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Table => "table",
            Self::Markdown => "markdown",
            Self::Junit => "junit",
            Self::Csv => "csv",
            Self::Prometheus => "prometheus",
            Self::Bencher => "bencher",
        }
    }

    /// What the name of a file in this format ends in.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Table => "txt",
            Self::Markdown => "md",
            Self::Junit => "xml",
            Self::Csv => "csv",
            Self::Prometheus => "prom",
            Self::Bencher => "json",
        }
    }
}

pub fn render(results: &Results, format: Format) -> String {
    match format {
        Format::Html => crate::report::html(results),
        Format::Table => crate::table(results),
        Format::Markdown => markdown::render(results),
        Format::Junit => junit::render(results),
        Format::Csv => csv::render(results),
        Format::Prometheus => prometheus::render(results),
        Format::Bencher => bencher::render(results),
    }
}
