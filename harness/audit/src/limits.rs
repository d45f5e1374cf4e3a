//! Says what a log cannot show, each with what would show it.

use castally_trace::judge::logged::Judgement;

use crate::{Audit, log::Gaps};

pub(crate) fn cannot_show(audit: &Audit, judgement: &Judgement, gaps: &Gaps) -> Vec<String> {
    let missing = Vec::from_iter(gaps.missing_parts.iter().map(u64::to_string)).join(", ");
    let Judgement { tasks_missing, tasks_without_partition, .. } = judgement;
    let mut limits = Vec::new();
    let mut note = |applies: bool, limit: &str| limits.extend(applies.then(|| limit.to_owned()));
    note(
        true,
        "Accumulators without a name, which all of PySpark's are, and ones that no task added to. \
         Name them, as in sc.longAccumulator(\"errors\"), or run the job under castally.",
    );
    note(
        audit.broadcasts.is_none(),
        "Variables made with sc.broadcast. Set spark.eventLog.logBlockUpdates.enabled=true.",
    );
    note(
        !audit.finished,
        "The end of the application: the log is cut off, or still being written.",
    );
    note(audit.finished && gaps.cut_off, "The rest of a file that is cut off. Copy it again.");
    note(
        gaps.compacted,
        "Jobs that the history server compacted away. Leave \
         spark.history.fs.eventLog.rolling.maxFilesToRetain unset.",
    );
    note(!missing.is_empty(), &format!("The events in the missing parts {missing}."));
    note(
        *tasks_missing > 0,
        &format!(
            "What {tasks_missing} tasks added, because they or their stages are not in the log. If \
             Spark dropped events, raise spark.scheduler.listenerbus.eventqueue.capacity."
        ),
    );
    note(
        *tasks_without_partition > 0,
        &format!(
            "The partitions of {tasks_without_partition} tasks. Spark 3.3 and later log them."
        ),
    );
    note(
        judgement.forgot_stages,
        "Work repeated after a very long time: each stage is compared with about the last 50,000 \
         tasks or 2,000 stages.",
    );
    limits
}
