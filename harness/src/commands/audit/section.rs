//! What an audit has to say, in one form for both the terminal and the report.

use castally_results::{
    grid::{Grid, Tone},
    page::Page,
    printable,
};

/// How many rows a table has at most. `--json` has them all.
pub const ROWS: usize = 40;

pub struct Document {
    pub title: String,
    pub headline: String,
    pub tone: Tone,
    pub sections: Vec<Section>,
    /// Those of the applications in a folder.
    pub details: Vec<Document>,
}

#[derive(Default)]
pub struct Section {
    pub title: String,
    /// A section with a tone is about one thing in the section before it.
    pub tone: Option<Tone>,
    pub grid: Option<Grid>,
    pub lines: Vec<String>,
}

impl Section {
    pub fn of_lines(title: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Self {
        Self { title: title.into(), lines: lines.into_iter().collect(), ..Self::default() }
    }

    /// Keeps only the first rows.
    pub fn of_grid(title: impl Into<String>, mut grid: Grid) -> Self {
        let more = grid.rows.len().saturating_sub(ROWS);
        grid.rows.truncate(ROWS);
        let lines = (more > 0).then(|| format!("and {more} more, which --json lists"));
        Self { grid: Some(grid), ..Self::of_lines(title, lines) }
    }
}

impl Document {
    pub fn styled(&self) -> String {
        let mut text = format!("{}\n{}\n", printable(&self.title), self.tone.paint(&self.headline));
        for section in &self.sections {
            let title = printable(&section.title);
            text +=
                &format!("\n{}\n", section.tone.map_or(format!("{title}:"), |it| it.paint(&title)));
            text.extend(section.grid.as_ref().map(Grid::styled));
            text.extend(section.lines.iter().map(|line| format!("  {}\n", printable(line))));
        }
        text
    }

    pub fn html(&self) -> String {
        let mut page = Page::new(&self.title, "Event log audit");
        page.verdict(self.tone, &self.headline, "");
        self.fill(&mut page, Page::section);
        for detail in &self.details {
            page.fold(format!("{}: {}", detail.title, detail.headline), |page| {
                detail.fill(page, Page::heading)
            });
        }
        page.html()
    }

    fn fill(&self, page: &mut Page, head: fn(&mut Page, String) -> &mut Page) {
        for section in &self.sections {
            let body = |page: &mut Page| {
                if let Some(grid) = &section.grid {
                    page.grid(grid.clone());
                }
                if !section.lines.is_empty() {
                    page.list(&section.lines);
                }
            };
            match section.tone {
                Some(tone) => _ = page.card(tone, &section.title, body),
                None => body(head(page, section.title.clone())),
            }
        }
    }
}
