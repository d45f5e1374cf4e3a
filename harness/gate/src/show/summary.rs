//! A verdict with its table, set for a terminal, a job summary or a page.

use castally_results::{
    export::escape_markdown,
    grid::{Cell, Column, Grid, Tone},
    page::Page,
    printable,
};

pub struct Summary {
    pub(super) title: String,
    pub(super) columns: Vec<Column>,
    pub(super) groups: Vec<Group>,
    pub(super) notes: Vec<String>,
    pub(super) tone: Tone,
    pub(super) headline: String,
}

/// Rows that belong together, such as the metrics of one point.
pub(super) struct Group {
    pub title: String,
    pub tone: Tone,
    pub notes: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Summary {
    /// The verdict in a few words.
    pub fn headline(&self) -> &str {
        &self.headline
    }

    /// With terminal colours: print it through `anstream`. The verdict comes last, where the eye
    /// lands.
    pub fn styled(&self) -> String {
        // One grid for all groups keeps their columns in line.
        let grid = self.grid(self.groups.iter().flat_map(|group| &group.rows)).styled();
        let mut lines = grid.lines().map(|line| format!("  {line}\n"));
        let mut text = format!("{}\n\n", printable(&self.title));
        if self.groups.iter().any(|group| !group.rows.is_empty()) {
            text.extend(lines.next());
        }
        for group in &self.groups {
            text += &(group.tone.paint(&printable(&group.title)) + "\n");
            text.extend(lines.by_ref().take(group.rows.len()));
            text.extend(group.notes.iter().map(|note| format!("  {}\n", printable(note))));
        }
        if !self.groups.is_empty() {
            text += "\n";
        }
        text.extend(self.notes.iter().map(|note| format!("{}\n", printable(note))));
        text + &self.tone.paint(&printable(&self.headline)) + "\n"
    }

    /// GitHub's Markdown. Groups with nothing to say are folded away.
    pub fn markdown(&self) -> String {
        let paragraph = |text: &String| escape_markdown(text) + "\n\n";
        let group = |group: &Group| {
            let mut text = format!("#### {}", paragraph(&group.title));
            if !group.rows.is_empty() {
                text += &(self.grid(&group.rows).markdown() + "\n");
            }
            text + &group.notes.iter().map(paragraph).collect::<String>()
        };
        let mut text = format!("## {}{}", paragraph(&self.headline), paragraph(&self.title));
        let (quiet, notable): (Vec<_>, Vec<_>) =
            self.groups.iter().partition(|group| group.tone == Tone::Plain);
        text.extend(notable.into_iter().map(group));
        if !quiet.is_empty() {
            text += &format!("<details><summary>{} that need nothing</summary>\n\n", quiet.len());
            text.extend(quiet.into_iter().map(group));
            text += "</details>\n\n";
        }
        text + &self.notes.iter().map(paragraph).collect::<String>()
    }

    pub(super) fn add_groups(&self, page: &mut Page) {
        for group in &self.groups {
            page.card(group.tone, &group.title, |page| {
                if !group.rows.is_empty() {
                    page.grid(self.grid(&group.rows));
                }
                page.list(&group.notes);
            });
        }
    }

    fn grid<'a>(&self, rows: impl IntoIterator<Item = &'a Vec<Cell>>) -> Grid {
        Grid { columns: self.columns.clone(), rows: rows.into_iter().cloned().collect() }
    }
}
