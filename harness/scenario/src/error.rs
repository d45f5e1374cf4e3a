//! What is wrong with a scenario: each problem with its place and its likely fix.

use std::fmt::{self, Display};

use castally_redact::redact;
use miette::{Diagnostic, LabeledSpan, SourceCode};

use crate::file::Place;

/// More than this many problems are counted, not shown.
const MOST_SHOWN: usize = 50;

/// One mistake.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Problem {
    pub message: String,
    pub help: String,
    pub place: Option<Place>,
}

impl Problem {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: redact(&message.into()), help: redact(&help.into()), place: None }
    }

    /// Equal for one mistake met at several points of a sweep.
    pub fn identity(&self) -> (Option<(String, usize)>, String) {
        let position = self.place.as_ref().map(Place::position);
        (position.map(|(file, offset)| (file.into(), offset)), self.message.clone())
    }

    /// On one line.
    pub fn line(&self) -> String {
        let place = self.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        format!("{place}{}; {}", self.message, self.help)
    }
}

impl Place {
    pub(crate) fn problem(&self, message: impl Into<String>, help: impl Into<String>) -> Problem {
        Problem { place: Some(self.clone()), ..Problem::new(message, help) }
    }
}

impl Diagnostic for Problem {
    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(&self.help))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.place.as_ref()?.source.masked())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::underline(self.place.as_ref()?.span.clone());
        Some(Box::new(std::iter::once(label)))
    }
}

/// Everything that is wrong with the scenarios that were loaded, in the order of their files.
#[derive(Clone)]
pub struct ScenarioError {
    pub(crate) problems: Vec<Problem>,
}

impl ScenarioError {
    pub(crate) fn new(mut problems: Vec<Problem>) -> Self {
        problems.sort_by_cached_key(Problem::identity);
        problems.dedup_by_key(|problem| problem.identity());
        Self { problems }
    }

    /// Each problem on one line: `FILE:LINE: what is wrong; the likely fix`.
    pub fn lines(&self) -> Vec<String> {
        self.problems.iter().map(Problem::line).collect()
    }

    fn only(&self) -> Option<&Problem> {
        self.problems.first().filter(|_| self.problems.len() == 1)
    }
}

impl From<Problem> for ScenarioError {
    fn from(problem: Problem) -> Self {
        Self { problems: vec![problem] }
    }
}

impl fmt::Debug for ScenarioError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines().join("\n"))
    }
}

impl Display for ScenarioError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.only(), self.problems.len()) {
            (Some(problem), _) => problem.fmt(formatter),
            (None, count @ ..=MOST_SHOWN) => write!(formatter, "found {count} problems"),
            (None, count) => {
                write!(formatter, "found {count} problems; these are the first {MOST_SHOWN}")
            }
        }
    }
}

impl std::error::Error for ScenarioError {}

impl Diagnostic for ScenarioError {
    fn help(&self) -> Option<Box<dyn Display + '_>> {
        self.only()?.help()
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.only()?.source_code()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.only()?.labels()
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn Diagnostic> + '_>> {
        let shown = if self.only().is_some() { 0 } else { MOST_SHOWN };
        Some(Box::new(self.problems.iter().take(shown).map(|problem| problem as &dyn Diagnostic)))
    }
}

/// Collects problems, so that reading goes on past the first.
pub(crate) trait Collect {
    /// The value, or `None` with its problem noted.
    fn note<T>(&mut self, result: Result<T, Problem>) -> Option<T>;
}

impl Collect for Vec<Problem> {
    fn note<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.push(problem)).ok()
    }
}
