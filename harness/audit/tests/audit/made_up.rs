//! Logs of what is hard to make Spark do on demand.

use std::fmt::Write;

use super::*;

/// A log with one accumulator, `n`, in which RDD 0 is the source and every other is a `map`.
#[derive(Default)]
struct Log {
    text: String,
    stage: u32,
    is_map: bool,
    value: i64,
}

impl Log {
    /// Begins a stage over a chain of RDDs, of which `cached` is persisted.
    fn stage(&mut self, action: &str, chain: &[u32], cached: Option<u32>, tasks: u32) -> &mut Self {
        (self.stage, self.is_map) = (self.stage + 1, action == "map");
        let rdd = |(index, id): (usize, &u32)| {
            let (parents, stored) = (&chain[index.saturating_sub(1)..index], cached == Some(*id));
            format!(
                r#"{{"RDD ID":{id},"Callsite":"map at Job:{id}","Parent IDs":{parents:?},"Number of Partitions":{tasks},"Storage Level":{{"Use Disk":false,"Use Memory":{stored},"Replication":1}}}}"#
            )
        };
        let (id, rdds) =
            (self.stage, chain.iter().enumerate().map(rdd).collect::<Vec<_>>().join(","));
        let info = format!(
            r#""Stage ID":{id},"Stage Name":"{action} at Job:1","Number of Tasks":{tasks},"RDD Info":[{rdds}]"#
        );
        writeln!(self.text, r#"{{"Event":"SparkListenerStageSubmitted","Stage Info":{{{info}}}}}"#)
            .unwrap();
        self
    }

    fn attempt(
        &mut self,
        partition: usize,
        attempt: u32,
        reason: &str,
        update: i64,
        input: u64,
    ) -> &mut Self {
        self.value += if reason == "Success" { update } else { 0 };
        let (stage, value) = (self.stage, self.value);
        let kind = if self.is_map { "ShuffleMapTask" } else { "ResultTask" };
        let merged = format!(
            r#"{{"ID":1,"Name":"n","Update":"{update}","Value":"{value}","Internal":false}}"#
        );
        let merged = if update == 0 { "" } else { &merged };
        writeln!(
            self.text,
            r#"{{"Event":"SparkListenerTaskEnd","Stage ID":{stage},"Stage Attempt ID":0,"Task Type":"{kind}","Task End Reason":{{"Reason":"{reason}"}},"Task Info":{{"Index":{partition},"Attempt":{attempt},"Partition ID":{partition},"Launch Time":0,"Finish Time":9,"Speculative":false,"Accumulables":[{merged}]}},"Task Metrics":{{"Input Metrics":{{"Bytes Read":{input}}}}}}}"#
        )
        .unwrap();
        self
    }

    /// A whole stage that reads `input` bytes a task and merges these updates.
    fn run(
        &mut self,
        action: &str,
        chain: &[u32],
        cached: Option<u32>,
        input: u64,
        updates: &[i64],
    ) -> &mut Self {
        self.stage(action, chain, cached, updates.len() as u32);
        for (partition, &update) in updates.iter().enumerate() {
            self.attempt(partition, 0, "Success", update, input);
        }
        self
    }

    fn count(&mut self, chain: &[u32], updates: &[i64]) -> &mut Self {
        self.run("count", chain, None, 0, updates)
    }

    fn outline(&self) -> String {
        outline(named(&audit_bytes(&self.text).unwrap(), "n"))
    }
}

#[test]
fn a_map_task_that_succeeds_twice_counts_twice_but_a_resubmitted_one_does_not() {
    let mut log = Log::default();
    log.run("map", &[0, 1], None, 0, &[5, 7]).attempt(0, 0, "Resubmitted", 5, 0);
    assert_eq!(log.outline(), "ok 12 -> 12 []");
    assert_eq!(log.attempt(1, 1, "Success", 7, 0).outline(), "overcounted 19 -> 12 [TwoAttempts]");
}

#[test]
fn a_later_step_that_adds_on_purpose_keeps_its_own_share() {
    let outline = Log::default().count(&[0, 1], &[5, 7]).count(&[0, 1, 2], &[6, 9]).outline();
    assert_eq!(outline, "overcounted 27 -> 15 [SecondAction]");
}

#[test]
fn two_children_that_add_are_right_only_once_their_parent_is_seen_not_to() {
    let mut log = Log::default();
    log.count(&[0, 1, 2], &[5, 7]).count(&[0, 1, 3], &[5, 8]);
    assert_eq!(log.outline(), "cannot tell 25 -> 25 or 13 [SharedParent]");
    log.run("take", &[0, 1], None, 0, &[0, 0]);
    assert_eq!(log.outline(), "cannot tell 25 -> 25 or 13 [SharedParent]");
    assert_eq!(log.count(&[0, 1], &[0, 0]).outline(), "ok 25 -> 25 []");
}

#[test]
fn a_union_counts_twice_only_where_both_sides_reach_one_partition() {
    let union = |parents: &str, updates: &[i64]| {
        let mut log = Log::default();
        log.count(&[0, 1, 2], updates);
        let text = log.text.replace(
            "map at Job:2\",\"Parent IDs\":[1]",
            &format!("union at Job:2\",\"Parent IDs\":{parents}"),
        );
        log.text = text.replacen("Partitions\":4", "Partitions\":2", 2);
        log.outline()
    };
    assert_eq!(union("[1, 1]", &[5, 7, 5, 7]), "overcounted 24 -> 12 [SecondUse]");
    assert_eq!(union("[1, 0]", &[5, 7, 0, 0]), "ok 12 -> 12 []");
}

#[test]
fn a_text_proves_no_overcount_and_hides_no_repeat() {
    let mut log = Log::default();
    log.count(&[0, 1], &[5, 7]).count(&[0, 1], &[5, 7]);
    let racing = log.text.replace("\"Value\":\"", "\"Value\":\"Map(k -> ");
    let constant = log.text.replace("\"Value\":", "\"Value\":\"[J@1\",\"Was\":");
    for text in [racing, constant.replace("\"Update\":", "\"Update\":\"[J@1\",\"Had\":")] {
        assert_eq!(named(&audit_bytes(text).unwrap(), "n").verdict.to_string(), "cannot tell");
    }
}

#[test]
fn a_stage_that_failed_leaves_a_count_that_is_not_vouched_for() {
    let mut log = Log::default();
    log.stage("foreach", &[0], None, 2).attempt(0, 0, "Success", 5, 0).attempt(
        1,
        0,
        "ExceptionFailure",
        0,
        0,
    );
    log.text += r#"{"Event":"SparkListenerStageCompleted","Stage Info":{"Stage ID":1,"Failure Reason":"no"}}"#;
    assert_eq!(log.outline(), "cannot tell 5 -> 5 [NeverCounted]");
}

#[test]
fn three_actions_in_any_order_count_once() {
    let mut log = Log::default();
    log.count(&[0, 1], &[5, 7]).stage("take", &[0, 1], None, 2).attempt(0, 0, "Success", 1, 0);
    let outline = log.count(&[0, 1], &[5, 7]).outline();
    assert_eq!(outline, "overcounted 25 -> 12 [SecondAction, SecondAction]");
    let mut log = Log::default();
    log.stage("take", &[0, 1], None, 2).attempt(0, 0, "Success", 1, 0);
    let outline = log.count(&[0, 1], &[5, 7]).count(&[0, 1], &[5, 7]).outline();
    assert_eq!(outline, "overcounted 25 -> 12 [PartialAction, SecondAction]");
}

#[test]
fn an_add_on_the_driver_hides_nothing_and_a_reset_keeps_earlier_findings() {
    let mut log = Log::default();
    log.count(&[0, 1], &[5, 7]).value += 100;
    assert_eq!(log.count(&[0, 1], &[5, 7]).outline(), "overcounted 124 -> 112 [SecondAction]");
    log.value = 0;
    let audit = audit_bytes(&log.count(&[0, 1], &[5, 7]).text).unwrap();
    assert_eq!(outline(named(&audit, "n")), "overcounted 12 -> 12 [SecondAction]");
    assert!(named(&audit, "n").findings[0].before_reset);
}

#[test]
fn a_file_that_is_read_again_shows_that_its_cache_was_lost() {
    let second = |input| {
        let mut log = Log::default();
        log.run("count", &[0, 1], Some(1), 900, &[5, 7]);
        log.run("count", &[0, 1, 2], Some(1), input, &[5, 7]).outline()
    };
    assert_eq!(second(400), "ok 24 -> 24 []");
    assert_eq!(second(900), "overcounted 24 -> 12 [CacheEvicted]");
}

#[test]
fn a_silent_retry_is_suspected_only_if_it_can_have_read_a_cache_and_others_added() {
    let retried = |cached, input, other| {
        let mut log = Log::default();
        log.stage("count", &[0, 1, 2], cached, 3).attempt(0, 0, "Success", 6, 0);
        log.attempt(1, 0, "Success", other, 0).attempt(2, 0, "ExceptionFailure", 0, 0);
        log.attempt(2, 1, "Success", 0, input).outline()
    };
    assert_eq!(
        retried(Some(1), 50, 4),
        "suspected undercount 10 -> 10 or 15 [CachedByFailedAttempt]"
    );
    assert_eq!(retried(Some(1), 50, 0), "cannot tell 6 -> 6 or 9 [CachedByFailedAttempt]");
    assert_eq!(retried(Some(1), 0, 4), "ok 10 -> 10 []");
    assert_eq!(retried(None, 50, 4), "ok 10 -> 10 []");
}

#[test]
fn a_log_longer_than_the_window_loses_no_finding() {
    let mut log = Log::default();
    log.run("count", &[0, 1], Some(1), 0, &[500, 700]);
    for batch in 1..=2000 {
        let chain: Vec<_> = (0..12).map(|step| 12 * batch + step).collect();
        log.count(&chain, &[1, 2]).count(&chain, &[1, 2]);
        if batch % 100 == 0 {
            log.run("count", &[0, 1], Some(1), 64, &[0, 0]);
        }
    }
    let audit = audit_bytes(&log.run("count", &[0, 1], Some(1), 0, &[500, 0]).text).unwrap();
    assert!(cannot_show(&audit, "very long time"), "nothing was forgotten");
    let found = named(&audit, "n");
    assert_eq!(outline(found), "overcounted 13700 -> 7200 [SecondAction, CacheEvicted]");
    assert_eq!(found.findings[0].times, 2000);
}

#[test]
fn a_repeat_of_a_forgotten_stage_is_not_passed() {
    let mut log = Log::default();
    log.count(&[0, 1], &[5, 7]);
    for batch in 1..=400 {
        log.count(&Vec::from_iter(100 * batch..100 * batch + 100), &[0]);
    }
    assert_eq!(log.count(&[0, 1], &[5, 7]).outline(), "cannot tell 24 -> 24 or 12 [TooLongAgo]");
}
