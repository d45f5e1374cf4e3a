//! `castally plan`, from real runs to a report, and again from the saved calibration.

use std::fs;

use serde_json::Value;

use crate::support::{Ran, Sandbox, repository};

const LOOKUP: &str = "
name = 'a <b> plan'
[input]
records = 4000
[broadcast]
[[accumulator]]
name = 'hits'
kind = 'count'
when = 'hit'
[plan]
executors = [2, 40]
size = '64MiB'
deadline = '1h'
";

fn plan(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.castally(&[&["plan", "scenario.toml", "--quick", "--out", "out"], args].concat())
}

fn with(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scenario.toml", scenario);
    sandbox
}

fn example_calibration() -> String {
    fs::read_to_string(repository("reports/plan/calibration.json")).unwrap()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap()
}

fn unwrapped(message: &str) -> String {
    message.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
}

#[test]
fn a_saved_calibration_gives_the_same_plan_and_others() {
    let sandbox = with(LOOKUP);
    let first = plan(&sandbox, &["--json"]).exits(0).json();
    assert_eq!(first["calibration"]["broadcast"]["codecs"].as_array().unwrap().len(), 12);
    assert_eq!(first["accuracy"]["checks"].as_array().unwrap().len(), 2);
    assert!(!first["calibration"]["job"]["merging"]["probes"].as_array().unwrap().is_empty());
    for cluster in first["broadcast"]["clusters"].as_array().unwrap() {
        assert!(cluster["ready"].as_f64() > cluster["bound"].as_f64());
    }
    let page = sandbox.read("out/report.html");
    assert_eq!(page.matches("<svg").count(), 3);
    assert!(page.contains("What the model leaves out") && !page.contains("a <b>"));
    assert!(sandbox.read("out/report.md").contains("(map.svg)"));

    assert_eq!(plan(&sandbox, &["--json", "--calibration", "out"]).exits(0).json(), first);
    let hurried = plan(&sandbox, &["--calibration", "out", "--set", "plan.deadline=1ms"]).exits(1);
    assert!(
        first_line(&hurried.stdout).contains("on 2 and 40 executors is stopped by the deadline")
    );
}

#[test]
fn a_small_file_of_the_users_is_scaled_up() {
    let rows = (0..300).map(|row| format!("10.0.{}.{},{:x}\n", row / 100, row % 100, row * 7919));
    let sandbox = with("[broadcast]\nfile = 'geo.csv'\nkey = 'ip'\n[input]\nrecords = 100");
    sandbox.write("geo.csv", format!("ip,place\n{}", rows.collect::<String>()));
    let settings = ["--json", "--as-written", "--set", "plan.executors=3"];
    let own = plan(&sandbox, &settings).exits(0).json();
    assert_eq!(own["calibration"]["broadcast"]["sample"]["file"], "geo.csv");
    assert!((3000..5000).contains(&own["broadcast"]["bytes"].as_u64().unwrap()));

    let larger = ["--calibration", "out", "--set", "plan.size=1MiB"];
    let larger = plan(&sandbox, &[&settings[..], &larger].concat()).exits(0).json();
    assert!((60e3..80e3).contains(&larger["broadcast"]["rows"].as_f64().unwrap()));
    sandbox.write("geo.csv", "ip,place\n");
    assert!(unwrapped(&plan(&sandbox, &[]).exits(2).stderr).contains("no rows"));
}

#[test]
fn the_scenario_of_an_audit_plans() {
    let (sandbox, log) = (Sandbox::new(), repository("harness/audit/tests/logs/spark-4.3.zst"));
    sandbox.castally(&["audit", log.to_str().unwrap(), "--scenario", "scenario.toml"]).exits(1);
    let json =
        plan(&sandbox, &["--json", "--set", "plan.deadline=1h", "--set", "plan.runtime=engine"])
            .exits(0)
            .json();
    assert!(json["broadcast"]["bytes"].as_u64().unwrap() > 9 << 20);
    assert!(json["faults"][0]["p99"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_check_runs_every_point_of_another_scenario() {
    let sandbox = with(LOOKUP);
    sandbox.write("saved.json", example_calibration());
    let checks = "[broadcast]\nsize = '40KiB'\n[sweep]\n'cluster.executors' = [1, 2, 3]";
    sandbox.write("checks.toml", checks);
    let json = plan(&sandbox, &["--json", "--calibration", "saved.json", "--check", "checks.toml"]);
    let json = json.exits(0).json();
    let checks = json["accuracy"]["checks"].as_array().unwrap();
    let executors = checks.iter().map(|check| check["case"]["site"]["executors"].clone());
    assert_eq!(executors.collect::<Vec<_>>(), [1, 2, 3]);
    assert!(checks.iter().all(|check| check["ready"]["measured"].as_f64() > Some(0.0)));
}

#[test]
fn a_scenario_without_a_table_gets_the_other_answers() {
    let sandbox = with("[[accumulator]]\nname = 'rows'\nkind = 'count'\n[plan]\nexecutors = 5");
    sandbox.write("saved.json", example_calibration());
    let shown = plan(&sandbox, &["--calibration", "saved.json"]).exits(0).stdout;
    assert!(
        first_line(&shown).contains("On 2 executors") && !shown.contains("Time until ready"),
        "{shown}"
    );
}

#[test]
fn a_damaged_newer_or_unfitting_calibration_is_refused_by_name() {
    let (sandbox, good) = (with(LOOKUP), example_calibration());
    let changed = |pointer: &str, value: Value| {
        let mut json: Value = serde_json::from_str(&good).unwrap();
        *json.pointer_mut(pointer).unwrap() = value;
        json.to_string()
    };
    for (text, phrase) in [
        (changed("/format", 3.into()), "saved.json is in format 3, newer than"),
        (good[..good.len() / 2].into(), "saved.json is damaged"),
        (String::new(), "saved.json is damaged"),
        (
            "{\"format\": 1, \"points\": []}".into(),
            "saved.json is damaged, or is not a calibration",
        ),
        (changed("/job/task_time", (-1).into()), "`task_time` cannot be -1"),
        (changed("/broadcast/codecs", Value::Array(Vec::new())), "no codec"),
        (changed("/checks/0/case/site/executors", 0.into()), "check 1 cannot have run"),
        (changed("/broadcast/sample/shape", "bytes".into()), "the shape `map`"),
    ] {
        sandbox.write("saved.json", text);
        let message = unwrapped(&plan(&sandbox, &["--calibration", "saved.json"]).exits(2).stderr);
        assert!(message.contains(phrase), "no `{phrase}` in: {message}");
    }
    sandbox.write("saved.json", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    plan(&sandbox, &["--calibration", "saved.json"]).exits(0);
    plan(&sandbox, &["--calibration", "saved.json", "--backend", "spark"]).exits(2);
    plan(&sandbox, &["--calibration", "saved.json", "--table", "other"]).exits(2);
}

#[test]
fn a_size_may_be_given_in_rows_or_as_a_files_size() {
    let sandbox = with("[broadcast]\nfile = 'geo.csv'\nkey = 'ip'\n[plan]\nexecutors = 2");
    sandbox.write("saved.json", example_calibration());
    // 25 bytes on disk hold 12 of keys and values.
    sandbox.write("geo.csv", "ip,place\nabc,def\nghi,jkl\n");
    let ask = |settings: &[&str]| {
        let settings = settings.iter().flat_map(|&setting| ["--set", setting]);
        plan(&sandbox, &Vec::from_iter(settings.chain(["--json", "--calibration", "saved.json"])))
    };
    assert_eq!(ask(&["plan.rows=12345"]).exits(0).json()["broadcast"]["rows"], 12345.0);
    assert_eq!(ask(&["plan.file_size=25000"]).exits(0).json()["broadcast"]["bytes"], 12000);
    for (settings, phrase) in [
        (["plan.rows=5", "plan.size=1MiB"], "sets both plan.size and plan.rows"),
        (["plan.rows=5", "plan.runtime=pyspark"], "made for engine, and plan.runtime is pyspark"),
        (["plan.runtime=jvm", "spark.conf.\"spark.task.cpus\"=0"], "cannot be \"0\""),
    ] {
        let message = unwrapped(&ask(&settings).exits(2).stderr);
        assert!(message.contains(phrase), "no `{phrase}` in: {message}");
    }
}

#[test]
#[ignore = "needs Spark"]
fn a_large_dict_in_pyspark_is_stopped_by_the_memory_outside_the_heap() {
    let sandbox = with("[broadcast]\n[plan]\nruntime = 'pyspark'\nsize = '1.5GB'\nexecutors = 8");
    let json = plan(&sandbox, &["--json"]).exits(1).json();
    let cluster = &json["broadcast"]["clusters"][0];
    assert_eq!(cluster["broken"][0]["limit"], "executor-overhead");
    assert!((20e9..36e9).contains(&cluster["needs"]["executor_off_heap"].as_f64().unwrap()));
    assert_eq!(json["broadcast"]["own_settings"]["serializer"], "pickle");
}

#[test]
#[ignore = "needs Spark"]
fn a_plan_for_a_sql_join_ends_with_sparks_settings() {
    let sandbox = with("[broadcast]\n[input]\nrecords = 1000\n[spark]\napi = 'sql'");
    let settings = ["--set", "plan.size=2GiB", "--set", "plan.executors=8"];
    let shown = plan(&sandbox, &[&["--backend", "spark"], &settings[..]].concat()).exits(1).stdout;
    let (_, defaults) = shown.split_once("spark-defaults.conf").unwrap();
    assert!(defaults.contains("spark.broadcast.blockSize") && defaults.contains("Changed from"));
    let saved: Value = serde_json::from_str(&sandbox.read("out/calibration.json")).unwrap();
    let costs = &saved["broadcast"]["codecs"][0];
    assert!(costs["collected_per_byte"].as_f64() > Some(0.2), "{costs}");
    assert!(saved["broadcast"]["sample"]["layout"]["key"].as_f64() > Some(8.0), "{saved}");
}
