//! JUnit XML: a suite for each scenario and a case for each point.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::names::Names;
use crate::{
    Point, Results, Verdict, analysis::Sweep, printable, tables::points, text::printable_lines,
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
    let mut status = match point.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Skipped => TestCaseStatus::skipped(),
    };
    if let Some(problem) = point.problems.first() {
        let rerun = (!point.rerun.is_empty()).then(|| format!("rerun: {}", point.rerun));
        let lines: Vec<&str> = point.problems.iter().chain(&rerun).map(String::as_str).collect();
        status
            .set_message(&*printable(problem))
            .set_description(printable_lines(&lines.join("\n")));
    }
    let mut case = TestCase::new(names.unique(printable(&point.name()).into(), " #"), status);
    case.set_classname(&*printable(&point.scenario));
    let metrics = (!point.metrics.is_empty()).then(|| points::single(point).plain());
    let output: Vec<&str> = point.notes.iter().chain(&metrics).map(String::as_str).collect();
    if !output.is_empty() {
        case.set_system_out(printable_lines(&output.join("\n")));
    }
    case
}
