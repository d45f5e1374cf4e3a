//! The files that `--out` writes.

use std::path::Path;

use castally_audit::{Accumulator, Audit, Verdict};
use castally_redact::redact;
use castally_results::{
    AccumulatorResult, Finding, Point, RESULTS_FILE, Results, ScenarioRecord, Severity, Symptom,
    write_atomically,
};
use serde_json::json;

use super::{accumulators, application, section::Document};
use crate::{failure::Failure, measure};

const AUDIT_FILE: &str = "audit.json";
const REPORT_FILE: &str = "report.html";

/// `results.json` has a point for each application, so that `castally report` can export it.
pub fn write(
    out: &Path,
    whole: &impl serde::Serialize,
    document: &Document,
    audits: &[(&Path, &Audit)],
    unread: Option<String>,
) -> Result<(), Failure> {
    let mut results = Results::new(env!("CARGO_PKG_VERSION"), measure::machine());
    results.cut_short = unread;
    for (log, audit) in audits {
        let name = redact(&log.to_string_lossy());
        results.points.push(point(&name, audit));
        let description = audit.application.clone().unwrap_or_default();
        results.scenarios.push(ScenarioRecord {
            name,
            description,
            seed: 0,
            axes: Vec::new(),
            resolved: json!({}),
        });
    }
    let whole = serde_json::to_string_pretty(whole).map_err(Failure::could_not_run)? + "\n";
    for (file, text) in
        [(AUDIT_FILE, whole), (RESULTS_FILE, results.to_json()), (REPORT_FILE, document.html())]
    {
        write_atomically(out.join(file), text).map_err(Failure::could_not_run)?;
    }
    eprintln!("Wrote {}, with {RESULTS_FILE} and {AUDIT_FILE}", out.join(REPORT_FILE).display());
    Ok(())
}

fn point(log: &str, audit: &Audit) -> Point {
    let mut point = Point { scenario: log.into(), backend: "spark".into(), ..Point::default() };
    // The gravest of those with one name is put in last.
    for accumulator in audit.accumulators.iter().rev() {
        point.accumulators.insert(accumulator.name.clone(), result(accumulator));
    }
    for accumulator in &audit.accumulators {
        let (name, story) = (&accumulator.name, story(accumulator));
        let symptom = match accumulator.verdict {
            Verdict::Ok => continue,
            Verdict::CannotTell => {
                point.unchecked.push(format!("{name}: cannot tell: {story}"));
                continue;
            }
            Verdict::SuspectedUndercount => Symptom::Undercount,
            Verdict::Wrapped => Symptom::WrongValue,
            Verdict::Overcounted => Symptom::Overcount,
        };
        let fix =
            accumulators::advice(accumulator, audit).first().map(|it| it.replacen("fix: ", "", 1));
        point.findings.push(Finding { fix, ..Finding::new(symptom, name, story) });
    }
    let failures = audit.broadcast_failures.iter();
    point.findings.extend(
        failures.map(|it| Finding::new(Symptom::JobFailed, &it.query, application::failure(it))),
    );
    point.problems =
        point.findings.iter().map(|it| format!("{}: {}", it.subject, it.message)).collect();
    point.findings.extend(audit.sql_broadcasts.iter().filter_map(|table| {
        let finding =
            Finding::new(Symptom::BroadcastRepeated, &table.table, application::repeated(table)?);
        Some(Finding { severity: Severity::Advice, ..finding })
    }));
    point.verdict = match audit.passes() {
        false => castally_results::Verdict::Fail,
        true if audit.accumulators.is_empty() => {
            point.problems.push(accumulators::summary(audit));
            castally_results::Verdict::Skipped
        }
        true => castally_results::Verdict::Pass,
    };
    point
}

fn story(accumulator: &Accumulator) -> String {
    Vec::from_iter(accumulator.findings.iter().map(accumulators::sentence)).join("; ")
}

fn result(accumulator: &Accumulator) -> AccumulatorResult {
    let observed = serde_json::to_value(&accumulator.spark_value).unwrap_or_default();
    // What the log does not prove is left out.
    let expected = match accumulator.perhaps {
        _ if accumulator.verdict == Verdict::Ok => observed.clone(),
        None if accumulator.verdict > Verdict::SuspectedUndercount => {
            serde_json::to_value(accumulator.counted_once).unwrap_or_default()
        }
        _ => serde_json::Value::Null,
    };
    let cause = Some(story(accumulator)).filter(|story| !story.is_empty());
    AccumulatorResult { kind: "logged".into(), expected, observed, cause, ..Default::default() }
}
