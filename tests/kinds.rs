//! Every kind through a real job and the oracle, and the oracle's view of each.

use std::{path::Path, process::Command};

use castally::kinds::Kinds;
use castally_scenario::{Accumulator, Condition, data::Cell};
use serde_json::{Value, json};

use crate::support::{Sandbox, repository};

fn reference(kind: &str, cells: &[Cell]) -> Value {
    let accumulator = Accumulator {
        name: kind.into(),
        kind: kind.into(),
        when: Condition::Always,
        of: None,
        by: None,
        k: Some(1),
        bounds: Some(vec![1.0]),
    };
    let kinds = Kinds::built_in();
    kinds.get(kind).unwrap().reference(&accumulator, &mut cells.iter().copied()).unwrap().parse()
}

#[test]
fn the_reference_float_sum_is_exact() {
    let sum = |numbers: &[f64]| {
        reference("float-sum", &Vec::from_iter(numbers.iter().copied().map(Cell::Float)))
    };
    let half = f64::EPSILON / 2.0;
    assert_eq!(sum(&[1e16, 1.0, -1e16]), 1.0);
    assert_eq!(sum(&[0.1; 10]), 1.0);
    assert_eq!(sum(&[1.0, half]), 1.0);
    assert_eq!(sum(&[1.0, half, 1e-300]), 1.0f64.next_up());
    assert_eq!(sum(&[1.0, half, -1e-300]), 1.0);
}

#[test]
fn the_oracle_accepts_what_a_kind_allows_and_no_more() {
    let texts = ["b", "a", "b"].map(Cell::Text);
    let numbers = [1.0, 2.0].map(Cell::Float);
    let stats = |count, mean| json!({ "count": count, "mean": mean, "variance": 0.25 });
    let estimate = |low, high| json!({ "estimate": high, "at_least": low, "at_most": high });
    let hitters = |key, low, high, others| {
        let top = json!([{ "key": key, "at_least": low, "at_most": high }]);
        json!({ "total": 3, "top": top, "others_at_most": others })
    };
    // What is observed, and whether it is right exactly once and under Spark's semantics.
    for (kind, cells, observed, expected) in [
        ("list", &texts[..], json!(["b", "a", "b"]), [true, true]),
        ("list", &texts, json!(["a", "b", "b"]), [false, true]),
        ("list", &texts, json!(["a", "a", "b"]), [false, false]),
        ("top-k", &texts, json!([["b", 2]]), [true, true]),
        ("top-k", &texts, json!([["a", 1]]), [false, false]),
        ("float-sum", &numbers, json!(3.0f64.next_up()), [false, true]),
        ("float-sum", &numbers, json!(3.001), [false, false]),
        ("max", &numbers, json!(2), [true, true]),
        ("max", &numbers, json!(null), [false, false]),
        ("stats", &numbers, stats(2, 1.5f64.next_up()), [true, true]),
        ("stats", &numbers, stats(4, 1.5), [false, false]),
        ("stats", &numbers, stats(2, 1.501), [false, false]),
        ("distinct", &texts, estimate(1, 2), [true, true]),
        ("distinct", &texts, estimate(3, 3), [false, false]),
        ("distinct", &texts, estimate(0, 900), [false, false]),
        ("heavy-hitters", &texts, hitters("b", 2, 2, 1), [true, true]),
        ("heavy-hitters", &texts, hitters("b", 0, 3, 1), [false, false]),
        ("heavy-hitters", &texts, hitters("a", 1, 1, 1), [false, false]),
        ("heavy-hitters", &texts, hitters("a", 1, 1, 2), [false, false]),
    ] {
        let (kinds, reference) = (Kinds::built_in(), reference(kind, cells));
        let agrees = |on_spark| kinds.get(kind).unwrap().agrees(&reference, &observed, on_spark);
        assert_eq!([false, true].map(agrees), expected, "{kind}: {observed}");
    }
}

/// A scenario with an accumulator named for each kind, which adds the column beside it.
fn scenario(head: &str, kinds: &[(&str, &str)]) -> String {
    let tables = kinds.iter().map(|(kind, of)| {
        let of = if of.is_empty() { String::new() } else { format!("of = '{of}'") };
        format!("\n[[accumulator]]\nname = '{kind}'\nkind = '{kind}'\n{of}")
    });
    head.to_owned() + &tables.collect::<String>()
}

const EVERY_KIND: [(&str, &str); 13] = [
    ("count", ""),
    ("sum", "bytes"),
    ("float-sum", "amount"),
    ("min", "amount"),
    ("max", "bytes"),
    ("stats", "bytes"),
    ("histogram", "response_ms"),
    ("list", "method"),
    ("set", "method"),
    ("count-by-key", "method"),
    ("top-k", "method"),
    ("heavy-hitters", "ip"),
    ("distinct", "ip"),
];

#[test]
fn every_kind_gives_the_value_worked_out_by_hand() {
    let sandbox = Sandbox::new();
    let rows = "ip,method,bytes,amount,response_ms\n\
                a,PUT,2,1e16,1\nb,GET,4,0.5,1\na,GET,4,-1e16,99999\nc,PUT,6,0.25,1\n";
    sandbox.write("log.csv", rows);
    let text = scenario("[input]\nfile = 'log.csv'\npartitions = 3", &EVERY_KIND);
    let results = sandbox.run(&text, &[]).exits(0).json();
    let observed = |kind: &str| &results["points"][0]["accumulators"][kind]["observed"];
    for (kind, value) in [
        ("count", json!(4)),
        ("sum", json!(16)),
        ("float-sum", json!(0.75)),
        ("min", json!(-1e16)),
        ("max", json!(6)),
        ("stats", json!({ "count": 4, "mean": 4.0, "variance": 2.0 })),
        ("list", json!(["PUT", "GET", "GET", "PUT"])),
        ("set", json!(["GET", "PUT"])),
        ("count-by-key", json!({ "GET": 2, "PUT": 2 })),
        ("top-k", json!([["GET", 2], ["PUT", 2]])),
    ] {
        assert_eq!(observed(kind), &value, "{kind}");
    }
    assert_eq!(observed("histogram")[0], json!({ "up_to": 1.0, "count": 3 }));
    assert_eq!(observed("histogram")[13], json!({ "up_to": null, "count": 1 }));
    assert_eq!(
        observed("heavy-hitters")["top"][0],
        json!({ "key": "a", "at_least": 2, "at_most": 2 })
    );
    assert_eq!(observed("distinct")["estimate"], 3);
}

#[test]
fn every_kind_agrees_with_the_oracle_under_faults() {
    let head = "[input]\nrecords = 40_000\n[faults]\ntask_failure = 0.3";
    let results =
        Sandbox::new().run(&scenario(head, &EVERY_KIND), &["--backend", "sim"]).exits(0).json();
    assert!(results["points"][0]["faults_fired"].as_u64() > Some(0));
}

#[test]
fn a_set_past_its_limit_fails_the_job_and_names_the_sketch() {
    let head = "[input]\nrecords = 20_000\n[job]\naccumulator_limit = '64KiB'";
    let results = Sandbox::new().run(&scenario(head, &[("set", "ip")]), &[]).exits(1).json();
    let problems = results["points"][0]["problems"].to_string();
    assert!(problems.contains("`set` outgrew") && problems.contains("distinct"), "{problems}");
    Sandbox::new().run(&scenario(head, &[("distinct", "ip")]), &[]).exits(0);
}

#[test]
fn a_users_program_gets_laws_scenarios_and_chaos_for_its_own_kind() {
    let example = Path::new(env!("CARGO_BIN_EXE_castally")).with_file_name("examples/own_kind");
    if !example.exists() {
        // `cargo test` builds examples, unless it is told to run only some targets.
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--example", "own_kind"]).current_dir(repository("harness"));
        assert!(
            cargo
                .args((!cfg!(debug_assertions)).then_some("--release"))
                .status()
                .unwrap()
                .success()
        );
    }
    let (sandbox, file) = (Sandbox::new(), repository("harness/examples/own_kind.toml"));
    let succeeds = |args: &[&str]| {
        let output =
            Command::new(&example).args(args).current_dir(sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let with_scenario = |command, args: &[&str]| {
        succeeds(
            &[&[command, file.to_str().unwrap(), "--set", "input.records=6000"], args].concat(),
        )
    };
    succeeds(&["laws", "apdex"]);
    with_scenario("chaos", &["--trials", "10"]);

    let results: Value =
        serde_json::from_slice(&with_scenario("run", &["--quick", "--json"])).unwrap();
    let observed =
        |name: &str| results["points"][0]["accumulators"][name]["observed"].as_f64().unwrap();
    assert!((0.1..0.99).contains(&observed("api_apdex")));
    assert!((1.0..6000.0).contains(&observed("api_requests")), "the step must drop some records");
}
