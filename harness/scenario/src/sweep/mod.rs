//! A scenario file, expanded into its points.

mod axis;
mod expand;
mod grid;
mod pattern;

use std::{collections::BTreeMap, path::PathBuf};

pub(crate) use expand::expand;
pub(crate) use pattern::Only;

use crate::Scenario;

#[derive(Clone, Debug)]
pub struct Sweep {
    pub name: String,
    /// The file, or `None` for a built-in scenario.
    pub path: Option<PathBuf>,
    /// What to type to load it again: the file, or a built-in scenario's full name.
    /// It is empty if there is only `command`.
    pub source: String,
    /// What followed `--` on the command line, without secrets.
    pub command: Vec<String>,
    /// The scenario before any swept value is applied.
    pub base: Scenario,
    /// The swept keys, in the order of the file.
    pub axes: Vec<String>,
    pub points: Vec<Point>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Point {
    /// Each swept key's value in base units: bytes, seconds, records or bits a second.
    pub params: BTreeMap<String, serde_json::Value>,
    /// Each swept key's value as people write it, which `--only` accepts.
    pub labels: BTreeMap<String, String>,
    pub scenario: Scenario,
}

impl Sweep {
    /// The arguments that load it again, with these options.
    pub fn arguments(&self, options: &[String]) -> Vec<String> {
        let source = Some(self.source.clone()).filter(|source| !source.is_empty());
        let separator = (!self.command.is_empty()).then(|| "--".into());
        let words = source.into_iter().chain(options.iter().cloned()).chain(separator);
        words.chain(self.command.iter().cloned()).collect()
    }
}

impl Point {
    /// `key=label` for each of `axes`, with spaces between.
    pub fn describe(&self, axes: &[String]) -> String {
        let pairs =
            axes.iter().filter_map(|axis| Some(format!("{axis}={}", self.labels.get(axis)?)));
        pairs.collect::<Vec<_>>().join(" ")
    }
}
