//! The cases of `logs/Cases.java`, as Spark 3.5 and 4.3 logged them.

use castally_audit::{Amount, Cause, Verdict};

use super::*;

const LOGS: [&str; 2] = ["spark-3.5.zst", "spark-4.3.zst"];

const OVERCOUNTS: [(&str, Cause); 10] = [
    ("two_actions", Cause::SecondAction),
    ("parent_cached", Cause::SecondAction),
    ("coalesced", Cause::SecondAction),
    ("parent_then_child", Cause::SecondAction),
    ("take_then_count", Cause::PartialAction),
    ("sorted", Cause::Sampling),
    ("evicted", Cause::CacheEvicted),
    ("killed", Cause::CacheLostWithExecutor),
    ("shuffle_lost", Cause::ShuffleLost),
    ("shuffle_lost_later", Cause::ShuffleLost),
];

const RIGHT: [&str; 11] = [
    "cached",
    "two_steps",
    "foreach_twice",
    "around_cache",
    "siblings",
    "reset",
    "retried_result",
    "retried_map",
    "speculated_result",
    "speculated_map",
    "reduce_side",
];

fn audits() -> [Audit; 2] {
    LOGS.map(|log| castally_audit::audit(&stored(log), None).unwrap())
}

#[track_caller]
fn recovers_8000_and_spares_the_right(audit: &Audit) {
    for (name, cause) in OVERCOUNTS {
        let found = named(audit, name);
        let causes: Vec<_> = found.findings.iter().map(|finding| finding.cause).collect();
        let expected =
            (Verdict::Overcounted, Some(Amount::Int(8000)), vec![Explanation::Cause(cause)]);
        assert_eq!((found.verdict, found.counted_once, causes), expected, "{name}");
    }
    for name in RIGHT {
        assert!(named(audit, name).findings.is_empty(), "{name}: {}", outline(named(audit, name)));
    }
}

#[test]
fn each_overcount_is_traced_to_8000_and_right_counts_raise_no_alarm() {
    for audit in audits() {
        recovers_8000_and_spares_the_right(&audit);
        assert_eq!(audit.accumulators_seen, 29, "Spark's own metrics are not counted");
        assert_eq!(named(&audit, "evicted").findings[0].partitions, [2, 5]);
        assert_eq!(named(&audit, "reset").resets, 1);
    }
}

/// Before Spark 3.3 a task had only its index in its stage attempt.
#[test]
fn a_log_without_partition_numbers_gives_the_same_values() {
    for log in LOGS {
        let audit = audit_bytes(text_of(log).replace("\"Partition ID\"", "\"Absent\"")).unwrap();
        recovers_8000_and_spares_the_right(&audit);
        assert!(cannot_show(&audit, "Spark 3.3"));
    }
}

#[test]
fn what_is_not_certain_is_not_called_certain() {
    for audit in audits() {
        let outline = |name| outline(named(&audit, name));
        let lost = "suspected undercount 7000 -> 7000 or 8000";
        assert_eq!(outline("cached_then_failed"), format!("{lost} [CachedByFailedAttempt]"));
        assert_eq!(outline("cached_then_speculated"), format!("{lost} [CachedBySlowAttempt]"));
        assert_eq!(outline("max"), "cannot tell 7999 [SecondAction]");
        assert_eq!(outline("two_children"), "cannot tell 16000 -> 16000 or 8000 [SharedParent]");
        assert_eq!(outline("dataset_twice"), "overcounted 16000 -> 8000 [SecondAction]");
    }
}

#[test]
fn work_that_was_done_again_is_listed_with_its_time() {
    for audit in audits() {
        let tasks = |cause| -> u64 {
            audit.recomputed.iter().filter(|it| it.cause == cause).map(|it| it.tasks).sum()
        };
        assert_eq!((tasks(Cause::CacheEvicted), tasks(Cause::Sampling)), (2, 8));
        assert!(tasks(Cause::ShuffleLost) > 0);
        assert!(
            0.0 < audit.recomputed_seconds()
                && audit.recomputed_seconds() < audit.work.task_seconds
        );
    }
}

#[test]
fn floats_lists_and_wrapped_sums_are_judged_too() {
    for audit in audits() {
        let outline = |name| outline(named(&audit, name));
        assert_eq!(outline("floats"), "overcounted 1600.0 -> 800.0 [SecondAction]");
        assert!(outline("list").starts_with("overcounted [") && !outline("list").contains("->"));
        assert_eq!(outline("wrapped"), "wrapped -8 -> 18446744073709551608 [Wrapped]");
    }
}

#[test]
fn broadcasts_are_sized_apart_from_the_code_of_stages() {
    for audit in audits() {
        let all = audit.broadcasts.as_ref().unwrap();
        let listed: Vec<_> =
            all.largest.iter().map(|one| (one.bytes >> 20, one.pieces, one.live)).collect();
        assert_eq!(listed, [(9, 5, true), (2, 2, false)]);
        assert_eq!((all.count, all.live_count), (2, 1));
        assert_eq!(all.stage_code_count, audit.work.stages + audit.work.stage_retries);
        assert_eq!((audit.work.executors, audit.work.executors_lost), (2, 1));
        assert_eq!(audit.settings.block_size, Some(2 << 20));
        assert!(!cannot_show(&audit, "logBlockUpdates"));
    }
    let audit = audit_bytes(text_of(LOGS[0]).replace("BlockUpdated", "Other")).unwrap();
    assert!(audit.broadcasts.is_none() && cannot_show(&audit, "logBlockUpdates"));
}

#[test]
fn a_secret_is_hidden_wherever_it_turns_up() {
    let log = text_of(LOGS[1])
        .replace(
            "\"Spark Properties\":{",
            r#""Spark Properties":{"spark.ssl.keyPassword":"hunter22","#,
        )
        .replace("Cases.java", "hunter22.java")
        .replace("two_actions", "errors of jdbc:mysql://ann:sesame99@db/sales");
    let json = serde_json::to_string(&audit_bytes(log).unwrap()).unwrap();
    assert!(
        json.contains("ann:(redacted)@db")
            && !json.contains("hunter22")
            && !json.contains("sesame99")
    );
}

#[test]
fn a_log_that_lacks_a_task_proves_nothing_right() {
    let text = text_of(LOGS[1]);
    let end = text.lines().find(|line| line.contains("ListenerTaskEnd")).unwrap();
    let audit = audit_bytes(text.replacen(end, "", 1)).unwrap();
    assert_eq!(outline(named(&audit, "cached")), "cannot tell 8000 -> 8000 [EventsMissing]");
    assert!(cannot_show(&audit, "dropped events"));
}

#[test]
fn a_scenario_copies_no_name_of_a_host_or_user() {
    let secret = r#""Spark Properties":{"spark.ssl.keyPassword":"hunter2","#;
    let log = text_of(LOGS[1])
        .replace("127.0.0.2", "rackone.corp")
        .replace("\"Spark Properties\":{", secret);
    assert!(audit_bytes(&log).unwrap().scenario().contains("name = \"two_actions\""));
    for name in ["rows_of_someone", "errors_on_RackOne", "https://example.com/?key=1"] {
        let scenario = audit_bytes(log.replace("two_actions", name)).unwrap().scenario();
        assert!(scenario.contains("name = \"records\""), "{scenario}");
        for private in ["hunter2", "someone", "rackone", "127.0", "Cases", "cases"] {
            assert!(!scenario.contains(private), "{private} in {scenario}");
        }
    }
}
