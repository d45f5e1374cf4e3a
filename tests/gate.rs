//! `compare` and `history`.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, repository};

const CASTALLY: &str = env!("CARGO_BIN_EXE_castally");

const LOOKUP: &str = r#"
name = "lookup"
[input]
records = 200
partitions = 4
[broadcast]
size = "4KiB"
[[accumulator]]
name = "hits"
kind = "count"
when = "hit"
"#;

/// Compares `scenario` in pairs, with these further arguments.
fn paired(sandbox: &Sandbox, scenario: &str, args: &str) -> Ran {
    sandbox.write("scenario.toml", scenario);
    castally(sandbox, &format!("compare --scenario scenario.toml {args}"))
}

fn castally(sandbox: &Sandbox, args: &str) -> Ran {
    let args = args.split(' ').map(|arg| if arg == "SELF" { CASTALLY } else { arg });
    sandbox.castally(&args.collect::<Vec<_>>())
}

/// Writes `night-N.json` for each of these job times, from a real run's results.
fn write_nights(sandbox: &Sandbox, seconds: impl IntoIterator<Item = f64>) {
    let mut results = sandbox.run(LOOKUP, &["--backend", "sim"]).exits(0).json();
    for (night, seconds) in seconds.into_iter().enumerate() {
        results["id"] = json!(format!("night-{night}"));
        let time = &mut results["points"][0]["metrics"]["job.time"];
        let median = seconds * (1.0 + 0.005 * (night % 3) as f64);
        (time["exact"], time["median"]) = (json!(false), json!(median));
        time["samples"] = json!([median, median, median]);
        sandbox.write(&format!("night-{night}.json"), results.to_string());
    }
}

fn add_nights(sandbox: &Sandbox, nights: usize) {
    for night in 0..nights {
        castally(sandbox, &format!("history add night-{night}.json --commit c{night}")).exits(0);
    }
}

fn metric<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    &comparison["points"][0]["metrics"][name]
}

#[test]
fn a_binary_against_itself_is_exactly_unchanged_on_sim() {
    let found = paired(&Sandbox::new(), LOOKUP, "SELF SELF --backend sim --json").exits(0).json();
    assert_eq!(found["points"][0]["status"], "unchanged");
    for counter in ["broadcast.encoded_bytes", "network.messages", "job.attempts"] {
        assert_eq!(metric(&found, counter)["exact"], true, "{counter}");
        assert_eq!(metric(&found, counter)["status"], "unchanged", "{counter}");
    }
}

#[test]
fn a_setting_that_costs_bytes_regresses_and_says_so_in_markdown() {
    let sandbox = Sandbox::new();
    let args = "--backend sim --new broadcast.serializer=json --markdown summary.md";
    let ran = paired(&sandbox, LOOKUP, args).exits(1);
    assert!(ran.stdout.contains("broadcast.encoded_bytes"), "{}", ran.stdout);
    assert!(sandbox.read("summary.md").starts_with("## Regression"));
}

#[test]
fn real_processes_that_do_far_more_work_regress() {
    let args = "--base job.add_rate=1k/s --new job.add_rate=1k/s --base job.duration=20ms \
                --new job.duration=200ms --metric job.time --budget 10m --json";
    let found = paired(&Sandbox::new(), LOOKUP, args).exits(1).json();
    let time = metric(&found, "job.time");
    assert_eq!((&time["status"], &time["exact"]), (&json!("regressed"), &json!(false)));
    assert!(time["interval"][0].as_f64().unwrap() > 0.0 && time["pairs"].as_u64().unwrap() >= 6);
}

#[test]
fn a_budget_too_short_to_decide_cannot_tell() {
    let ran = paired(&Sandbox::new(), LOOKUP, "SELF SELF --budget 1ms").exits(3);
    for wanted in ["each side went unmeasured", "Cannot tell", "--budget"] {
        assert!(ran.stdout.contains(wanted), "{wanted} in {}", ran.stdout);
    }
}

#[test]
#[ignore = "needs valgrind or hardware counters"]
fn more_records_cost_instructions_in_the_job_and_none_in_the_codecs() {
    let args =
        "--instructions --budget 10m --set input.records=2000 --new input.records=2100 --json";
    let found = paired(&Sandbox::new(), LOOKUP, args).exits(1).json();
    let parts =
        ["encode", "decode", "job"].map(|part| metric(&found, &format!("instructions.{part}")));
    assert_eq!(parts.map(|part| &part["status"]), ["unchanged", "unchanged", "regressed"]);
    assert!(parts.iter().all(|part| part["base"].as_f64().unwrap() > 10_000.0));
}

#[test]
fn a_check_that_fails_on_the_new_side_alone_regresses() {
    let args = "--backend sim --set job.actions=[\"count\",\"count\"] --new job.counting=spark";
    let ran = paired(&Sandbox::new(), LOOKUP, args).exits(1);
    assert!(ran.stdout.contains("the new side fails: hits"), "{}", ran.stdout);
}

#[test]
fn points_of_one_side_alone_are_listed_and_a_missing_one_fails_unless_accepted() {
    let sandbox = Sandbox::new();
    let swept = |executors| format!("{LOOKUP}[sweep]\n\"cluster.executors\" = {executors}\n");
    sandbox.write("edited.toml", swept("[2, 3]"));
    let args = "--backend sim --new-scenario edited.toml --json";
    let compare = |more: &str| paired(&sandbox, &swept("[1, 2]"), &format!("{args}{more}"));
    compare(" --accept-missing=executors=7").exits(1);
    compare(" --accept-missing").exits(0);
    let found = compare("").exits(1).json();
    let statuses: Vec<_> =
        found["points"].as_array().unwrap().iter().map(|it| &it["status"]).collect();
    assert_eq!(statuses, ["unchanged", "new", "missing"]);
}

#[test]
fn a_side_that_is_no_castally_of_this_protocol_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (script, code, cause) in [
        ("echo hello", 2, "other is not a castally binary"),
        ("echo '{\"protocol\": 2}'", 2, "other speaks version 2"),
        ("echo '{\"protocol\": 1}'", 3, "(other) could not run"),
    ] {
        sandbox.write("other", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path("other"), fs::Permissions::from_mode(0o755)).unwrap();
        let ran = paired(&sandbox, LOOKUP, "other SELF --backend sim").exits(code);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn mistaken_arguments_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    for (args, cause) in [
        ("--new broadcast.sise=1MiB", "broadcast.sise"),
        ("--backend sim", "nothing tells the sides apart"),
        ("SELF SELF --instructions --backend spark", "cannot count"),
        ("SELF SELF --band 5", "such as 5%"),
        ("SELF SELF --metric job.speed", "job.time"),
    ] {
        let ran = paired(&sandbox, LOOKUP, args).exits(2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    let ran = castally(&sandbox, "compare a.json b.json --budget 5s").exits(2);
    assert!(ran.stderr.contains("--scenario"), "{}", ran.stderr);
}

#[test]
fn a_history_sharpens_a_comparison_of_stored_results() {
    let sandbox = Sandbox::new();
    write_nights(&sandbox, [[0.03; 10].as_slice(), &[0.036]].concat());
    let compare = "compare night-0.json night-10.json --json";
    let alone = castally(&sandbox, compare).exits(0).json();
    assert_eq!(metric(&alone, "job.time")["status"], "inconclusive");
    add_nights(&sandbox, 10);
    let found = castally(&sandbox, &format!("{compare} --history castally-history.db")).exits(1);
    assert_eq!(metric(&found.json(), "job.time")["status"], "regressed");
}

#[test]
fn a_step_fails_the_history_until_it_is_accepted() {
    let sandbox = Sandbox::new();
    write_nights(&sandbox, [[0.03; 8], [0.036; 8]].concat());
    add_nights(&sandbox, 16);
    let again = castally(&sandbox, "history add night-3.json --commit c3").exits(0);
    assert!(again.stdout.contains("already"), "{}", again.stdout);

    let shown = castally(&sandbox, "history show --html trends.html").exits(1);
    assert!(shown.stdout.contains("c7..c8"), "{}", shown.stdout);
    assert!(sandbox.read("trends.html").contains("<svg"));
    castally(&sandbox, "history show --machine mistyped").exits(2);
    castally(&sandbox, "history accept c1").exits(2);
    castally(&sandbox, "history accept c8 --reason intended").exits(0);
    let review = castally(&sandbox, "history show --json").exits(0).json();
    assert_eq!((&review["runs"], &review["changes"][0]["state"]), (&json!(16), &json!("accepted")));
}

#[test]
fn damaged_truncated_and_newer_files_are_refused_by_name_and_left_untouched() {
    let sandbox = Sandbox::new();
    write_nights(&sandbox, [0.03]);
    add_nights(&sandbox, 1);
    let results = sandbox.read("night-0.json");
    let history = fs::read(sandbox.path("castally-history.db")).unwrap();
    let mut newer_history = history.clone();
    newer_history[63] = 9;

    let refused = |contents: &[u8], commands: &[&str]| {
        sandbox.write("bad.file", contents);
        for command in commands {
            let ran = castally(&sandbox, command).exits(2);
            assert!(ran.stderr.contains("bad.file"), "{command}: {}", ran.stderr);
            assert!(fs::read(sandbox.path("bad.file")).unwrap() == contents, "{command}");
        }
    };
    let newer_results = results.replace("\"format\":1", "\"format\":9");
    for bad in [&results[..results.len() / 2], &results.replace(':', ";"), &newer_results] {
        let add = "history add night-0.json bad.file --commit c0";
        refused(bad.as_bytes(), &["compare night-0.json bad.file", add]);
    }
    for bad in [&history[..history.len() / 2], results.as_bytes(), &newer_history] {
        refused(
            bad,
            &[
                "history add night-0.json --commit c0 --history bad.file",
                "history show --history bad.file",
                "history accept --history bad.file",
                "compare night-0.json night-0.json --history bad.file",
            ],
        );
    }
    assert!(fs::read(sandbox.path("castally-history.db")).unwrap() == history);
}

#[test]
fn the_nightly_suite_and_the_recorded_sweep_are_valid() {
    for folder in ["scenarios/nightly", "harness/gate/recordings/sweep"] {
        Sandbox::new().castally(&["check", repository(folder).to_str().unwrap()]).exits(0);
    }
}
