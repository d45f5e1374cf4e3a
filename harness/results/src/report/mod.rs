//! The HTML report: the verdict and the findings first, then the evidence.

mod application;
mod charts;
mod faults;
mod problems;
mod scenario;
mod settings;
mod slice;
mod terms;
mod windows;

use scenario::Layout;
pub(crate) use settings::leaves;

use crate::{
    Results,
    analysis::{Sweep, checks, findings, metrics},
    counted,
    page::Page,
    tables::{self, first},
};

const MOST_REMARKS: usize = 30;
/// Past these, a report would be slow to open.
const MOST_SCENARIOS_WITH_CHARTS: usize = 60;
const MOST_POINTS_WITH_EVERY_METRIC: usize = 300;

const ONE_SAMPLE: &str = "This part shows one sample of each point: the first that failed, which may \
    be a warm-up, or else the last. Metrics, in charts and tables, cover all timed samples.";

const METHOD: &str = "A finding compares pairs of points that differ in that setting alone, and gives the \
    median of their ratios. A difference counts as real when it is at least 5% and either most pairs have \
    confidence intervals that do not overlap, or so many pairs agree that chance would explain it less than \
    once in 100 times. Figures that are the same on every run need only differ by 1%. Points that were measured in \
    different ways are never paired.";

/// The whole report as one file that needs no network.
pub fn html(results: &Results) -> String {
    let sweeps = Sweep::all(results);
    let started = results.started.strftime("%-d %B %Y, %H:%M UTC");
    let mut page = match &sweeps[..] {
        [only] => Page::new(only.name, format!("{} · {started}", only.extent())),
        _ => Page::new(
            format!("A suite of {}", counted(sweeps.len(), "scenario")),
            started.to_string(),
        ),
    };
    let detail = results.early_end().into_iter().chain([checks(&results.points)]);
    page.verdict(results.tone(), results.headline(), detail.collect::<Vec<_>>().join(" "));
    page.note(terms::opening(results));
    problems::add(&mut page, results);

    let mut layout = Layout {
        heading: |page, title| page.section(title),
        with_charts: true,
        with_every_metric: results.points.len() <= MOST_POINTS_WITH_EVERY_METRIC,
    };
    if let [only] = &sweeps[..] {
        opening(&mut page, only, |page| page.section("Findings"));
        remarks(&mut page, results);
        scenario::add(&mut page, only, layout);
    } else {
        page.section("Scenarios").grid(tables::overview(&sweeps));
        remarks(&mut page, results);
        layout.heading = |page, title| page.heading(title);
        for (index, sweep) in sweeps.iter().enumerate() {
            opening(page.section(sweep.name), sweep, |page| page);
            scenario::add(
                &mut page,
                sweep,
                Layout { with_charts: index < MOST_SCENARIOS_WITH_CHARTS, ..layout },
            );
        }
    }
    if sweeps.len() > MOST_SCENARIOS_WITH_CHARTS {
        page.note(format!("Only the first {MOST_SCENARIOS_WITH_CHARTS} scenarios have charts."));
    }
    if results.points.len() > 1 || results.points.iter().any(|point| point.simulated) {
        page.note(tables::key(&results.points));
    }

    page.section("Machine and settings").facts(settings::machine(results));
    sweeps.iter().for_each(|sweep| scenario::add_settings(&mut page, sweep));
    let meanings = terms::of_metrics(metrics::all(&results.points));
    if !meanings.is_empty() {
        page.fold("What each metric means", |page| {
            page.facts(meanings);
        });
    }
    if sweeps.iter().any(|sweep| !sweep.dimensions.is_empty()) {
        page.fold("How findings are judged", |page| {
            page.note(METHOD);
        });
    }
    page.html()
}

/// What the scenario is for, and what it found.
fn opening(page: &mut Page, sweep: &Sweep, heading: fn(&mut Page) -> &mut Page) {
    let description = sweep.record.map_or("", |record| record.description.trim());
    let findings = findings(sweep);
    // The time of one run of an application is no finding.
    let has_findings =
        !findings.is_empty() && (sweep.rows.len() > 1 || sweep.rows[0].point.application.is_none());
    if has_findings {
        heading(page);
    }
    if !description.is_empty() {
        page.paragraph(description);
    }
    if !has_findings {
        return;
    }
    let mentions_pairs = findings.iter().any(|(_, text)| text.contains(" pairs"));
    page.facts(findings).notes(mentions_pairs.then_some(terms::PAIR));
    let meanings = terms::of_metrics(metrics::leading(sweep));
    page.notes(meanings.into_iter().map(|(name, meaning)| format!("{name}: {meaning}")));
}

fn remarks(page: &mut Page, results: &Results) {
    let (remarks, more) = first(tables::remarks(results), MOST_REMARKS, "note");
    if !remarks.is_empty() {
        page.section("Notes").list(remarks.into_iter().chain(more));
    }
}
