//! What a change did to an application, and accepted findings.

use castally_gate::{Accepted, AcceptedFinding, Comparison, Decision, Policy, compare_stored};
use castally_results::{Application, BroadcastUse, Finding, Point, Results, Symptom, Verdict};

use crate::support::{BYTES, night};

fn overcount(line: u32) -> Finding {
    let finding = Finding::new(Symptom::Overcount, format!("made at job.py:{line}"), "seen is 200");
    Finding { location: Some(format!("job.py:{line}")), ..finding }
}

/// Each broadcast has a name, a line and its bytes.
fn application(broadcasts: &[(&str, u32, u64)], findings: &[Finding]) -> Results {
    let broadcast = |&(name, line, bytes): &(&str, u32, u64)| BroadcastUse {
        name: name.into(),
        made_at: Some(format!("job.py:{line}")),
        instances: 1,
        bytes,
        ..BroadcastUse::default()
    };
    let mut run = night(0, 0.03);
    let point = &mut run.points[0];
    let mut total = point.metrics.remove(BYTES).unwrap();
    total.median = broadcasts.iter().map(|it| it.2 as f64).sum();
    point.metrics.insert("app.broadcast_bytes".into(), total);
    let broadcasts = broadcasts.iter().map(broadcast).collect();
    point.application = Some(Application { broadcasts, ..Application::default() });
    point.findings = findings.into();
    point.problems = findings.iter().map(|finding| finding.message.clone()).collect();
    point.verdict = if findings.is_empty() { Verdict::Pass } else { Verdict::Fail };
    run
}

fn compare(base: &Results, new: &Results) -> Comparison {
    compare_stored(("a", base), ("b", new), &[], &Policy::default())
}

#[test]
fn lines_that_move_and_a_renamed_broadcast_change_nothing() {
    let base =
        application(&[("prices", 5, 100), ("prices", 9, 900), ("old", 12, 7)], &[overcount(20)]);
    let new =
        application(&[("prices", 7, 900), ("prices", 11, 100), ("new", 14, 7)], &[overcount(22)]);
    assert_eq!(compare(&base, &new).decision(), Decision::Passed);
}

#[test]
fn a_broadcast_that_grew_is_named_even_if_another_shrank_and_the_job_has_a_known_finding() {
    let base = application(&[("prices", 5, 100), ("places", 9, 900)], &[overcount(20)]);
    let new = application(&[("prices", 6, 200), ("places", 10, 500)], &[overcount(21)]);
    let found = compare(&base, &new);
    assert_eq!(found.decision(), Decision::Failed);
    assert_eq!(found.points[0].notes[0], "job.py:6: broadcast prices grew from 100 B to 200 B");
}

#[test]
fn one_more_broadcast_and_a_second_finding_of_the_same_kind_are_new() {
    let base = application(&[("prices", 5, 100)], &[overcount(20)]);
    let more = application(&[("prices", 5, 100), ("places", 6, 50)], &[overcount(20)]);
    assert_eq!(
        compare(&base, &more).points[0].notes[0],
        "job.py:6: broadcast places is new, with 50 B"
    );
    let found =
        compare(&base, &application(&[("prices", 5, 100)], &[overcount(20), overcount(30)]));
    assert_eq!(found.decision(), Decision::Failed);
    assert_eq!(found.points[0].notes[0], "job.py:30: new overcount: seen is 200");
}

#[test]
fn a_base_that_could_not_run_is_no_improvement() {
    let new = application(&[], &[]);
    let mut base = new.clone();
    (base.points[0].verdict, base.points[0].metrics) = (Verdict::Fail, Default::default());
    assert_eq!(compare(&base, &new).decision(), Decision::CannotTell);
}

#[test]
fn an_accepted_finding_covers_itself_on_any_line_and_nothing_else() {
    let under_fault = Finding { fault: Some("a lost map output".into()), ..overcount(20) };
    let findings = vec![AcceptedFinding::new("lookup", &overcount(20), "only logged")];
    let accepted = Accepted { findings, ..Accepted::default() };
    let verdict = |findings: &[Finding], edit: fn(&mut Point)| {
        let mut point = application(&[], findings).points.remove(0);
        edit(&mut point);
        accepted.excuse(&mut point);
        point.verdict
    };
    assert_eq!(verdict(&[overcount(25)], |_| {}), Verdict::Pass);
    assert_eq!(verdict(&[overcount(25), overcount(26)], |_| {}), Verdict::Fail);
    assert_eq!(verdict(&[under_fault], |_| {}), Verdict::Fail);
    assert_eq!(verdict(&[overcount(25)], |it| it.scenario = "other".into()), Verdict::Fail);
    assert_eq!(verdict(&[overcount(25)], |it| it.problems.push("too slow".into())), Verdict::Fail);
    assert_eq!(
        verdict(&[overcount(25)], |it| {
            it.unchecked.push("a UDF".into());
            it.problems.push("a UDF".into())
        }),
        Verdict::Skipped
    );
}
