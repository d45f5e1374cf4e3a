//! `nightly` and `new --ci`, in repositories of their own.

use std::process::Command;

use crate::support::{Ran, Sandbox, repository};

const LOOKUP: &str = r#"
backend = "sim"
[input]
records = 200
partitions = 2
[broadcast]
size = "4KiB"
[[accumulator]]
name = "hits"
kind = "count"
[sweep]
"cluster.executors" = [1, 2]
"#;

/// Line 6 makes the broadcast, and line 17 is the last.
const JOB: &str = r#"from pyspark import SparkContext

sc = SparkContext("local[2]", "prices")
# The price of each item.
table = {item: item * 7 % 1000 for item in range(20000)}
prices = sc.broadcast(table)
seen = sc.accumulator(0)


def price(item):
    seen.add(1)
    return prices.value[item]


priced = sc.parallelize(range(100), 2).map(price)
total = priced.sum()
print(total, seen.value)
"#;

fn git(sandbox: &Sandbox, args: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]).args(args.split(' '));
    let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(sandbox.path("")).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn commit(sandbox: &Sandbox, file: &str, text: &str) {
    sandbox.write(file, text);
    git(sandbox, &format!("add {file}"));
    git(sandbox, "commit -qm change");
}

fn repository_with(file: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -q");
    commit(&sandbox, file, text);
    sandbox
}

fn castally(sandbox: &Sandbox, args: &str) -> Ran {
    sandbox.castally(&args.split_whitespace().collect::<Vec<_>>())
}

fn quick_night(sandbox: &Sandbox, args: &str) -> Ran {
    castally(sandbox, &format!("nightly lookup.toml --skip chaos,laws,instructions {args}"))
}

#[track_caller]
fn assert_summary_has(sandbox: &Sandbox, wanted: &str) {
    let summary = sandbox.read(".castally/nightly/summary.md").replace(['\\', '*'], "");
    assert!(summary.contains(wanted), "{wanted} in {summary}");
}

#[test]
fn a_night_runs_every_step_writes_its_files_and_leaves_the_repository_alone() {
    let sandbox = repository_with("lookup.toml", LOOKUP);
    commit(&sandbox, "lookup.toml", &format!("# A comment.\n{LOOKUP}"));
    castally(&sandbox, "nightly lookup.toml --skip instructions,laws --budget 5s").exits(0);
    for wanted in ["Fault search of lookup | passed", "2 unchanged", "left out with --skip"] {
        assert_summary_has(&sandbox, wanted);
    }
    for (file, wanted) in
        [("report.html", "lookup"), ("trends.html", "<html"), ("junit.xml", "History")]
    {
        assert!(sandbox.read(&format!(".castally/nightly/{file}")).contains(wanted), "{file}");
    }
    assert_eq!(git(&sandbox, "status --porcelain"), "");
    assert_eq!(git(&sandbox, "worktree list").lines().count(), 1);
}

#[test]
fn a_regression_in_any_commit_since_the_last_night_is_red_until_it_is_accepted() {
    let sandbox = repository_with("lookup.toml", LOOKUP);
    quick_night(&sandbox, "").exits(0);
    assert_summary_has(&sandbox, "this is the first commit");
    commit(&sandbox, "lookup.toml", &LOOKUP.replace("4KiB", "8KiB"));
    commit(&sandbox, "README", "one");
    quick_night(&sandbox, "").exits(1);
    assert_summary_has(&sandbox, "Comparison with the base | failed");
    assert_summary_has(&sandbox, "broadcast.encoded_bytes went from");
    assert!(sandbox.read(".castally/nightly/junit.xml").contains("<failure"));

    commit(&sandbox, "README", "two");
    quick_night(&sandbox, "").exits(1);
    assert_summary_has(&sandbox, "Comparison with the base | passed");
    quick_night(&sandbox, "--accept intended").exits(0);
    quick_night(&sandbox, "").exits(0);
}

#[test]
fn an_uncommitted_change_is_compared_with_head_and_a_missing_point_needs_accepting() {
    let sandbox = repository_with("lookup.toml", LOOKUP);
    sandbox.write("lookup.toml", LOOKUP.replace("[1, 2]", "[1, 3]"));
    quick_night(&sandbox, "").exits(1);
    assert_summary_has(&sandbox, "cluster.executors=2 is missing");
    quick_night(&sandbox, "--accept retired").exits(0);
    assert!(sandbox.read("castally-accepted.toml").contains("reason = \"retired\""));
    quick_night(&sandbox, "").exits(0);
}

#[test]
fn a_night_that_cannot_compare_is_not_green() {
    let sandbox = repository_with("lookup.toml", LOOKUP);
    let failing = "--base HEAD --base-binary castally --build-base false";
    quick_night(&sandbox, failing).exits(3);
    assert_summary_has(&sandbox, "Build of the base's castally | not checked");
    assert!(quick_night(&sandbox, "--base nowhere").exits(2).stderr.contains("`nowhere`"));

    commit(&sandbox, "README", "one");
    let shallow = Sandbox::new();
    git(&shallow, &format!("clone -q --depth 1 file://{} .", sandbox.path("").display()));
    assert!(quick_night(&shallow, "").exits(3).stderr.contains("earlier commit"));
    assert!(
        quick_night(Sandbox::new().write("lookup.toml", LOOKUP), "")
            .exits(2)
            .stderr
            .contains("git")
    );
}

#[test]
fn an_application_that_would_run_the_same_files_on_both_sides_is_refused() {
    let sandbox = repository_with("job.py", JOB);
    let command = format!("[app]\ncommand = ['python', '{}']", sandbox.path("job.py").display());
    let ran = castally(sandbox.write("job.toml", command), "nightly job.toml").exits(2);
    assert!(ran.stderr.contains("relative"), "{}", ran.stderr);
}

#[test]
fn a_build_runs_apart_from_the_users_tree_and_its_failure_ends_the_night() {
    let build =
        "[app]\ncommand = ['true']\nbuild = ['sh', '-c', 'touch built; cat data/why >&2; exit 1']";
    let sandbox = repository_with("job.toml", build);
    commit(&sandbox, ".gitignore", "data");
    castally(sandbox.write("data/why", "no compiler"), "nightly job.toml --link data").exits(3);
    assert_summary_has(&sandbox, "no compiler");
    assert!(!sandbox.path("built").exists() && sandbox.path("data/why").exists());
}

#[test]
fn a_workflow_names_the_repositorys_scenarios_and_overwrites_nothing() {
    let sandbox = repository_with("checks/lookup.toml", LOOKUP);
    sandbox.write("pyproject.toml", "[project]\nname = 'etl'");
    castally(&sandbox, "new --ci github --install dist/castally.whl").exits(0);
    let workflow = sandbox.read(".github/workflows/castally-nightly.yml");
    assert!(workflow.contains(" castally nightly checks/lookup.toml --machine"), "{workflow}");
    assert!(workflow.contains("pip install pyspark dist/castally.whl"), "{workflow}");
    castally(&sandbox, "new --ci github").exits(2);

    castally(sandbox.write(".gitlab-ci.yml", "mine"), "new --ci gitlab").exits(0);
    assert_eq!(sandbox.read(".gitlab-ci.yml"), "mine");
    let job = sandbox.read("ci/castally-nightly.yml");
    let line = job.lines().find(|line| line.contains("ci/castally nightly")).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{line} --skip chaos,laws,instructions")]);
    let ran = shell.current_dir(sandbox.path("")).output().unwrap();
    assert!(ran.status.success() && sandbox.path(".castally/history.db").exists(), "{ran:?}");
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let sandbox = repository_with("lookup.toml", LOOKUP);
    sandbox.write("with a space.toml", LOOKUP);
    castally(&sandbox, "new --ci github").exits(0);
    let written = sandbox.path(".github/workflows/castally-nightly.yml");
    let mut actionlint = Command::new("actionlint");
    let linted = actionlint.arg(written).arg(repository(".github/workflows/nightly.yml")).output();
    let linted = linted.unwrap();
    assert!(linted.status.success(), "{}", String::from_utf8_lossy(&linted.stdout));
}

#[test]
#[ignore = "needs Spark"]
fn a_pyspark_job_is_red_at_the_line_of_each_harmful_commit_and_green_for_a_comment() {
    let sandbox = repository_with("job.py", JOB);
    castally(&sandbox, "new job -- python job.py").exits(0);
    castally(&sandbox, "new --ci github").exits(0);
    git(&sandbox, "tag green");
    let night = |job: &str| {
        commit(&sandbox, "job.py", job);
        castally(&sandbox, "nightly job.toml --base green --skip chaos,times")
    };

    night(&JOB.replace("# The price", "# In cents.\n# The price")).exits(0);
    assert_summary_has(&sandbox, "1 unchanged");
    night(&JOB.replace("20000", "40000")).exits(1);
    assert_summary_has(&sandbox, "job.py:6: broadcast prices grew from");
    night(&JOB.replace("print(", "priced.count()\nprint(")).exits(1);
    assert_summary_has(&sandbox, "new overcount");
    assert_summary_has(&sandbox, "job.py:17");
    assert_eq!(git(&sandbox, "status --porcelain --untracked-files=no"), "");
}
