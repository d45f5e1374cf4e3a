//! The pieces that a plan's report is made of.

use castally_results::{chart::Figure, grid::Grid};

pub enum Part {
    Section(&'static str),
    Paragraph(String),
    /// Small print, which a terminal leaves out.
    Note(String),
    List(Vec<String>),
    Grid(Grid),
    /// A table that a terminal leaves out.
    Details(Grid),
    /// Each with the name of its file.
    Figures(Vec<(&'static str, Figure)>),
    Code(String),
}
