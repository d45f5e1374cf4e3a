//! Every scenario under `scenarios/` runs with `--quick` and meets its own `[expect]`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{Sandbox, repository};

/// The only reasons for which `local` may skip a point. `sim` has none.
const NOT_ON_LOCAL: [&str; 2] =
    ["cluster.latency exists only on --backend sim", "cluster.link cannot shape links here"];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml"))
        .collect();
    files.sort();
    files
}

/// How many points passed, or what went wrong.
fn run(file: &Path, backend: &str, excuses: &[&str]) -> Result<usize, String> {
    let file = file.to_str().unwrap();
    let ran = Sandbox::new().castally(&[
        "run",
        file,
        "--quick",
        "--backend",
        backend,
        "--json",
        "--out",
        "out",
    ]);
    let results: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let points = results["points"].as_array().map_or(&[][..], Vec::as_slice);
    let (passed, others): (Vec<_>, Vec<_>) = points.iter().partition(|it| it["verdict"] == "pass");
    let excused = |point: &&Value| {
        let problems = point["problems"].to_string();
        point["verdict"] == "skipped" && excuses.iter().any(|excuse| problems.contains(excuse))
    };
    // A run that cannot start its points exits 3.
    let exits_rightly = ran.code == 0 || (ran.code == 3 && !others.is_empty());
    if exits_rightly && others.iter().all(excused) {
        return Ok(passed.len());
    }
    let problems = others.iter().map(|it| format!("{} {}\n", it["labels"], it["problems"]));
    Err(format!("{file} exited {}:\n{}{}", ran.code, String::from_iter(problems), ran.stderr))
}

fn run_all(backend: &str, excuses: &[&str]) {
    let files = files_under(&repository("scenarios"));
    let (mut passed, mut failures) = (0, Vec::new());
    for file in &files {
        match run(file, backend, excuses) {
            Ok(points) => passed += points,
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed > files.len(), "only {passed} points ran in {} files", files.len());
}

#[test]
fn every_shipped_scenario_passes_on_sim() {
    run_all("sim", &[]);
}

#[test]
fn every_shipped_scenario_passes_on_local_if_it_can_run_there() {
    run_all("local", &NOT_ON_LOCAL);
}

#[test]
fn a_scenario_that_is_invalid_wrong_or_skipped_does_not_pass() {
    let sandbox = Sandbox::new();
    let outcome = |more: &str, excuses| {
        let counter = "[input]\nrecords = 10\n[[accumulator]]\nname = 'records'\n";
        run(&sandbox.write("it.toml", [counter, more].concat()).path("it.toml"), "local", excuses)
    };
    let (wrong, latency) = ("[expect]\n'accumulator.records' = 11", "[cluster]\nlatency = '1ms'");
    assert_eq!(outcome("", &[]), Ok(1));
    assert!(outcome("colour = 'red'", &NOT_ON_LOCAL).unwrap_err().contains("exited 2"));
    assert!(outcome(wrong, &NOT_ON_LOCAL).unwrap_err().contains("exited 1"));
    assert!(outcome(latency, &[]).unwrap_err().contains("exited 3"));
    assert_eq!(outcome(latency, &NOT_ON_LOCAL), Ok(0));
}

#[test]
fn the_manual_lists_every_pattern_and_claim() {
    let manual = fs::read_to_string(repository("docs/patterns.md")).unwrap();
    for folder in ["scenarios/patterns", "scenarios/folklore"] {
        for file in files_under(&repository(folder)) {
            let link = format!("(../{folder}/{})", file.file_name().unwrap().display());
            assert!(manual.contains(&link), "docs/patterns.md lacks {link}");
        }
    }
}
