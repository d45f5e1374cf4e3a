//! Why data could not be made.

use std::{fmt::Display, path::Path};

use crate::suggest::nearest;

/// Data that cannot be made or read: where, why, and the likely fix.
#[derive(Clone, Debug, thiserror::Error, miette::Diagnostic)]
#[error("{message}")]
pub struct DataError {
    message: String,
    #[help]
    fix: Option<String>,
}

impl DataError {
    pub(super) fn new(problem: impl Display) -> Self {
        Self { message: problem.to_string(), fix: None }
    }

    pub(super) fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::new(problem).at(path.display())
    }

    pub(super) fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Adds a line of advice.
    pub(super) fn fix(self, fix: impl Display) -> Self {
        let earlier = self.fix.map(|earlier| earlier + "\n").unwrap_or_default();
        Self { fix: Some(format!("{earlier}{fix}")), ..self }
    }
}

/// The fix for a column that is none of `columns`.
pub(super) fn suggest_column(wanted: &str, columns: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let names = columns.iter().map(AsRef::as_ref);
    let closest = nearest(wanted, names.clone());
    let mut list = names.take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    if columns.len() > SHOWN {
        list += &format!(" and {} more", columns.len() - SHOWN);
    }
    match closest {
        Some(name) => format!("did you mean {}? The columns are {list}", quoted(name)),
        None => format!("the columns are {list}"),
    }
}

/// A user's text for a message: in backticks, on one line, and short.
pub(super) fn quoted(text: &str) -> String {
    let mut characters = text.chars();
    let mut shown = String::new();
    for character in characters.by_ref().take(60) {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    format!("`{shown}{}`", if characters.next().is_some() { "…" } else { "" })
}
