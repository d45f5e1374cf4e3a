//! The file in which a repository keeps what it has accepted.

use std::{fs, io::ErrorKind, path::PathBuf};

use castally_gate::{Accepted, AcceptedFinding, AcceptedMissing, Comparison};
use castally_results::{Finding, counted, write_atomically};

use super::{
    git::Repository,
    step::{Ending, Status},
};
use crate::failure::Failure;

pub const ACCEPTED_FILE: &str = "castally-accepted.toml";

const HEADER: &str = "\
# What `castally nightly` lets pass, and why. Each entry covers one finding, on whichever line of
# its file. Delete an entry to have it checked again.
format = 1
";

pub(super) struct AcceptedFile {
    pub entries: Accepted,
    path: PathBuf,
    /// The file as it was. Entries are appended, so that its comments stay.
    text: String,
    /// With a reason, whatever turns up tonight is accepted too.
    reason: Option<String>,
    added: Accepted,
}

impl AcceptedFile {
    pub fn read(repository: &Repository, reason: Option<String>) -> Result<Self, Failure> {
        let path = repository.root.join(ACCEPTED_FILE);
        let refuse = |why: String| Failure::bad_input(format!("{ACCEPTED_FILE}: {why}"));
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => HEADER.into(),
            read => read.map_err(|error| refuse(error.to_string()))?,
        };
        let entries: Accepted = toml::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        if let Some(format) = entries.format.filter(|&format| format != 1) {
            return Err(refuse(format!(
                "it has format {format}, and this castally reads format 1"
            )));
        }
        let reasons = entries.findings.iter().map(|entry| &entry.reason);
        if reasons.chain(entries.missing.iter().map(|it| &it.reason)).any(|it| it.trim().is_empty())
        {
            return Err(refuse("every entry needs a reason".into()));
        }
        Ok(Self { entries, path, text, reason, added: Accepted::default() })
    }

    /// With `--accept`, adds those of one run's findings that are not accepted yet.
    pub fn note_findings(&mut self, scenario: &str, findings: &[Finding]) {
        let Some(reason) = &self.reason else { return };
        let open = findings.iter().zip(self.entries.reasons(scenario, findings));
        let open = open.filter(|(_, reason)| reason.is_none());
        let added = Vec::from_iter(open.map(|(it, _)| AcceptedFinding::new(scenario, it, reason)));
        self.entries.findings.extend_from_slice(&added);
        self.added.findings.extend(added);
    }

    /// Lets the accepted missing points pass, and with `--accept` all others.
    pub fn excuse_missing(&mut self, comparison: &mut Comparison) {
        comparison
            .accept_missing(|point| self.entries.missing.iter().any(|it| it.point == point.name));
        let Some(reason) = &self.reason else { return };
        for point in comparison.missing() {
            let entry = AcceptedMissing { point: point.name.clone(), reason: reason.clone() };
            self.entries.missing.push(entry.clone());
            self.added.missing.push(entry);
        }
        comparison.accept_missing(|_| true);
    }

    pub fn write(&self) -> Result<Ending, Failure> {
        let count = self.added.findings.len() + self.added.missing.len();
        if count == 0 {
            return Ending::skipped("no finding and no missing point is left to accept");
        }
        let added = toml::to_string(&self.added).map_err(Failure::could_not_run)?;
        write_atomically(&self.path, format!("{}\n{added}", self.text))
            .map_err(Failure::could_not_run)?;
        let headline = format!("added {} to {ACCEPTED_FILE}; commit it", counted(count, "item"));
        Ok(Ending::new(Status::Passed, headline))
    }
}
