//! The scenarios that ship inside the binary.

use std::sync::Arc;

use crate::file::{Origin, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    /// Its path under `scenarios/`, without `.toml`.
    pub name: &'static str,
    pub text: &'static str,
}

impl BuiltIn {
    /// In name order.
    pub const ALL: &[Self] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

    /// By its full name, or by the last part alone if only one has it.
    pub fn named(name: &str) -> Option<Self> {
        let mut by_stem = Self::ALL.iter().filter(|built_in| built_in.stem() == name);
        let exact = Self::ALL.iter().find(|built_in| built_in.name == name);
        exact.or_else(|| by_stem.next().filter(|_| by_stem.next().is_none())).copied()
    }

    /// The last part of its name.
    pub fn stem(&self) -> &'static str {
        self.name.rsplit_once('/').map_or(self.name, |(_, stem)| stem)
    }

    /// The scenario that `extends = path` means in this one.
    pub fn relative(&self, path: &str) -> Option<Self> {
        let mut parts: Vec<&str> = self.name.split('/').collect();
        parts.pop();
        for part in path.strip_suffix(".toml").unwrap_or(path).split('/') {
            match part {
                "." => {}
                ".." => parts.truncate(parts.len().checked_sub(1)?),
                _ => parts.push(part),
            }
        }
        Self::named(&parts.join("/")).or_else(|| Self::named(path))
    }

    pub(crate) fn source(self) -> Arc<Source> {
        Source::new(self.name, self.text, Origin::BuiltIn(self))
    }
}
