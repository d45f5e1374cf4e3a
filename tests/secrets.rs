//! A secret is in no file that a command writes, and on no terminal.

use std::{fs, path::Path};

use crate::support::{Ran, Sandbox};

const MARKER: &str = "Mk7Qz2x";

/// Spark's counting makes `chaos` save replays.
const MISCOUNTS: &str = r#"
name = "job"
input.records = 50
broadcast.entries = 50
job = { counting = "spark", steps = ["lookup", "add", "cache"], actions = ["count", "count"] }
accumulator = [{ name = "tokens" }]
"#;

const IN_THE_FILE: &str = r#"
[spark]
master = "spark://ann:1#@127.0.0.1:1"
[spark.conf]
"spark.hadoop.fs.s3a.secret.key" = "2#"
"spark.executor.extraJavaOptions" = "-Duser=3# -Dapi.Token=4#"
"#;

const ON_THE_COMMAND_LINE: [&str; 4] = [
    "--set",
    "spark.conf.spark.hadoop.fs.s3a.access.key=5 Mk7Qz2x",
    "--set",
    "spark.conf.\"spark.sql.catalog.db.url\"=jdbc:mysql://ann:6Mk7Qz2x@127.0.0.1/db",
];

/// Holds what the user wrote, which is not searched.
const INPUTS: &str = "inputs";

#[track_caller]
fn assert_nowhere(sandbox: &Sandbox, ran: &Ran) {
    for text in [&ran.stdout, &ran.stderr] {
        assert!(!text.contains(MARKER), "{text}");
    }
    let mut paths = vec![sandbox.path("")];
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(_) if path.ends_with(INPUTS) => {}
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => assert!(!holds_marker(&path), "{}", path.display()),
        }
    }
}

fn holds_marker(file: &Path) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains(MARKER)
}

/// Runs the words of `command` with the secret settings, and searches for the marker.
#[track_caller]
fn run(sandbox: &Sandbox, command: &str, settings: &[&str]) -> Ran {
    let ran = sandbox.castally(&[&Vec::from_iter(command.split(' ')), settings].concat());
    assert_nowhere(sandbox, &ran);
    ran
}

fn planted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("inputs/job.toml", format!("{MISCOUNTS}{}", IN_THE_FILE.replace('#', MARKER)));
    assert!(holds_marker(&sandbox.path("inputs/job.toml")));
    sandbox
}

#[test]
fn results_and_all_that_is_made_from_them_hold_no_secret() {
    let sandbox = planted();
    let with_secrets = |command| run(&sandbox, command, &ON_THE_COMMAND_LINE);
    with_secrets("check inputs/job.toml").exits(0);
    with_secrets("run inputs/job.toml --quick --backend sim,local --out one").exits(0);
    with_secrets("run inputs/job.toml --quick --backend sim,local --out one --resume").exits(0);
    let failing = "run inputs/job.toml --quick --backend sim --out two --set job.steps=add";
    let rerun = with_secrets(failing).exits(1).stdout;
    assert!(rerun.contains("s3a.access.key=(redacted)"), "{rerun}");
    with_secrets(
        "compare --scenario inputs/job.toml --quick --backend sim --new seed=2 --budget 1s --record paired.json",
    );
    assert!(sandbox.path("paired.json").exists());

    for format in ["html", "markdown", "csv", "junit", "prometheus", "bencher"] {
        run(&sandbox, &format!("report one --format {format} --out report.{format}"), &[]).exits(0);
    }
    run(&sandbox, "history add one two --commit abc", &[]).exits(0);
    run(&sandbox, "compare one two", &[]);
}

#[test]
fn a_replay_holds_no_secret_and_names_the_settings_that_spark_needs() {
    let sandbox = planted();
    let search = "chaos inputs/job.toml --trials 30 --faults cache-eviction --out found --json";
    let found = run(&sandbox, search, &ON_THE_COMMAND_LINE).exits(1).json();
    let replay = found["findings"][0]["saved"].as_str().unwrap();
    run(&sandbox, &format!("run {replay} --backend sim"), &[]).exits(1);
    let refusal = run(&sandbox, &format!("run {replay} --backend spark"), &[]).exits(3).stderr;
    for key in ["spark.master=", "spark.conf.spark.hadoop.fs.s3a.secret.key="] {
        assert!(refusal.contains(key), "{refusal}");
    }
}

#[test]
fn an_applications_command_is_shown_without_its_secrets() {
    let sandbox = Sandbox::new();
    let app = "[app]\ncommand = ['job', '--password', '{word}', '--token=1#', 'db://a:2#@b']\nvars.word = '3#'";
    sandbox.write("inputs/app.toml", app.replace('#', MARKER));
    let shown = run(&sandbox, "check inputs/app.toml", &[]).exits(0).stdout;
    assert!(shown.contains("--password (redacted) --token=(redacted)"), "{shown}");
    let options = castally_scenario::Options::default();
    let scenario =
        castally_scenario::load(&sandbox.path("inputs/app.toml"), &options).unwrap().base;
    assert!(!(scenario.to_toml() + &scenario.resolved().to_string()).contains(MARKER));
}

#[test]
fn an_error_near_a_secret_does_not_show_it() {
    let sandbox = Sandbox::new();
    for wrong in [
        "[spark.conf]\n'spark.a.secret' = '#'\n[nonsense]",
        "[spark.conf]\n'spark.a.secret' = '''\n#'''\n[nonsense]",
        "[spark.conf]\n'spark.a.secret' = #",
        "[spark.conf]\n'spark.a.secret' = ['#']",
        "[spark.conf]\n'spark.a.secret' = '#\nb = 1",
        "[spark]\nconf = 'spark.a.secret=#'",
        "[spark]\nmaster = 'spark://ann:#@host'\nserialiser = 'kryo'",
        "[sweep]\n'spark.conf.spark.a.secret' = ['#', 'other']",
        "[app]\ncommand = ['job', '--password', '#']\nnetwork = 3",
    ] {
        sandbox.write("inputs/wrong.toml", wrong.replace('#', MARKER));
        run(&sandbox, "check inputs/wrong.toml", &[]).exits(2);
    }
    for wrong in [
        "--set sparkk.conf.a.secret=#",
        "--only spark.conf.a.secret=#",
        "--seed spark.conf.a.secret=#",
        "--conf spark.a.secret=#",
        "spark.a.secret=#",
    ] {
        run(&sandbox, &format!("check quickstart {}", wrong.replace('#', MARKER)), &[]).exits(2);
    }
}
