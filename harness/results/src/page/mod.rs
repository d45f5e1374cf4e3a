//! The shell of every HTML page: one file that needs no network. All text is escaped here.
//!
//! Its scripts sort tables and show the values of charts. Everything can be read without them.

mod table;

use askama::Template;
use table::Table;

use crate::{
    chart::{Figure, Lineage},
    grid::{Grid, Tone},
    text::printable_lines,
};

/// A page, built from the top down.
///
/// ```
/// use castally_results::{grid::Tone, page::Page};
///
/// let mut page = Page::new("lookup", "Capacity plan");
/// page.verdict(Tone::Good, "1,000 executors meet the deadline", "The link is the limit.");
/// page.section("Settings").facts([("executors", "1,000"), ("deadline", "< 5 s")]);
/// assert!(page.html().contains("&#60; 5 s"));
/// ```
#[derive(Template)]
#[template(path = "page.html", whitespace = "suppress")]
pub struct Page {
    title: String,
    subtitle: String,
    blocks: Vec<Block>,
}

enum Block {
    Verdict(Tone, String, String),
    Section(String),
    Heading(String),
    Paragraph(String),
    Note(String),
    List(Vec<String>),
    Facts(Vec<(String, String)>),
    Code(String),
    Figures(Vec<Figure>),
    Grid(Table),
    Lineage(Lineage),
    FoldStart(String),
    FoldEnd,
    CardStart(Tone, String),
    CardEnd,
}

impl Page {
    pub fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self { title: clean(title), subtitle: clean(subtitle), blocks: Vec::new() }
    }

    /// The answer that the page opens with.
    pub fn verdict(
        &mut self,
        tone: Tone,
        headline: impl Into<String>,
        detail: impl Into<String>,
    ) -> &mut Self {
        self.push(Block::Verdict(tone, clean(headline), clean(detail)))
    }

    /// A heading that the page's contents link to.
    pub fn section(&mut self, title: impl Into<String>) -> &mut Self {
        self.push(Block::Section(clean(title)))
    }

    /// A heading within a section.
    pub fn heading(&mut self, title: impl Into<String>) -> &mut Self {
        self.push(Block::Heading(clean(title)))
    }

    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph(clean(text)))
    }

    /// Small print.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Note(clean(text)))
    }

    pub fn notes(&mut self, texts: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        texts.into_iter().fold(self, Self::note)
    }

    /// A command under a line that says what it does. Nothing, if the command is empty.
    pub fn command(&mut self, purpose: &str, command: &str) -> &mut Self {
        if command.is_empty() { self } else { self.note(purpose).code(command) }
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.push(Block::List(items.into_iter().map(clean).collect()))
    }

    /// Terms on the left, and what there is to say about each on the right.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> &mut Self {
        self.push(Block::Facts(
            facts.into_iter().map(|(term, text)| (clean(term), clean(text))).collect(),
        ))
    }

    /// Commands or settings to copy.
    pub fn code(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Code(clean(text)))
    }

    /// Charts, two abreast where there is room.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) -> &mut Self {
        self.push(Block::Figures(figures.into_iter().collect()))
    }

    pub fn grid(&mut self, grid: Grid) -> &mut Self {
        self.push(Block::Grid(Table::new(self.blocks.len(), grid)))
    }

    pub(crate) fn lineage(&mut self, lineage: Lineage) -> &mut Self {
        self.push(Block::Lineage(lineage))
    }

    /// What `fill` adds stays folded away until the reader opens it.
    pub fn fold(&mut self, summary: impl Into<String>, fill: impl FnOnce(&mut Self)) -> &mut Self {
        fill(self.push(Block::FoldStart(clean(summary))));
        self.push(Block::FoldEnd)
    }

    /// What `fill` adds stands apart under a title, as one failure does among several.
    pub fn card(
        &mut self,
        tone: Tone,
        title: impl Into<String>,
        fill: impl FnOnce(&mut Self),
    ) -> &mut Self {
        fill(self.push(Block::CardStart(tone, clean(title))));
        self.push(Block::CardEnd)
    }

    pub fn html(&self) -> String {
        self.to_string()
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// The sections, each with the number of its anchor.
    fn contents(&self) -> Vec<(usize, &str)> {
        let sections = self.blocks.iter().enumerate().filter_map(|(index, block)| match block {
            Block::Section(title) => Some((index, title.as_str())),
            _ => None,
        });
        sections.collect()
    }
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Caution => "caution",
            Self::Muted => "muted",
        }
    }
}

fn clean(text: impl Into<String>) -> String {
    printable_lines(&text.into())
}
