//! End-to-end tests: `castally report`.

use std::process::Command;

use castally_results::{Better, Machine, Metric, Point, Results, Unit, Verdict};

use crate::support::{Sandbox, repository};

/// A sandbox with `out/results.json`, whose one point failed.
fn with_results() -> Sandbox {
    let ready = Metric::from_samples(Unit::Seconds, Better::Lower, false, vec![0.031], None);
    let mut results = Results::new("0.1.0", Machine::default());
    results.points.push(Point {
        scenario: "lookup".into(),
        backend: "local".into(),
        verdict: Verdict::Fail,
        problems: vec!["too slow".into()],
        metrics: [("broadcast.ready".into(), ready)].into(),
        ..Point::default()
    });
    let sandbox = Sandbox::new();
    sandbox.write("out/results.json", results.to_json());
    sandbox
}

#[test]
fn the_table_of_a_run_is_printed_without_colours() {
    let table = with_results().castally(&["report", "out"]).exits(0).stdout;
    assert!(table.contains("31 ms") && table.contains("too slow") && !table.contains('\u{1b}'));
}

#[test]
fn each_format_is_chosen_by_name_or_by_the_ending_of_the_file() {
    let sandbox = with_results();
    for (format, file, sign) in [
        ("html", "r.html", "<!doctype html>"),
        ("table", "r.txt", "FAIL lookup on local"),
        ("markdown", "r.md", "## castally"),
        ("junit", "ci/r.xml", "<failure message=\"too slow\""),
        ("csv", "r.csv", "\"broadcast.ready\",\"s\",0.031"),
        ("prometheus", "r.prom", "simulated=\"false\"} 0.031"),
        ("bencher", "r.json", "\"value\": 0.031"),
    ] {
        let printed =
            sandbox.castally(&["report", "out/results.json", "--format", format]).exits(0);
        sandbox.castally(&["report", "out/results.json", "--out", file]).exits(0);
        assert!(printed.stdout.contains(sign), "{}", printed.stdout);
        assert_eq!(sandbox.read(file), printed.stdout);
    }
}

#[test]
fn a_bad_file_is_refused_by_name_and_nothing_is_written() {
    let sandbox = with_results();
    sandbox
        .write("cut.json", &sandbox.read("out/results.json")[..200])
        .write("new.json", r#"{"format": 9}"#);
    for (file, cause) in
        [("cut.json", "truncated"), ("new.json", "format 9"), ("none.json", "cannot read")]
    {
        let error = sandbox.castally(&["report", file, "--out", "r.html"]).exits(2).stderr;
        assert!(error.contains(file) && error.contains(cause), "{error}");
        assert!(!sandbox.path("r.html").exists());
    }
}

#[test]
fn the_results_are_never_overwritten_and_a_format_is_never_guessed() {
    let sandbox = with_results();
    let before = sandbox.read("out/results.json");
    sandbox.castally(&["report", "out", "--out", "./out/results.json"]).exits(2);
    assert_eq!(sandbox.read("out/results.json"), before);
    assert!(
        sandbox.castally(&["report", "out", "--out", "r.pdf"]).exits(2).stderr.contains("--format")
    );
}

const STREAM: &str = "run patterns/risk-pipeline --quick --backend sim --set input.records=2400";
const MISCOUNT: &str = "run chaos/spark-counting --quick --set faults.task_failure_after=0.5";
const PLAN: &str = "plan geo-lookup.toml --calibration calibration.json --quick --set plan.size=64MiB \
    --set plan.executors=[2,40]";

/// Runs a command that writes a report, and keeps the report as `reports/NAME.html`.
fn report_of(sandbox: &Sandbox, name: &str, command: &str, code: i32) -> String {
    let args = Vec::from_iter(command.split(' ').chain(["--out", name]));
    sandbox.castally(&args).exits(code);
    let page = sandbox.read(&format!("{name}/report.html"));
    sandbox.write(&format!("reports/{name}.html"), &page);
    page
}

#[test]
fn the_report_of_a_miscount_has_a_fix_and_each_fault_on_a_failed_attempt() {
    let page = report_of(&Sandbox::new(), "miscount", MISCOUNT, 1);
    let bars = page.split("<title>").filter_map(|rest| Some(rest.split_once("</title>")?.0));
    let hit = Vec::from_iter(bars.filter(|bar| bar.contains("hit by task-failure-after")));
    assert!(!hit.is_empty() && hit.iter().all(|bar| bar.contains(": failed")), "{hit:?}");
    assert!(page.contains(&format!("injected {} faults", hit.len())));
    assert!(page.contains("<dt>fix</dt>") && page.contains("visibilityTracking"));
}

#[test]
fn the_report_of_a_stream_has_the_table_versions_of_every_point_and_its_crashes() {
    let page = report_of(&Sandbox::new(), "stream", STREAM, 0);
    assert_eq!(page.matches("blacklist v1: windows ").count(), 2);
    assert!(page.contains("<title>driver-crash: window "));
}

#[test]
#[ignore = "needs chromium, pdftotext, and `npm ci` in harness/results/tests/browser"]
fn each_kind_of_report_works_in_a_browser() {
    let sandbox = Sandbox::new();
    report_of(&sandbox, "sweep", "run quickstart --quick --only job.add_rate=50k/s", 0);
    report_of(&sandbox, "miscount", MISCOUNT, 1);
    report_of(&sandbox, "stream", STREAM, 0);
    for name in ["geo-lookup.toml", "calibration.json"] {
        sandbox.write(name, std::fs::read(repository("reports/plan").join(name)).unwrap());
    }
    report_of(&sandbox, "plan", PLAN, 0);
    for night in ["1", "2", "3"] {
        report_of(&sandbox, "night", "run chaos/spark-counting --quick", 0);
        sandbox.castally(&["history", "add", "night", "--commit", night]).exits(0);
    }
    sandbox.castally(&["history", "show", "--html", "reports/history.html"]).exits(0);

    let script = repository("harness/results/tests/browser/reports.js");
    let status =
        Command::new("node").arg(script).arg(sandbox.path("reports")).arg("chromium").status();
    assert!(status.expect("node is on PATH").success());
}
