//! The verdicts on an application's accumulators, in words.

use std::collections::BTreeMap;

use castally_audit::{Accumulator, Audit, Certainty, Explanation, Finding, Verdict};
use castally_results::{
    counted,
    grid::{Cell, Column, Grid, Tone},
};
use castally_trace::Language;

use super::section::{ROWS, Section};

/// Such as `3 named accumulators seen: 1 overcounted, 2 ok`.
pub fn summary(audit: &Audit) -> String {
    let seen = counted(audit.accumulators_seen as usize, "named accumulator");
    match verdicts(audit) {
        verdicts if verdicts.is_empty() => format!("{seen} seen, so no count was checked"),
        verdicts => format!("{seen} seen: {verdicts}"),
    }
}

pub fn verdicts(audit: &Audit) -> String {
    let mut counts = BTreeMap::new();
    audit.accumulators.iter().for_each(|one| *counts.entry(one.verdict).or_insert(0) += 1);
    let mut parts =
        Vec::from_iter(counts.iter().rev().map(|(verdict, count)| format!("{count} {verdict}")));
    let unlisted = audit.accumulators_seen - audit.accumulators.len() as u64;
    parts.extend((unlisted > 0).then(|| format!("{unlisted} older and no graver")));
    parts.join(", ")
}

pub fn sections(audit: &Audit) -> Vec<Section> {
    let rows = distinct(&audit.accumulators);
    let table = (!rows.is_empty()).then(|| Section::of_grid("Accumulators", table(&rows)));
    let flawed = rows.iter().take(ROWS).filter(|(one, _)| !one.findings.is_empty());
    let explained = flawed.map(|(one, _)| Section {
        tone: Some(tone(one.verdict)),
        ..Section::of_lines(&one.name, one.findings.iter().map(sentence).chain(advice(one, audit)))
    });
    table.into_iter().chain(explained).collect()
}

pub fn sentence(finding: &Finding) -> String {
    let excess = finding.excess.map_or(String::new(), |excess| {
        let excess = excess.to_string();
        let perhaps = if finding.certainty == Certainty::Certain { "" } else { "perhaps " };
        format!("{perhaps}{}{excess}: ", if excess.starts_with('-') { "" } else { "+" })
    });
    let times =
        if finding.times > 1 { format!(" ({} times)", finding.times) } else { String::new() };
    format!(
        "{excess}{}{times}{}",
        finding.message,
        if finding.before_reset { ", before a reset" } else { "" }
    )
}

/// The fix for each cause, and the command that settles what the log leaves open.
pub fn advice(accumulator: &Accumulator, audit: &Audit) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in &accumulator.findings {
        if let Explanation::Cause(cause) = finding.cause {
            let is_java = finding.stage.name.contains(".java:");
            let fix = format!(
                "fix: {}",
                cause.fix(if is_java { Language::Java } else { Language::Scala })
            );
            lines.extend(Some(fix).filter(|fix| !lines.contains(fix)));
        }
    }
    if matches!(accumulator.verdict, Verdict::CannotTell | Verdict::SuspectedUndercount) {
        lines.push(format!(
            "to find out: castally run -- {}",
            audit.command.as_deref().unwrap_or("COMMAND")
        ));
    }
    lines
}

/// The accumulators that differ in name, value or verdict, each with how many are like it.
fn distinct(accumulators: &[Accumulator]) -> Vec<(&Accumulator, usize)> {
    let (mut rows, mut places) = (Vec::new(), BTreeMap::new());
    for one in accumulators {
        let key = (&one.name, one.spark_value.to_string(), once(one), one.verdict);
        let place = *places.entry(key).or_insert_with(|| {
            rows.push((one, 0));
            rows.len() - 1
        });
        rows[place].1 += 1;
    }
    rows
}

fn once(accumulator: &Accumulator) -> String {
    match (accumulator.counted_once, accumulator.perhaps) {
        (Some(once), Some(perhaps)) => format!("{once} or {perhaps}"),
        (Some(once), None) => once.to_string(),
        (None, _) => "not a sum".into(),
    }
}

fn table(rows: &[(&Accumulator, usize)]) -> Grid {
    let mut grid = Grid::new([
        Column::words("accumulator"),
        Column::figures("Spark's value"),
        Column::figures("counted once"),
        Column::words("verdict"),
    ]);
    for &(one, alike) in rows {
        let mut verdict = Cell::from(one.verdict.to_string()).tone(tone(one.verdict));
        if one.resets > 0 {
            verdict = verdict.aside(format!("after {}", counted(one.resets as usize, "reset")));
        }
        let name =
            Cell::from(&one.name).aside(if alike > 1 { format!("x{alike}") } else { "".into() });
        grid.row([name, one.spark_value.to_string().into(), once(one).into(), verdict]);
    }
    grid
}

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Ok => Tone::Good,
        Verdict::CannotTell => Tone::Caution,
        _ => Tone::Bad,
    }
}
