//! What went wrong, what was not checked, and advice: the top of the report.

use crate::{
    Finding, Point, Results, Severity, Verdict, counted,
    grid::Tone,
    page::Page,
    tables::{findings, first},
    text::shortened,
};

const MOST_OPEN_FAILURES: usize = 3;
const MOST_LISTED: usize = 200;
const LONGEST_MESSAGE: usize = 4000;

pub fn add(page: &mut Page, results: &Results) {
    match results.only_application() {
        Some(point) if point.verdict == Verdict::Fail => {
            of_application(page.section("Problems"), point)
        }
        _ => failures(page, results),
    }
    let (unchecked, more) = first(findings::unchecked(results), MOST_LISTED, "gap");
    if !unchecked.is_empty() {
        page.section("Not checked").list(unchecked.into_iter().chain(more));
    }
    let (advice, more) = first(findings::advice(results), MOST_LISTED, "finding");
    if !advice.is_empty() {
        page.section("Advice");
        advice.into_iter().for_each(|it| finding(page, it));
        page.notes(more);
    }
}

fn failures(page: &mut Page, results: &Results) {
    let (mut open, more) = first(results.with_verdict(Verdict::Fail), MOST_LISTED, "failure");
    if open.is_empty() {
        return;
    }
    let folded = open.split_off(open.len().min(MOST_OPEN_FAILURES));
    page.section("Failures");
    open.into_iter().for_each(|point| failure(page, point));
    if !folded.is_empty() {
        page.fold(counted(folded.len(), "more failure"), |page| {
            folded.into_iter().for_each(|point| failure(page, point));
            page.notes(more);
        });
    }
}

fn failure(page: &mut Page, point: &Point) {
    page.card(Tone::Bad, point.name(), |page| {
        if point.application.is_some() {
            return of_application(page, point);
        }
        other_problems(page, point);
        point.findings_of(Severity::Fault).for_each(|it| explanation(page, it));
        page.command("To run this point again, alone:", &point.rerun);
    });
}

fn of_application(page: &mut Page, point: &Point) {
    other_problems(page, point);
    point.findings_of(Severity::Fault).for_each(|it| finding(page, it));
    page.command("To repeat the whole run:", &point.rerun);
}

fn other_problems(page: &mut Page, point: &Point) {
    for problem in point.other_problems() {
        page.paragraph(shortened(problem, LONGEST_MESSAGE));
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let tone = if finding.severity == Severity::Fault { Tone::Bad } else { Tone::Caution };
    page.card(tone, finding.title(), |page| explanation(page, finding));
}

fn explanation(page: &mut Page, finding: &Finding) {
    page.paragraph(shortened(&finding.message, LONGEST_MESSAGE)).facts(finding.details());
    page.command("To replay it:", finding.replay.as_deref().unwrap_or_default());
}
