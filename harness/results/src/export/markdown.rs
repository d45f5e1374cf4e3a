//! Markdown for the summary of a CI job.

use super::{escape_markdown as escape, markdown_code_block};
use crate::{
    Finding, Results, Severity, Verdict,
    analysis::{Sweep, checks, findings},
    counted,
    grid::Grid,
    tables::{self, application, backends, first, points},
    text::shortened,
};

/// GitHub refuses the summary of a step past 1 MiB. This leaves room for other output.
const MOST_BYTES: usize = 500_000;
const MOST_FAILURES: usize = 20;
const MOST_PROBLEMS: usize = 5;
const MOST_REMARKS: usize = 20;
const MOST_ROWS: usize = 200;
const TABLE_WIDTH: usize = 140;

pub fn render(results: &Results) -> String {
    let sweeps = Sweep::all(results);
    let mut blocks = vec![format!("## castally: {}", results.headline())];
    blocks.extend(results.early_end().map(|text| format!("**{}**", escape(&text))));
    blocks.push(checks(&results.points));

    let (failures, more) = first(results.with_verdict(Verdict::Fail), MOST_FAILURES, "failure");
    for point in failures {
        blocks.push(format!("#### Failed: {}", escape(&point.name())));
        let (problems, more) =
            first(point.other_problems().map(|it| shortened(it, 2000)), MOST_PROBLEMS, "problem");
        blocks.push(list(problems.into_iter().chain(more)));
        let (found, more) = first(point.findings_of(Severity::Fault), MOST_PROBLEMS, "finding");
        blocks.extend(found.into_iter().flat_map(finding).chain(more));
        blocks.extend(command("To run it again:", &point.rerun));
    }
    blocks.extend(more);
    let (unchecked, more) = first(tables::findings::unchecked(results), MOST_REMARKS, "gap");
    if !unchecked.is_empty() {
        blocks.extend(["#### Not checked".into(), list(unchecked.into_iter().chain(more))]);
    }
    let (advice, more) = first(tables::findings::advice(results), MOST_REMARKS, "finding");
    blocks.extend((!advice.is_empty()).then(|| "#### Advice".into()));
    blocks.extend(advice.into_iter().flat_map(finding).chain(more));
    let (remarks, more) = first(tables::remarks(results), MOST_REMARKS, "note");
    if !remarks.is_empty() {
        blocks.extend(["#### Notes".into(), list(remarks.into_iter().chain(more))]);
    }

    let mut bytes: usize = blocks.iter().map(String::len).sum();
    for (index, sweep) in sweeps.iter().enumerate() {
        let section = scenario(sweep, sweeps.len() > 1);
        bytes += section.iter().map(String::len).sum::<usize>();
        if bytes > MOST_BYTES {
            blocks.extend(first(&sweeps, index, "scenario").1);
            break;
        }
        blocks.extend(section);
    }
    let machine = &results.machine;
    let cores = counted(machine.cores as usize, "core");
    let origin =
        format!("Run {} of castally {} on {}, {cores}.", results.id, results.version, machine.cpu);
    blocks.push(escape(&format!("{} {origin}", tables::key(&results.points))));
    blocks.retain(|block| !block.is_empty());
    blocks.iter().map(|block| block.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn finding(finding: &Finding) -> Vec<String> {
    let details = finding.details().into_iter().map(|(label, text)| format!("{label}: {text}"));
    let lines = [finding.message.clone()].into_iter().chain(details);
    let mut blocks = vec![
        format!("**{}**", escape(&finding.title())),
        list(lines.map(|line| shortened(&line, 2000))),
    ];
    blocks.extend(command("To replay it:", finding.replay.as_deref().unwrap_or_default()));
    blocks
}

fn command(label: &str, command: &str) -> Option<String> {
    (!command.is_empty()).then(|| format!("{label}\n\n{}", markdown_code_block(command)))
}

fn table(grid: Grid) -> impl Iterator<Item = String> {
    let (rows, more) = first(grid.rows, MOST_ROWS, "row");
    (!rows.is_empty()).then(|| Grid { rows, ..grid }.markdown()).into_iter().chain(more)
}

fn scenario(sweep: &Sweep, folded: bool) -> Vec<String> {
    let finding = |(key, text): (String, String)| {
        format!("- **{}**: {}\n", escape(&key), escape(&text.replace('\n', " ")))
    };
    let mut blocks = vec![format!("### {}", escape(sweep.name)), escape(&sweep.extent())];
    blocks.push(findings(sweep).into_iter().map(finding).collect());
    blocks.extend(folded.then(|| "<details><summary>Points</summary>".into()));
    for grid in
        [backends::side_by_side(sweep, TABLE_WIDTH), points::main(sweep, TABLE_WIDTH)].concat()
    {
        blocks.extend(table(grid));
    }
    blocks.extend(folded.then(|| "</details>".into()));
    if let Some((application, which)) = application::of(sweep) {
        blocks.extend(which.as_deref().map(escape));
        for part in application::parts(application) {
            blocks.push(format!("#### {}", part.title));
            blocks.extend(table(part.grid).chain([list(part.sentences.into_iter())]));
        }
    }
    blocks
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}\n", escape(&item))).collect()
}
