//! The part of the report that is about a user's own application.

use super::scenario::Layout;
use crate::{analysis::Sweep, chart::Lineage, page::Page, tables::application};

pub fn add(page: &mut Page, sweep: &Sweep, layout: Layout) {
    let Some((application, which)) = application::of(sweep) else { return };
    for part in application::parts(application) {
        (layout.heading)(page, part.title).notes(which.clone());
        if !part.grid.rows.is_empty() {
            page.grid(part.grid);
        }
        page.notes(part.sentences);
    }
    if !application.lineage.is_empty() {
        (layout.heading)(page, "Lineage").notes(which);
        page.note(
            "Each row is an RDD, with its number in Spark and the line that made it. Data flows \
             downwards. A dashed edge is a shuffle.",
        );
        page.lineage(Lineage::new(&application.lineage));
    }
}
