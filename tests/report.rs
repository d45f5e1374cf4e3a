//! End-to-end tests: `castally report`.

use castally_results::{Better, Machine, Metric, Point, Results, Unit, Verdict};

use crate::support::Sandbox;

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
