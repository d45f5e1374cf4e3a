//! The audits of a folder of applications, ranked.

use std::{cmp::Reverse, path::PathBuf};

use castally_audit::{Audit, Verdict};
use castally_redact::redact;
use castally_results::{
    Unit, counted,
    grid::{Cell, Column, Grid, Tone},
};
use serde::Serialize;

use super::{
    accumulators, application,
    section::{Document, ROWS, Section},
};

#[derive(Serialize)]
pub struct Folder {
    format: u32,
    /// The one that most needs a look comes first.
    pub applications: Vec<Application>,
    /// Why each file that is no readable log was refused.
    pub unread: Vec<String>,
}

#[derive(Serialize)]
pub struct Application {
    pub log: String,
    #[serde(flatten)]
    pub audit: Audit,
}

impl Folder {
    pub fn audit(logs: &[PathBuf], only: Option<&str>) -> Self {
        let mut folder = Self { format: 1, applications: Vec::new(), unread: Vec::new() };
        for log in logs {
            match castally_audit::audit(log, only) {
                Ok(audit) => folder
                    .applications
                    .push(Application { log: redact(&log.to_string_lossy()), audit }),
                Err(error) => folder.unread.push(redact(&error.to_string())),
            }
        }
        folder.applications.sort_by_cached_key(|it| Reverse(gravity(&it.audit)));
        folder
    }

    /// The report has the `details` of the first applications too.
    pub fn document(&self, with_details: bool) -> Document {
        let words = ["application", "accumulators"].map(Column::words);
        let figures = ["failed broadcasts", "largest join", "time lost"].map(Column::figures);
        let mut grid = Grid::new(words.into_iter().chain(figures).chain([Column::words("log")]));
        for Application { log, audit } in &self.applications {
            let verdicts = Some(accumulators::verdicts(audit)).filter(|it| !it.is_empty());
            grid.row([
                Cell::from(audit.application.as_deref().unwrap_or("unnamed"))
                    .tone(application::tone(audit)),
                verdicts.unwrap_or("none named".into()).into(),
                audit.broadcast_failures.len().to_string().into(),
                audit
                    .sql_broadcasts
                    .first()
                    .map_or("-".into(), |it| application::size(it.bytes))
                    .into(),
                Unit::Seconds.show(seconds_lost(audit)).into(),
                log.into(),
            ]);
        }
        let mut ranking = Section::of_grid("Applications, the gravest first", grid);
        ranking.lines.push(
            "Time lost is that of recomputed work, failed attempts and repeated broadcasts.".into(),
        );
        ranking.lines.extend(
            self.applications
                .first()
                .map(|it| format!("For one in full: castally audit {}", it.log)),
        );
        let unread = (!self.unread.is_empty())
            .then(|| Section::of_lines("Not read", self.unread.iter().take(ROWS).cloned()));
        let audits = || self.applications.iter().map(|it| &it.audit);
        let failed = audits().filter(|audit| !audit.passes()).count();
        let unchecked =
            audits().filter(|audit| audit.passes() && audit.accumulators.is_empty()).count();
        let tone =
            audits().next().map(application::tone).filter(|_| failed > 0 || unread.is_none());
        Document {
            title: counted(self.applications.len(), "application"),
            headline: format!(
                "{failed} to look at, {} ok, {unchecked} with no named accumulator, {} not read",
                self.applications.len() - failed - unchecked,
                self.unread.len(),
            ),
            tone: tone.unwrap_or(Tone::Caution),
            sections: [ranking].into_iter().chain(unread).collect(),
            details: audits()
                .take(if with_details { ROWS } else { 0 })
                .map(application::document)
                .collect(),
        }
    }
}

/// Wrong values, then failed broadcasts, then doubts, and last the time that was lost.
fn gravity(audit: &Audit) -> impl Ord + use<> {
    let verdict = audit.verdict();
    let flawed =
        audit.accumulators.iter().filter(|it| it.verdict == verdict && verdict != Verdict::Ok);
    let millis = (seconds_lost(audit) * 1000.0) as u64;
    let largest = audit.sql_broadcasts.first().map(|table| table.bytes);
    (
        verdict.max(Verdict::CannotTell),
        audit.broadcast_failures.len(),
        flawed.count(),
        millis,
        largest,
    )
}

fn seconds_lost(audit: &Audit) -> f64 {
    let repeats =
        audit.sql_broadcasts.iter().map(|it| it.total_seconds * (1.0 - 1.0 / it.times as f64));
    audit.recomputed_seconds() + audit.work.wasted_seconds + repeats.sum::<f64>()
}
