//! What differs between cluster managers, vendors and versions.

use serde_json::json;

use super::*;

fn lost_and_released(reasons: &[&str]) -> (u64, u64) {
    let added = json!({"Event": "SparkListenerExecutorAdded", "Executor ID": "1", "Executor Info": {"Host": "h", "Total Cores": 1}});
    let removed = |reason| json!({"Event": "SparkListenerExecutorRemoved", "Executor ID": "1", "Removed Reason": reason});
    let work =
        audit_events(&Vec::from_iter([added].into_iter().chain(reasons.iter().map(removed)))).work;
    (work.executors_lost, work.executors_released)
}

#[test]
fn an_executor_that_the_driver_gave_back_is_not_lost_and_an_evicted_one_is() {
    let deleted = "The executor with id 1 was deleted by a user or the framework.";
    for released in [
        "Executor killed by driver.",
        "Container container_7_01_02 exited from explicit termination request.",
        "Executor decommission: spark scale down",
    ] {
        assert_eq!(lost_and_released(&[released]), (0, 1), "{released}");
        assert_eq!(lost_and_released(&[released, deleted]), (0, 1), "{released}");
    }
    for lost in [
        deleted,
        "The executor with id 1 exited with exit code -1.\nThe API gave the following brief reason: Evicted",
        "Container container_7_01_02 on host: idle-3 was preempted.",
        "Executor decommission: Executor 1 is decommissioned.",
        "Executor heartbeat timed out after 130000 ms",
        "Command exited with code 137",
    ] {
        assert_eq!(lost_and_released(&[lost]), (1, 0), "{lost}");
    }
}

#[test]
fn databricks_files_are_one_log_with_the_current_file_last() {
    let text = text_of("spark-3.5.zst");
    let lines = Vec::from_iter(text.lines().skip(1));
    let parts = Vec::from_iter(lines.chunks(lines.len() / 3 + 1).enumerate().map(|(number, lines)| {
        let first = json!({"Event": "DBCEventLoggingListenerMetadata", "Spark Version": "3.5.2", "Rollover Number": number});
        format!("{first}\n{}\n", lines.join("\n"))
    }));
    let cluster = tempfile::tempdir().unwrap();
    let folder = cluster.path().join("eventlog/0101-abc_10_0_0_1/42");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(cluster.path().join("stdout"), "not an event").unwrap();
    let names = ["eventlog-2026-03-01--09-00", "eventlog-2026-03-01--10-00", "eventlog"];
    names
        .iter()
        .zip(&parts)
        .for_each(|(name, part)| std::fs::write(folder.join(name), part).unwrap());

    let audit = castally_audit::audit(cluster.path(), None).unwrap();
    assert_eq!((audit.spark_version.as_deref(), audit.accumulators_seen), (Some("3.5.2"), 29));
    assert_eq!(outline(named(&audit, "cached")), "ok 8000 -> 8000 []");
    std::fs::remove_file(folder.join(names[1])).unwrap();
    let audit = castally_audit::audit(&folder, None).unwrap();
    assert!(cannot_show(&audit, "missing parts 1"));
    assert_eq!(outline(named(&audit, "cached")), "cannot tell 8000 -> 8000 [EventsMissing]");
}

#[test]
fn a_log_of_spark_1_is_refused_by_its_version() {
    let text = text_of("spark-3.5.zst");
    let error = |log: String| audit_bytes(log).unwrap_err().to_string();
    assert!(
        error(text.replacen("Version\":\"3.5", "Version\":\"1.6", 1)).contains("from Spark 1.6")
    );
    let unmarked = text.replace("LogStart", "Other").replace("\"Internal\"", "\"Absent\"");
    assert!(error(unmarked).contains("from Spark 1.x"));
}

#[test]
fn the_command_to_run_again_has_no_master_setting_or_argument() {
    let command = |words: &str| {
        let properties =
            json!({"sun.java.command": format!("org.apache.spark.deploy.SparkSubmit {words}")});
        audit_events(&[
            json!({"Event": "SparkListenerEnvironmentUpdate", "System Properties": properties}),
        ])
        .command
    };
    let shown = command("--master yarn --jars a.jar --class my.Job /opt/job.jar s3://data");
    assert_eq!(shown.as_deref(), Some("spark-submit --class my.Job /opt/job.jar ARGUMENTS"));
    assert_eq!(command("--class $(x) job.jar"), None);
}
