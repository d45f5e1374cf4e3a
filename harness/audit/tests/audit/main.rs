//! Tests of the audit, on logs that Spark wrote (see `../logs`) and on made-up ones.

mod cluster;
mod forms;
mod made_up;
mod random;
mod real;
mod sql;

use std::path::{Path, PathBuf};

use castally_audit::{Accumulator, Audit, Explanation, LogError};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs").join(name)
}

fn text_of(name: &str) -> String {
    let bytes = zstd::decode_all(std::fs::File::open(stored(name)).unwrap()).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Audits a folder of these files.
fn audit_files(files: &[(&str, &[u8])]) -> Result<Audit, LogError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    castally_audit::audit(folder.path(), None)
}

fn audit_bytes(log: impl AsRef<[u8]>) -> Result<Audit, LogError> {
    audit_files(&[("app-1", log.as_ref())])
}

fn audit_events(events: &[serde_json::Value]) -> Audit {
    audit_bytes(Vec::from_iter(events.iter().map(|event| event.to_string())).join("\n")).unwrap()
}

#[track_caller]
fn named<'a>(audit: &'a Audit, name: &str) -> &'a Accumulator {
    audit.accumulators.iter().find(|accumulator| accumulator.name == name).expect(name)
}

/// Such as `overcounted 16000 -> 8000 [SecondAction]`.
fn outline(accumulator: &Accumulator) -> String {
    let once = accumulator.counted_once.map(|once| format!(" -> {once}")).unwrap_or_default();
    let perhaps = accumulator.perhaps.map(|value| format!(" or {value}")).unwrap_or_default();
    let causes = accumulator.findings.iter().map(|finding| match finding.cause {
        Explanation::Cause(cause) => format!("{cause:?}"),
        Explanation::Doubt(doubt) => format!("{doubt:?}"),
    });
    let causes = Vec::from_iter(causes).join(", ");
    format!("{} {}{once}{perhaps} [{causes}]", accumulator.verdict, accumulator.spark_value)
}

fn cannot_show(audit: &Audit, phrase: &str) -> bool {
    audit.cannot_show.iter().any(|limit| limit.contains(phrase))
}
