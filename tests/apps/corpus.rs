//! Applications whose truth is known: those in this folder, and the examples that pyspark ships.

use std::{collections::BTreeSet, env, fs, path::Path};

use super::{castally, source, spark, submit, text};
use crate::support::Sandbox;

/// One for each way to find a hazard, and a twin with much to be misled by.
const IN_CI: [&str; 4] = ["spread_events", "status_counts", "ResolveCarriers", "StockLevelsSafe"];

/// Each with its arguments. Paths start from Spark's home.
const EXAMPLES: [&str; 22] = [
    "als.py 20 20 3 3 2",
    "kmeans.py data/mllib/kmeans_data.txt 2 0.1",
    "pagerank.py data/mllib/pagerank_data.txt 3",
    "pi.py 2",
    "sort.py numbers",
    "wordcount.py data/streaming/AFINN-111.txt",
    "mllib/correlations_example.py",
    "mllib/elementwise_product_example.py",
    "mllib/fpgrowth_example.py",
    "mllib/hypothesis_testing_example.py",
    "mllib/kernel_density_estimation_example.py",
    "mllib/normalizer_example.py",
    "mllib/pca_rowmatrix_example.py",
    "mllib/standard_scaler_example.py",
    "mllib/stratified_sampling_example.py",
    "mllib/summary_statistics_example.py",
    "mllib/svd_example.py",
    "mllib/tf_idf_example.py",
    "ml/binarizer_example.py",
    "ml/count_vectorizer_example.py",
    "ml/string_indexer_example.py",
    "ml/tokenizer_example.py",
];

fn wants_all() -> bool {
    env::var_os("CASTALLY_ALL_APPS").is_some()
}

/// Each `hazard:` comment names the symptoms that must be found at its line, and no others may be.
fn check(file: &Path) -> Result<(), String> {
    let (sandbox, code) = (Sandbox::new(), fs::read_to_string(file).unwrap());
    let name = file.file_name().unwrap().display().to_string();
    let mut expected = BTreeSet::new();
    for (line, number) in code.lines().zip(1..) {
        let symptoms = line.split_once(" hazard: ").into_iter().flat_map(|it| it.1.split(", "));
        expected.extend(symptoms.map(|symptom| format!("{symptom} at {name}:{number}")));
    }
    let mut command = match name.ends_with(".py") {
        true => vec!["python3".into(), name.clone()],
        false => submit(&sandbox, file),
    };
    sandbox.write(&name, &code);
    let takes_a_path =
        ["sys.argv", "argparse", "args[0]", "args(0)"].iter().any(|it| code.contains(it));
    command.extend(takes_a_path.then(|| "{out}".into()));
    let ran = castally(&sandbox, &["chaos"], &command);
    if ran.stdout.is_empty() {
        return Err(format!("{name}: {}", ran.stderr));
    }
    let summary = ran.json();
    let findings = summary["findings"].as_array().unwrap();
    let place =
        |it: &serde_json::Value| format!("{} at {}", text(&it["symptom"]), text(&it["location"]));
    let code = i32::from(findings.iter().any(|it| it["severity"] == "fault"));
    eprintln!("{name}: {} in {} runs", findings.len(), summary["trials"]);
    let is_right = BTreeSet::from_iter(findings.iter().map(place)) == expected
        && summary["unchecked"][0].is_null()
        && summary["trials"].as_u64() <= Some(8 + findings.len() as u64)
        && ran.code == code;
    if is_right { Ok(()) } else { Err(format!("{name}: expected {expected:?}, got {summary:#}")) }
}

fn check_folder(folder: &str) {
    let files = fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().path());
    let is_wanted = |file: &Path| {
        file.is_file() && (wants_all() || IN_CI.iter().any(|it| file.file_stem().unwrap() == *it))
    };
    let outcomes = Vec::from_iter(files.filter(|it| is_wanted(it)).map(|file| check(&file)));
    assert!(!outcomes.is_empty());
    let wrong = Vec::from_iter(outcomes.into_iter().filter_map(Result::err));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs Spark"]
fn python_hazards_are_found_at_their_lines_and_their_twins_pass() {
    check_folder("python");
}

#[test]
#[ignore = "needs Spark"]
fn jvm_hazards_are_found_at_their_lines_and_their_twins_pass() {
    check_folder("java");
    if wants_all() {
        check_folder("scala");
    }
}

#[test]
#[ignore = "needs Spark"]
fn pysparks_own_examples_get_no_finding() {
    let home = spark().home().to_owned();
    let mut wrong = Vec::new();
    for example in EXAMPLES.iter().filter(|it| wants_all() || it.starts_with("als")) {
        let sandbox = Sandbox::new();
        sandbox.write("numbers", "3 1 4 1 5\n9 2 6\n");
        std::os::unix::fs::symlink(home.join("data"), sandbox.path("data")).unwrap();
        let line = format!("python3 {}/examples/src/main/python/{example}", home.display());
        let ran = castally(&sandbox, &["chaos"], &Vec::from_iter(line.split(' ')));
        eprintln!("{example}: exit {}", ran.code);
        if ran.code != 0 || ran.json()["findings"][0].is_object() {
            wrong.push(format!("{example}: {}{}", ran.stdout, ran.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
