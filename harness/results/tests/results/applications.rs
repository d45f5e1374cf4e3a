//! The results of a user's own application, in every format.

use castally_results::{export::*, *};
use quick_junit::Report;

use crate::sample::*;

const FOR_PEOPLE: [Format; 4] = [Format::Table, Format::Html, Format::Markdown, Format::Junit];

/// A search that found an overcount, in a job of `steps` steps with a join at every fiftieth.
pub fn searched(steps: u32) -> Results {
    let at = |line: u32| Some(format!("job.py:{line}"));
    let step = |id: u32| {
        let joins = id % 50 == 7;
        LineageStep {
            id,
            operation: if id == 0 {
                "textFile"
            } else if joins {
                "join"
            } else {
                "map"
            }
            .into(),
            location: at(10 + id),
            parents: id.checked_sub(1).into_iter().chain(joins.then_some(1)).collect(),
            shuffled_parents: Vec::from_iter(joins.then_some(1)),
            is_cached: id == 2,
            adds: Vec::from_iter((id == 1).then(|| "bad_rows".into())),
            broadcasts: Vec::from_iter((id == 1).then(|| "prices".into())),
            faults: Vec::from_iter((id == 2).then(|| "cache-eviction".into())),
            is_blamed: id == 1,
        }
    };
    let eviction = "partition 0 of the cache at job.py:12 was evicted";
    let trial = |purpose: &str| Trial { purpose: purpose.into(), seconds: 6.5, ..Trial::default() };
    let application = Application {
        command: "python job.py".into(),
        accumulators: vec![AccumulatorUse {
            name: "bad_rows".into(),
            class: "AddingAccumulatorParam".into(),
            made_at: at(5),
            added_at: vec!["job.py:8".into()],
            instances: 1,
            spark_value: "125".into(),
            counted_once: Some("100".into()),
            cause: Some("partition 0 was recomputed after a cache eviction".into()),
        }],
        broadcasts: vec![BroadcastUse {
            name: "prices".into(),
            made_at: at(4),
            instances: 3,
            bytes: 3 << 20,
            seconds: 0.21,
            copies: 2,
        }],
        lineage: (0..steps).map(step).collect(),
        trials: vec![
            trial("no faults"),
            Trial { fired: vec![eviction.into()], differs: true, ..trial("lose stored work") },
            Trial { not_fired: vec!["a speculative copy of stage 1".into()], ..trial("speculate") },
        ],
        not_tried: vec!["a killed executor, since the master is local[2].".into()],
        compared: vec!["Compared 400 rows of CSV in {out}.".into()],
    };
    let overcount = Finding {
        location: at(8),
        fault: Some(eviction.into()),
        fix: Some("add inside the action".into()),
        replay: Some("castally run replay.toml".into()),
        ..Finding::new(Symptom::Overcount, "bad_rows", "Spark reports 125, and 100 were counted")
    };
    let repeated = Finding {
        severity: Severity::Advice,
        location: at(4),
        ..Finding::new(Symptom::BroadcastRepeated, "prices", "the same value was sent 3 times")
    };
    sweep(&[], &["spark"], |point| {
        point.verdict = Verdict::Fail;
        point.problems = vec![overcount.message.clone()];
        point.findings = vec![overcount.clone(), repeated.clone()];
        point.unchecked = vec!["the output in report.bin has no known format".into()];
        point.rerun = "castally chaos -- python job.py".into();
        point.application = Some(application.clone());
    })
}

#[test]
fn the_terminal_lists_accumulators_broadcasts_runs_and_findings() {
    insta::assert_snapshot!(table(&searched(3)));
}

#[test]
fn every_format_for_people_has_the_lines_values_cause_fix_and_gaps() {
    for format in FOR_PEOPLE {
        let text = render(&searched(3), format).replace('\\', "");
        for part in [
            "job.py:5",
            "job.py:8",
            "was recomputed",
            "3 MiB",
            "210 ms",
            "add inside the action",
            "castally run replay.toml",
            "sent 3 times",
            "no known format",
            "Did not fire in run 3",
            "Not tried: a killed executor",
        ] {
            assert!(text.contains(part), "{format:?} lacks `{part}`");
        }
    }
}

#[test]
fn a_point_with_something_unchecked_is_never_green() {
    for verdict in [Verdict::Pass, Verdict::Skipped] {
        for mut results in [searched(3), five_axes(1, &["local"])] {
            let point = &mut results.points[0];
            (point.verdict, point.findings, point.problems) = (verdict, vec![], vec![]);
            point.unchecked = vec!["no task added to hits".into()];
            assert!(results.headline().contains("checked"), "{}", results.headline());
            assert!(render(&results, Format::Html).contains("verdict caution"));
            assert!(table(&results).contains("no task added to hits"));
            let junit = Report::deserialize_from_str(&render(&results, Format::Junit)).unwrap();
            assert_eq!(junit.errors, 1);
        }
    }
}

#[test]
fn a_long_lineage_folds_its_plain_chains_and_keeps_every_step_and_mark() {
    let page = render(&searched(300), Format::Html);
    assert!((0..300).all(|id| page.contains(&format!("<small>#{id}</small>"))));
    assert_eq!(page.matches("<circle").count(), 16);
    assert_eq!(page.matches("class=\"shuffle\"").count(), 6);
    for mark in ["adds to bad_rows", "reads broadcast prices", "injected fault: cache-eviction"] {
        assert!(page.contains(mark), "{mark}");
    }
}

#[test]
fn a_lineage_with_unknown_parents_or_a_cycle_draws() {
    let mut results = searched(40);
    let steps = &mut results.points[0].application.as_mut().unwrap().lineage;
    (steps[0].parents, steps[5].parents, steps[9].id) = (vec![39], vec![5, 1000], 8);
    assert!(render(&results, Format::Html).contains("from #5 and #1000"));
}

#[test]
fn an_applications_text_stays_text() {
    let quoted = serde_json::to_string(&format!("{HOSTILE}{CONTROLS}")).unwrap();
    let mut json = searched(30).to_json();
    for word in ["job.py", "bad_rows", "prices", "map", "cache-eviction", "no faults", "125"] {
        json = json.replace(word, &quoted[1..quoted.len() - 1]);
    }
    let results: Results = serde_json::from_str(&json).unwrap();
    roxmltree::Document::parse(&render(&results, Format::Junit)).unwrap();
    assert!(!render(&results, Format::Html).contains("<script>x"));
    assert!(FOR_PEOPLE.iter().all(|&it| !render(&results, it).contains(['\u{1b}', '\0'])));
}
