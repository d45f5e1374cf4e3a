//! The results for a terminal: tables, findings, failures, and last the verdict.

use crate::{
    Application, Finding, Point, Results, Severity, Verdict,
    analysis::{Sweep, checks, findings},
    grid::{Grid, Tone, without_styles},
    printable,
    tables::{self, accumulators, application, backends, first, points},
    text::printable_lines,
};

const BOLD: anstyle::Style = anstyle::Style::new().bold();
const TABLE_WIDTH: usize = 120;
const PROSE_WIDTH: usize = 100;
const MOST_FAILURES: usize = 20;
const MOST_VALUES: usize = 20;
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
    let (advice, more) = first(tables::findings::advice(results), MOST_FAILURES, "finding");
    paragraphs.extend(advice.into_iter().map(finding).chain(more.map(|more| more + "\n")));
    let (failures, more) = first(results.with_verdict(Verdict::Fail), MOST_FAILURES, "failure");
    paragraphs.extend(failures.into_iter().map(failure).chain(more.map(|more| more + "\n")));
    let (unchecked, more) = first(tables::findings::unchecked(results), MOST_FAILURES, "gap");
    if !unchecked.is_empty() {
        let gaps = unchecked.iter().chain(&more).map(|text| wrapped(text, "  ", "    "));
        paragraphs.push(Tone::Caution.paint("NOT CHECKED") + "\n" + &String::from_iter(gaps));
    }

    let mut verdict = results.tone().paint(&(results.headline() + ".")) + "\n";
    verdict += &wrapped(&checks(&results.points), "", "");
    verdict += &wrapped(&results.early_end().unwrap_or_default(), "", "");
    paragraphs.push(verdict);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

/// Each finding with its location, fix and replay. Print it through `anstream`.
pub fn styled_findings(findings: &[Finding]) -> String {
    findings.iter().map(finding).collect::<Vec<_>>().join("\n")
}

/// An application's accumulators and broadcasts, and the runs of a search with what they compared
/// and left out. Print it through `anstream`.
pub fn styled_application(application: &Application) -> String {
    let parts = application::parts(application).into_iter().map(|part| {
        let grid = if part.grid.rows.is_empty() { String::new() } else { part.grid.styled() };
        let sentences = part.sentences.iter().map(|text| wrapped(text, "", "  "));
        format!("{BOLD}{}{BOLD:#}\n{grid}{}", part.title, String::from_iter(sentences))
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn finding(finding: &Finding) -> String {
    let label = match finding.severity {
        Severity::Fault => Tone::Bad.paint("PROBLEM"),
        Severity::Advice => Tone::Caution.paint("ADVICE"),
    };
    format!("{label} {}\n{}", printable(&finding.title()), explanation(finding))
}

fn explanation(finding: &Finding) -> String {
    let mut text = wrapped(&finding.message, "  ", "    ");
    for (label, detail) in finding.details() {
        text += &wrapped(&format!("{label}: {detail}"), "  ", "    ");
    }
    text + &command("replay:", finding.replay.as_deref().unwrap_or_default())
}

fn failure(point: &Point) -> String {
    let mut text = format!("{} {}\n", Tone::Bad.paint("FAIL"), printable(&point.name()));
    text.extend(point.other_problems().map(|problem| wrapped(problem, "  ", "    ")));
    let found = point.findings_of(Severity::Fault);
    if point.application.is_some() {
        text += &command("rerun:", &point.rerun);
        text.extend(found.map(|it| format!("\n{}", finding(it))));
        text
    } else {
        text.extend(found.map(explanation));
        text + &command("rerun:", &point.rerun)
    }
}

/// On one line, so that it can be copied.
fn command(label: &str, command: &str) -> String {
    match command {
        "" => String::new(),
        _ => format!("  {} {}\n", Tone::Muted.paint(label), printable(command)),
    }
}

fn scenario(sweep: &Sweep) -> Vec<String> {
    let title = format!(
        "{BOLD}{}{BOLD:#}  {}\n",
        printable(sweep.name),
        Tone::Muted.paint(&printable(&sweep.extent()))
    );
    let grids =
        [points::main(sweep, TABLE_WIDTH), backends::side_by_side(sweep, TABLE_WIDTH)].concat();
    let mut paragraphs = vec![title];
    paragraphs.extend(grids.iter().map(Grid::styled));
    let application = application::of(sweep);
    if application.is_none() {
        let (values, more) = accumulators::values(sweep, MOST_VALUES);
        paragraphs
            .extend(values.map(|grid| grid.styled() + &wrapped(&more.unwrap_or_default(), "", "")));
    }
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
    if let Some((application, which)) = application {
        paragraphs.extend(which.map(|which| wrapped(&which, "", "")));
        paragraphs.push(styled_application(application));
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
