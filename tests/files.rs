//! Scenarios on the user's own files.

use std::collections::BTreeMap;

use crate::support::Sandbox;

const SCENARIO: &str = r#"
[input]
file = "access.csv"
partitions = 4

[broadcast]
file = "geo.csv"
key = "address"

[job]
steps = ["lookup", "add"]

[[accumulator]]
name = "hits"
when = "hit"

[[accumulator]]
name = "slow"
when = "ms > 900"

[[accumulator]]
name = "total"
kind = "sum"
of = "ms"

[[accumulator]]
name = "bad"
when = "malformed"
"#;

/// Every third of the nine visitors is in the table.
const GEO: &str = "address,city\n10.0.0.0,Oslo\n10.0.0.3,Lima\n10.0.0.6,\"Paris, TX\"\n";

fn rows() -> impl Iterator<Item = (u64, u64)> {
    (0..500).map(|row| (row * 7 % 9, row * 37 % 1000))
}

fn access() -> String {
    let line = |(visitor, ms)| format!("10.0.0.{visitor},/home,{ms}\n");
    format!("ip,path,ms\n{}", rows().map(line).collect::<String>())
}

fn expected(bad: u64) -> BTreeMap<String, u64> {
    let hits = rows().filter(|(visitor, _)| visitor % 3 == 0).count() as u64;
    let slow = rows().filter(|&(_, ms)| ms > 900).count() as u64;
    let total = rows().map(|(_, ms)| ms).sum();
    [("hits", hits), ("slow", slow), ("total", total), ("bad", bad)]
        .map(|(k, v)| (k.into(), v))
        .into()
}

#[track_caller]
fn observed(sandbox: &Sandbox, args: &[&str]) -> BTreeMap<String, u64> {
    let results = sandbox.run(SCENARIO, args).exits(0).json();
    let accumulators = results["points"][0]["accumulators"].as_object().unwrap();
    accumulators
        .iter()
        .map(|(name, one)| (name.clone(), one["observed"].as_u64().unwrap()))
        .collect()
}

#[test]
fn the_values_on_two_files_equal_a_count_made_independently() {
    let sandbox = Sandbox::new();
    sandbox.write("access.csv", access()).write("geo.csv", GEO);
    assert_eq!(observed(&sandbox, &[]), expected(0));
}

#[test]
fn a_spreadsheets_export_and_a_folder_of_json_parts_give_the_same_values() {
    let sandbox = Sandbox::new();
    let export = format!("\u{feff}Requests\n\n{}", access().replace("ip,path,ms", "IP,Path,MS"));
    sandbox.write("access.csv", export.replace(',', ";").replace('\n', "\r\n"));
    sandbox.write("geo/_SUCCESS", "");
    for visitor in [0, 3, 6] {
        sandbox.write(
            &format!("geo/part-{visitor}.json"),
            format!(r#"{{"address":"10.0.0.{visitor}"}}"#),
        );
    }
    assert_eq!(observed(&sandbox, &["--set", "broadcast.file=geo"]), expected(0));
}

#[test]
fn a_bad_row_stops_the_run_before_it_starts_unless_it_is_kept() {
    let sandbox = Sandbox::new();
    sandbox
        .write("access.csv", access() + "10.0.0.3,/home\n10.0.0.3,/home,soon\n")
        .write("geo.csv", GEO);
    for ran in [sandbox.run(SCENARIO, &[]), sandbox.castally(&["check", "scenario.toml"])] {
        let stderr = ran.exits(2).stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            ["access.csv", "502", "2 fields", "keep"].iter().all(|part| stderr.contains(part)),
            "{stderr}"
        );
    }
    assert!(!sandbox.path("out/results.json").exists());
    assert_eq!(observed(&sandbox, &["--set", "input.malformed=keep"]), expected(2));
}

#[test]
fn a_duplicate_key_is_refused_even_where_bad_rows_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("access.csv", access()).write("geo.csv", format!("{GEO}10.0.0.3,Quito\n"));
    let ran = sandbox.run(SCENARIO, &["--set", "input.malformed=keep"]).exits(2);
    assert!(ran.stderr.contains("`10.0.0.3`") && ran.stderr.contains("geo.csv"), "{}", ran.stderr);
}
