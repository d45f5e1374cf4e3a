//! JUnit XML: a suite for each scenario and a case for each point.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::names::Names;
use crate::{
    Finding, Point, Results, Severity, analysis::Sweep, grid::without_styles, printable,
    run::Standing, styled_application, tables::points, text::printable_lines,
};

pub fn render(results: &Results) -> String {
    let mut report = Report::new("castally");
    for sweep in Sweep::all(results) {
        let mut suite = TestSuite::new(&*printable(sweep.name));
        suite.add_property(("run", &*printable(&results.id)));
        let mut names = Names::default();
        suite.add_test_cases(sweep.points().map(|point| case(point, &mut names)));
        report.add_test_suite(suite);
    }
    // Without this, a run that was interrupted after its passing points would look green.
    if let Some(reason) = results.early_end() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(&*printable(&reason));
        let mut case = TestCase::new("the run reaches its last point", status);
        case.set_classname("castally");
        let mut suite = TestSuite::new("castally");
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn case(point: &Point, names: &mut Names) -> TestCase {
    let mut status = match point.standing() {
        Standing::Passed => TestCaseStatus::success(),
        Standing::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        // A skipped case would leave the suite green.
        Standing::Unchecked => TestCaseStatus::non_success(NonSuccessKind::Error),
        Standing::Skipped => TestCaseStatus::skipped(),
    };
    let gaps = point.unchecked.iter().map(|text| format!("not checked: {text}"));
    let mut reasons: Vec<String> = point.other_problems().cloned().collect();
    reasons.extend(point.findings_of(Severity::Fault).flat_map(lines).chain(gaps));
    if let Some(first) = reasons.first().cloned() {
        reasons.extend((!point.rerun.is_empty()).then(|| format!("rerun: {}", point.rerun)));
        status
            .set_message(&*printable(&first))
            .set_description(printable_lines(&reasons.join("\n")));
    }
    let mut case = TestCase::new(names.unique(printable(&point.name()).into(), " #"), status);
    case.set_classname(&*printable(&point.scenario));
    let mut output = point.notes.clone();
    output.extend(point.findings_of(Severity::Advice).flat_map(lines));
    output.extend(point.application.iter().map(|it| without_styles(&styled_application(it))));
    output.extend((!point.metrics.is_empty()).then(|| points::single(point).plain()));
    if !output.is_empty() {
        case.set_system_out(printable_lines(&output.join("\n")));
    }
    case
}

fn lines(finding: &Finding) -> Vec<String> {
    let replay = finding.replay.as_deref().map(|command| ("replay", command));
    let details = finding.details().into_iter().chain(replay);
    let first = match &finding.location {
        Some(location) => format!("{location}: {}", finding.message),
        None => finding.message.clone(),
    };
    [first].into_iter().chain(details.map(|(label, text)| format!("  {label}: {text}"))).collect()
}
