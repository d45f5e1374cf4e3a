//! `[app]`, `-- COMMAND` and `backend`.

use std::path::{Path, PathBuf};

use castally_scenario::*;

use crate::{labels, options, problems_with, scenario, strings, sweep, sweep_with};

const APP: &str = "[app]\ncommand = ['python', 'job.py']\n";

fn from_command(command: &[&str]) -> Sweep {
    load_all(&[], &Options { command: strings(command), ..options() }).unwrap().remove(0)
}

#[test]
fn an_application_runs_once_on_spark_with_no_data_and_no_settings() {
    let sweep = sweep(&format!("{APP}[faults]\ncache_eviction = 0.1"));
    let scenario = &sweep.points[0].scenario;
    let Measure { rounds, warmup, samples, timeout } = scenario.measure;
    assert_eq!((rounds, warmup, samples, timeout), (1, 0, 1, Span::seconds(3600)));
    assert_eq!((scenario.backend, scenario.input.records), (Some(BackendName::Spark), 0));
    assert!(scenario.spark.conf.is_empty() && sweep.warnings.is_empty());
    assert!(!scenario.resolved().to_string().contains("kryo"));
}

#[test]
fn placeholders_are_filled_once_and_other_braces_stay() {
    let text = "[app]\ncommand = ['sh', '{out}/{a}-{b}', '${a} ${HOME} {x} {} {\"k\": 1}']\n\
         outputs = ['{out}', 'logs/{a}']\nvars = { a = 3.10, b = '{a}' }";
    let (app, out) = (scenario(text).app.unwrap(), Path::new("/o"));
    assert_eq!(app.command_for(out), ["sh", "/o/3.10-{a}", "${a} ${HOME} {x} {} {\"k\": 1}"]);
    assert_eq!(app.outputs_for(out), ["/o".into(), app.folder.join("logs/3.10")]);
}

#[test]
fn spark_gets_the_settings_that_the_user_wrote() {
    let sweep = sweep(
        "[app]\ncommand = ['job', '{rows}']\n[broadcast]\ncompression = 'none'\n[sweep]\n\
         app.vars.rows = [1_000]\nbroadcast.block_size = ['1m']\nspark.serializer = ['kryo']",
    );
    let Point { scenario, params, .. } = &sweep.points[0];
    let conf: Vec<_> = scenario.spark.conf.iter().map(|(key, it)| format!("{key}={it}")).collect();
    let kryo = "spark.serializer=org.apache.spark.serializer.KryoSerializer";
    assert_eq!(conf, ["spark.broadcast.blockSize=1024k", "spark.broadcast.compress=false", kryo]);
    assert_eq!(labels(&sweep), ["1000 1MiB kryo"]);
    assert_eq!(params["app.vars.rows"], 1000);
    assert_eq!(&crate::scenario(&scenario.to_toml()), scenario);
}

#[test]
fn what_an_application_cannot_use_is_refused() {
    for (before, after, expected) in [
        ("backend = 'sim'", "", "runs on Spark, and not on `sim`"),
        ("", "vars.rows = 1", "never uses `app.vars.rows`"),
        ("", "vars.out = 1", "the path that castally gives"),
        ("", "build = 'mvn package'", "write build = [\"mvn\", \"package\"]"),
        ("", "folder = 'nowhere'", "there is no folder"),
        ("", "[input]\nrecords = 1", "reads its own input"),
        ("", "[[accumulator]]", "makes its own accumulators"),
        ("", "[sweep]\nbroadcast.size = ['1m']", "`broadcast.size` does not apply"),
        ("", "[broadcast]\nblock_size = 1000", "whole number of KiB"),
        ("", "[spark]\nserializer = 'java'\nconf.spark.serializer = 'x'", "both set"),
        ("", "[sweep]\napp.vars.password = ['a']", "looks like a secret"),
    ] {
        let problems = problems_with(&format!("{before}\n{APP}{after}"), &options());
        assert!(problems.contains(expected), "{problems}");
    }
    assert!(problems_with("[app]", &options()).contains("has no command"));
}

#[test]
fn a_command_needs_no_file_and_is_named_for_its_script() {
    for (command, name) in [
        (&["python", "-u", "jobs/etl.py", "other.py"][..], "etl"),
        (&["spark-submit", "--jars", "lib.jar", "--conf", "a=b.jar", "app.jar"], "app"),
        (&["./nightly.sh", "job.py"], "nightly"),
        (&["python", "-m", "shop.orders"], "shop.orders"),
        (&["/usr/bin/mvn", "test"], "mvn"),
    ] {
        let sweep = from_command(command);
        assert_eq!(sweep.name, name);
        assert_eq!(sweep.arguments(&strings(&["--quick"])), [&["--quick", "--"], command].concat());
    }
}

#[test]
fn a_command_runs_where_it_was_written() {
    let folder = |options: &Options| -> PathBuf {
        load_text("a.toml", APP, "src".as_ref(), options).unwrap().base.app.unwrap().folder
    };
    let here = std::env::current_dir().unwrap();
    assert_eq!(folder(&options()), here.join("src"));
    assert_eq!(folder(&Options { command: strings(&["pytest"]), ..options() }), here);
}

#[test]
fn results_and_reruns_hold_no_secret_of_a_command() {
    let command = ["tokenize.py", "--token", "hunter2", "db.password=hunter2", "a://b:hunter2@c"];
    let options = Options { command: strings(&command), ..options() };
    let sweep = sweep_with("", &options);
    let shown = format!("{} {:?}", sweep.base.resolved(), sweep.arguments(&[]));
    assert!(!shown.contains("hunter2") && shown.contains("tokenize.py"), "{shown}");
    assert_eq!(sweep.base.app.unwrap().command, command);
}
