//! The results for a terminal: tables, findings, failures, and last the verdict.

use crate::{
    Results, Verdict,
    analysis::{Sweep, checks, findings},
    grid::{Grid, Tone, without_styles},
    printable,
    tables::{self, backends, first, points},
    text::printable_lines,
};

const TABLE_WIDTH: usize = 120;
const PROSE_WIDTH: usize = 100;
const MOST_FAILURES: usize = 20;
const MOST_REMARKS: usize = 10;

/// The tables, the findings, the failures with their causes, and the verdict, without colours.
pub fn table(results: &Results) -> String {
    without_styles(&styled_table(results))
}

/// The same with terminal colours: print it through `anstream`, which honours `NO_COLOR`.
pub fn styled_table(results: &Results) -> String {
    let mut paragraphs: Vec<String> = Sweep::all(results).iter().flat_map(scenario).collect();
    paragraphs.push(
        wrapped(&tables::key(&results.points), "", "")
            .lines()
            .map(|line| Tone::Muted.paint(line) + "\n")
            .collect(),
    );

    let (remarks, more) = first(tables::remarks(results), MOST_REMARKS, "note");
    paragraphs.push(remarks.iter().chain(&more).map(|text| wrapped(text, "", "  ")).collect());
    let (failures, more) = first(results.with_verdict(Verdict::Fail), MOST_FAILURES, "failure");
    for point in failures {
        let mut text = format!("{} {}\n", Tone::Bad.paint("FAIL"), printable(&point.name()));
        text.extend(point.problems.iter().map(|problem| wrapped(problem, "  ", "    ")));
        if !point.rerun.is_empty() {
            text += &format!("  {} {}\n", Tone::Muted.paint("rerun:"), printable(&point.rerun));
        }
        paragraphs.push(text);
    }
    paragraphs.extend(more.map(|more| more + "\n"));

    let mut verdict = results.tone().paint(&(results.headline() + ".")) + "\n";
    verdict += &wrapped(&checks(&results.points), "", "");
    verdict += &wrapped(&results.early_end().unwrap_or_default(), "", "");
    paragraphs.push(verdict);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

fn scenario(sweep: &Sweep) -> Vec<String> {
    let bold = anstyle::Style::new().bold();
    let title = format!(
        "{bold}{}{bold:#}  {}\n",
        printable(sweep.name),
        Tone::Muted.paint(&printable(&sweep.extent()))
    );
    let grids =
        [points::main(sweep, TABLE_WIDTH), backends::side_by_side(sweep, TABLE_WIDTH)].concat();
    let mut paragraphs = vec![title];
    paragraphs.extend(grids.iter().map(Grid::styled));
    if sweep.rows.len() > 1 {
        let findings = findings(sweep);
        let room = findings
            .iter()
            .map(|(key, _)| key.chars().count())
            .max()
            .unwrap_or(0)
            .min(PROSE_WIDTH / 2)
            + 2;
        let finding = |(key, text): &(String, String)| {
            wrapped(text, &format!("{:room$}", format!("{}  ", printable(key))), &" ".repeat(room))
        };
        paragraphs.push(findings.iter().map(finding).collect());
    }
    paragraphs
}

fn wrapped(text: &str, first_indent: &str, indent: &str) -> String {
    let options = textwrap::Options::new(PROSE_WIDTH)
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    if text.is_empty() {
        String::new()
    } else {
        textwrap::fill(&printable_lines(text), options) + "\n"
    }
}
