//! A plan in words, tables and charts, written once and set for a terminal, Markdown or a page.

mod broadcast;
mod changes;
mod charts;
mod job;
mod part;
mod spark;
mod trust;
mod verdict;
mod words;

use castally_results::{
    chart::Figure,
    export::{escape_markdown, markdown_code_block},
    grid::Tone,
    page::Page,
    printable,
};

use self::{part::Part, verdict::Verdict};
use super::Answers;

pub struct Report {
    scenario: String,
    tone: Tone,
    headline: String,
    detail: String,
    parts: Vec<Part>,
}

impl Report {
    pub fn of(answers: &Answers) -> Self {
        let plan = answers.broadcast.as_ref();
        let Verdict { tone, headline, detail } = Verdict::of(answers);
        let parts = trust::warnings(answers)
            .into_iter()
            .chain(verdict::parts(answers))
            .chain(plan.into_iter().flat_map(|plan| broadcast::parts(answers, plan)))
            .chain(job::parts(answers))
            .chain(trust::parts(answers))
            .chain(plan.into_iter().flat_map(|plan| spark::lines_to_paste(answers, plan)));
        Self { scenario: answers.scenario.clone(), tone, headline, detail, parts: parts.collect() }
    }

    /// With terminal colours: print it through `anstream`.
    pub fn styled(&self) -> String {
        let bold = anstyle::Style::new().bold();
        let set = |part: &Part| match part {
            Part::Section(title) => format!("\n{bold}{title}{bold:#}\n"),
            Part::Paragraph(text) => format!("{}\n", printable(text)),
            Part::List(items) => items.iter().map(|it| format!("- {}\n", printable(it))).collect(),
            Part::Grid(grid) => grid.styled().lines().map(|line| format!("  {line}\n")).collect(),
            Part::Code(code) => code.lines().map(|it| format!("  {}\n", printable(it))).collect(),
            Part::Note(_) | Part::Details(_) | Part::Figures(_) => String::new(),
        };
        let opening = format!("{}\n{}\n", self.tone.paint(&self.headline), self.detail);
        opening + &self.parts.iter().map(set).collect::<String>()
    }

    /// It shows its charts from the files that [`figures`](Self::figures) names.
    pub fn markdown(&self) -> String {
        let line = |text: &str| escape_markdown(text) + "\n";
        let image = |(file, figure): &(&str, Figure)| {
            let title = escape_markdown(&figure.title);
            format!("![{title}]({file})\n\n*{title}. {}*\n", escape_markdown(&figure.caption))
        };
        let set = |part: &Part| match part {
            Part::Section(title) => format!("## {title}\n"),
            Part::Paragraph(text) | Part::Note(text) => line(text),
            Part::List(items) => items.iter().map(|item| format!("- {}", line(item))).collect(),
            Part::Grid(grid) | Part::Details(grid) => grid.markdown(),
            Part::Figures(figures) => Vec::from_iter(figures.iter().map(image)).join("\n"),
            Part::Code(code) => markdown_code_block(code),
        };
        let opening = [
            format!("# Capacity plan: {}", line(&self.scenario)),
            format!("**{}** {}", escape_markdown(&self.headline), line(&self.detail)),
        ];
        Vec::from_iter(opening.into_iter().chain(self.parts.iter().map(set))).join("\n")
    }

    /// Each chart as SVG, with the name of its file.
    pub fn figures(&self) -> impl Iterator<Item = (&str, &str)> {
        let figures = self.parts.iter().flat_map(|part| match part {
            Part::Figures(figures) => &figures[..],
            _ => &[],
        });
        figures.map(|(file, figure)| (*file, figure.svg()))
    }

    pub fn html(&self) -> String {
        let mut page = Page::new(&self.scenario, "Capacity plan");
        page.verdict(self.tone, &self.headline, &self.detail);
        for part in &self.parts {
            match part {
                Part::Section(title) => page.section(*title),
                Part::Paragraph(text) => page.paragraph(text),
                Part::Note(text) => page.note(text),
                Part::List(items) => page.list(items),
                Part::Grid(grid) | Part::Details(grid) => page.grid(grid.clone()),
                Part::Figures(figures) => page.figures(figures.iter().map(|it| it.1.clone())),
                Part::Code(code) => page.code(code),
            };
        }
        page.html()
    }
}
