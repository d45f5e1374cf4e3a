//! Writing scenarios: `new`, `list`, `check`, `schema` and `completions`.

use std::fs;

use crate::support::{Sandbox, repository};

/// The bodies of the manual page's code blocks in `language`.
fn examples(language: &str) -> Vec<String> {
    let page = fs::read_to_string(repository("docs/scenarios.md")).unwrap();
    let blocks = page.split("```").filter_map(|block| block.strip_prefix(&format!("{language}\n")));
    let blocks: Vec<String> = blocks.map(String::from).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn the_commands_of_the_manual_work_in_an_empty_folder() {
    let sandbox = Sandbox::new();
    for line in examples("sh").concat().lines() {
        let words: Vec<_> = line.split('#').next().unwrap().split_whitespace().skip(1).collect();
        assert_ne!(sandbox.castally(&words).exits(0).stdout, "", "{line}");
    }
}

#[test]
fn the_scenarios_of_the_manual_are_valid() {
    for example in examples("toml") {
        let ran = Sandbox::new().write("a.toml", &example).castally(&["check", "a.toml"]).exits(0);
        assert!(!ran.stderr.contains("changes nothing"), "{}", ran.stderr);
    }
}

#[test]
fn the_reference_is_current() {
    let written = Sandbox::new().castally(&["schema", "--markdown"]).exits(0).stdout;
    let committed = fs::read_to_string(repository("docs/reference.md")).unwrap();
    assert!(written == committed, "run: cargo run -- schema --markdown > docs/reference.md");
}

#[test]
fn the_schema_describes_every_key_that_results_record() {
    let sandbox = Sandbox::new();
    let schema = sandbox.castally(&["schema"]).exits(0).json();
    let results = sandbox
        .run(
            "[broadcast]\nsize = '1k'\n[stream]\nwindows = 1\n[input]\nrecords = 9",
            &["--backend", "sim"],
        )
        .exits(0)
        .json();
    for (table, keys) in results["scenarios"][0]["resolved"].as_object().unwrap() {
        let described = &schema["properties"][table];
        assert!(described["description"].is_string(), "{table}");
        for key in keys.as_object().into_iter().flat_map(|keys| keys.keys()) {
            assert!(described["properties"][key]["description"].is_string(), "{table}.{key}");
        }
    }
    let kinds = &schema["properties"]["accumulator"]["items"]["properties"]["kind"]["enum"];
    assert!(kinds.as_array().unwrap().contains(&"count-by-key".into()));
}

#[test]
fn every_template_is_listed_and_checks_without_a_warning() {
    let sandbox = Sandbox::new();
    let listed = sandbox.castally(&["list"]).exits(0).stdout;
    for template in ["lookup", "broadcast", "accumulators", "faults", "stream", "quickstart"] {
        assert!(listed.contains(template), "{listed}");
        let name = format!("my {template}");
        sandbox.castally(&["new", &name, "--from", template]).exits(0);
        let checked = sandbox.castally(&["check", &format!("{name}.toml")]).exits(0);
        assert!(checked.stdout.starts_with(&format!("{name}: ")), "{}", checked.stdout);
        assert_eq!(checked.stderr, "");
    }
}

#[test]
fn new_overwrites_nothing_and_suggests_a_template() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", "seed = 3").castally(&["new", "mine"]).exits(2);
    assert_eq!(sandbox.read("mine.toml"), "seed = 3");
    let refused = sandbox.castally(&["new", "other", "--from", "quikstart"]).exits(2);
    assert!(refused.stderr.contains("`quickstart`"), "{}", refused.stderr);
}

#[test]
fn check_lists_the_points() {
    let stdout = Sandbox::new()
        .castally(&["check", "quickstart", "--only", "job.add_rate=50000"])
        .exits(0)
        .stdout;
    assert!(stdout.starts_with("quickstart: 24 points"), "{stdout}");
    assert_eq!(stdout.matches("50k/s").count(), 24);
}

#[test]
fn check_shows_every_mistake_with_its_place() {
    let text = "[broadcast]\nserialiser = 'json'\nsize = '4 megs'\nfile = 'goe.csv'\n";
    let ran = Sandbox::new()
        .write("geo.csv", "")
        .write("a.toml", text)
        .castally(&["check", "a.toml"])
        .exits(2);
    for expected in ["a.toml:2:1", "`serializer`", "a.toml:3:8", "MiB", "a.toml:4:8", "`geo.csv`"] {
        assert!(ran.stderr.contains(expected), "no {expected} in {}", ran.stderr);
    }
    assert_eq!(ran.stdout, "");
}

#[test]
fn check_reads_data_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", "input.file = 'rows.csv'\n[[accumulator]]\nkind = 'sum'\nof = 'n'");
    sandbox.write("rows.csv", "ip,n\na,1\nb,2\n").castally(&["check", "a.toml"]).exits(0);
    let ran = sandbox.write("rows.csv", "ip,n\na,1\nb\n").castally(&["check", "a.toml"]).exits(2);
    assert!(ran.stderr.contains("rows.csv"), "{}", ran.stderr);
}

#[test]
fn what_the_machine_cannot_hold_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.toml", "cluster.executors = 1000\nbroadcast.size = '1k'");
    sandbox.write("huge.toml", "cluster.executors = 200\nbroadcast.size = '60g'");
    assert!(sandbox.castally(&["check", "wide.toml"]).exits(0).stderr.contains("--backend sim"));
    sandbox.castally(&["check", "wide.toml", "--backend", "local"]).exits(2);
    let refused = sandbox.castally(&["check", "huge.toml", "--backend", "local"]).exits(2);
    assert!(refused.stderr.contains("memory"), "{}", refused.stderr);
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().castally(&["completions", shell]).exits(0).stdout;
        assert!(script.contains("chaos") && script.contains("quick"), "{shell}");
    }
}

#[test]
fn a_new_scenario_for_an_application_runs_its_command_where_it_was_typed() {
    let sandbox = Sandbox::new();
    sandbox.write("checks/.keep", "");
    sandbox.castally(&["new", "checks/etl", "--", "python", "my \"job\".py", "{out}"]).exits(0);
    assert!(sandbox.read("checks/etl.toml").contains("folder = \"..\""));
    let checked = sandbox.castally(&["check", "checks/etl.toml"]).exits(0).stdout;
    assert_eq!(checked, "etl: 1 point; runs `python my \"job\".py {out}`\n");
    let refused = sandbox.castally(&["run", "--backend", "sim", "--", "python", "job.py"]).exits(2);
    assert!(refused.stderr.contains("job is a Spark application"), "{}", refused.stderr);
}

#[test]
fn each_scenario_runs_on_its_own_backend_unless_one_is_asked_for() {
    let sandbox = Sandbox::new();
    let counter = "[input]\nrecords = 10\n[[accumulator]]";
    sandbox.write("a.toml", format!("backend = 'sim'\n{counter}")).write("b.toml", counter);
    let reruns = |more: &[&str]| {
        let args = [&["run", "a.toml", "b.toml", "--json", "--out", "out"], more].concat();
        let results = sandbox.castally(&args).exits(0).json();
        let points = results["points"].as_array().unwrap().iter();
        points.map(|it| format!("{} {}", it["backend"], it["rerun"]).replace('"', "")).collect()
    };
    let [own, asked]: [Vec<String>; 2] = [reruns(&[]), reruns(&["--backend", "local"])];
    assert_eq!(own, ["sim castally run a.toml", "local castally run b.toml"]);
    assert_eq!(asked, ["local castally run a.toml --backend local", "local castally run b.toml"]);
}
