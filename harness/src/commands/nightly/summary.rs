//! A night's steps for a terminal, a job summary and JUnit, and as an exit code.

use std::path::Path;

use castally_results::{
    RESULTS_FILE,
    export::escape_markdown,
    grid::{Cell, Column, Grid, Tone},
    printable, write_atomically,
};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::step::{Status, Step};
use crate::{
    commands::stdout::print,
    failure::{CommandResult, Conclusion, Failure},
};

const SUMMARY: &str = "summary.md";
const JUNIT: &str = "junit.xml";
pub(super) const POINTS_JUNIT: &str = "junit-points.xml";
pub(super) const REPORT: &str = "report.html";
pub(super) const TRENDS: &str = "trends.html";
pub(super) const FILES: [&str; 6] = [SUMMARY, JUNIT, POINTS_JUNIT, REPORT, TRENDS, RESULTS_FILE];

const HOW_TO_ACCEPT: &str = "To let a known finding, a missing point or a regression in the \
     history pass, run the same command with --accept REASON.";

/// `shown` is the folder `out` as the user typed it.
pub(super) fn publish(steps: &[Step], out: &Path, shown: &Path) -> CommandResult {
    let worst = steps.iter().map(|step| step.ending.status).min().unwrap_or(Status::NotChecked);
    let headline = match worst {
        Status::Failed => "Nightly check failed",
        Status::Passed => "Nightly check passed",
        _ => "Nightly check is incomplete",
    };
    let advice = (worst == Status::Failed).then_some(HOW_TO_ACCEPT);
    for (name, text) in [(SUMMARY, markdown(steps, headline, advice)), (JUNIT, junit(steps))] {
        write_atomically(out.join(name), text).map_err(Failure::could_not_run)?;
    }
    let mut text = String::from("\n");
    for Step { name, ending } in steps {
        let (word, tone) = look(ending.status);
        let colon = if ending.headline.is_empty() { "" } else { ": " };
        let line = format!("{name}{colon}{}", ending.headline);
        text += &format!("{} {}\n", tone.paint(&format!("{word:<11}")), printable(&line));
        text.extend(ending.details.iter().map(|it| format!("{:14}{}\n", "", printable(it))));
    }
    text.extend(advice.map(|advice| format!("\n{advice}")));
    let summary = shown.join(SUMMARY);
    print(&format!("{text}\n{}: {}\n", look(worst).1.paint(headline), summary.display()))?;
    let first = steps.iter().find(|step| step.ending.status == worst).map_or("", |step| &step.name);
    match worst {
        Status::Passed => Ok(Conclusion::Held),
        Status::Failed => Ok(Conclusion::Failed),
        Status::BadInput => {
            Err(Failure::bad_input(format!("the step \"{first}\" refused its input")))
        }
        _ => Err(Failure::could_not_run(format!("the step \"{first}\" could not make its check"))),
    }
}

fn look(status: Status) -> (&'static str, Tone) {
    match status {
        Status::Failed => ("failed", Tone::Bad),
        Status::BadInput => ("bad input", Tone::Bad),
        Status::NotChecked => ("not checked", Tone::Caution),
        Status::Passed => ("passed", Tone::Good),
        Status::Skipped => ("skipped", Tone::Muted),
    }
}

fn markdown(steps: &[Step], headline: &str, advice: Option<&str>) -> String {
    let mut grid = Grid::new(["step", "outcome", "in short"].map(Column::words));
    for Step { name, ending } in steps {
        let (word, tone) = look(ending.status);
        grid.row([
            name.clone().into(),
            Cell::from(word).tone(tone),
            ending.headline.clone().into(),
        ]);
    }
    let mut text = format!("# {headline}\n\n{}\n", grid.markdown());
    for Step { name, ending } in steps.iter().filter(|step| !step.ending.details.is_empty()) {
        text += &format!("### {}\n\n", escape_markdown(name));
        text.extend(ending.details.iter().map(|it| format!("- {}\n", escape_markdown(it))));
        text += "\n";
    }
    text.extend(advice.map(|advice| format!("{advice}\n\n")));
    text.extend(steps.iter().map(|step| step.ending.markdown.as_str()));
    text
}

fn junit(steps: &[Step]) -> String {
    let mut suite = TestSuite::new("nightly");
    for Step { name, ending } in steps {
        let mut status = match ending.status {
            Status::Passed => TestCaseStatus::success(),
            Status::Skipped => TestCaseStatus::skipped(),
            Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            _ => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        let details: Vec<_> = ending.details.iter().map(|detail| printable(detail)).collect();
        status.set_message(&*printable(&ending.headline)).set_description(details.join("\n"));
        let mut case = TestCase::new(&*printable(name), status);
        case.set_classname("nightly");
        suite.add_test_case(case);
    }
    let mut report = Report::new("castally");
    report.add_test_suite(suite);
    report.to_string().expect("writing to memory cannot fail")
}
