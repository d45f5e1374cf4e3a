//! The HTML report.

use crate::{Results, page::Page};

/// The whole report as one file that needs no network.
pub fn html(results: &Results) -> String {
    Page::new(results.headline(), &results.id).grid(crate::terminal::grid(results)).html()
}
