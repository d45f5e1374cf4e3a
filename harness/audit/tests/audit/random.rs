//! Random jobs whose true counts are known (see `../random`), on real Spark.
//!
//! `AUDIT_JOBS=200 AUDIT_SEED=2 cargo test -p castally-audit random -- --ignored --nocapture` runs
//! more of them, and prints how they were judged.

use std::{collections::BTreeMap, env, fs, process::Command};

use castally_audit::{Amount, Verdict};
use castally_spark::{Installation, sources::Sources};

use super::*;

const SOURCES: Sources = Sources {
    name: "random-jobs",
    files: &[
        ("Adder.java", include_str!("../random/Adder.java")),
        ("DatasetJob.java", include_str!("../random/DatasetJob.java")),
        ("Faults.java", include_str!("../random/Faults.java")),
        ("Job.java", include_str!("../random/Job.java")),
        ("RandomJobs.java", include_str!("../random/RandomJobs.java")),
        ("RddJob.java", include_str!("../random/RddJob.java")),
    ],
};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn run_jobs(folder: &Path, seed: u64, jobs: u64) {
    let spark = Installation::find(None).unwrap();
    let datasets = jobs * 3 / 10;
    let output = Command::new(spark.home().join("bin/spark-submit"))
        .args(["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"])
        .args(["--class", "RandomJobs"])
        .arg(spark.compile(SOURCES).unwrap())
        .arg(folder)
        .args([seed, jobs - datasets, datasets].map(|number| number.to_string()))
        .env("SPARK_HOME", spark.home())
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Checks every verdict, and gives the share of RDD jobs that got "ok" or "overcounted".
fn check_verdicts(folder: &Path) -> f64 {
    let audit = castally_audit::audit(&folder.join("events"), None).unwrap();
    let truth = fs::read_to_string(folder.join("truth.tsv")).unwrap();
    let (mut counts, mut false_verdicts) = (BTreeMap::<_, u32>::new(), Vec::new());
    for line in truth.lines() {
        let [name, value, right, _story] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        let (value, right): (i128, i128) = (value.parse().unwrap(), right.parse().unwrap());
        let found = audit.accumulators.iter().find(|it| it.name == name);
        let is_true = found.map_or(value == 0, |found| match (found.verdict, found.counted_once) {
            (Verdict::Ok, _) => value == right,
            // What is taken off must really have been counted again.
            (Verdict::Overcounted, Some(Amount::Int(once))) => {
                let may_have_lost =
                    found.findings.iter().any(|it| it.verdict() != Verdict::Overcounted);
                value != right && once < value && (once >= right || may_have_lost)
            }
            (verdict, _) => verdict != Verdict::Overcounted && verdict != Verdict::Wrapped,
        });
        let shown = format!("{line}\n    {}", found.map_or("not in the log".into(), outline));
        if found.is_none_or(|it| it.verdict == Verdict::CannotTell) {
            println!("{shown}");
        }
        false_verdicts.extend((!is_true).then_some(shown));
        let kind = name.split('_').next().unwrap();
        *counts.entry((kind, found.map(|it| it.verdict), value == right)).or_default() += 1;
    }
    for ((kind, verdict, is_right), count) in &counts {
        let verdict = verdict.map_or("not in the log".into(), |it| it.to_string());
        println!("{kind}, {verdict}, value {}: {count}", if *is_right { "right" } else { "wrong" });
    }
    assert!(false_verdicts.is_empty(), "false verdicts:\n{}", false_verdicts.join("\n"));
    let rdd_jobs = |is_wanted: fn(Option<Verdict>) -> bool| -> u32 {
        let wanted =
            counts.iter().filter(|((kind, verdict, _), _)| *kind == "rdd" && is_wanted(*verdict));
        wanted.map(|(_, count)| count).sum()
    };
    let (ok, over) =
        (rdd_jobs(|it| it == Some(Verdict::Ok)), rdd_jobs(|it| it == Some(Verdict::Overcounted)));
    assert!(ok > 0 && over > 0, "the jobs must include right and wrong ones");
    f64::from(ok + over) / f64::from(rdd_jobs(|_| true))
}

#[test]
#[ignore = "needs Spark"]
fn no_verdict_on_a_random_job_is_false() {
    let (folder, jobs) = (tempfile::tempdir().unwrap(), setting("AUDIT_JOBS", 20));
    run_jobs(folder.path(), setting("AUDIT_SEED", 1), jobs);
    let decided = check_verdicts(folder.path());
    println!("{:.0}% of the RDD jobs were decided", 100.0 * decided);
    // A handful is too few to measure the share.
    assert!(jobs < 200 || decided >= 0.8);
}
