//! A scenario file, expanded into its points.

use std::{collections::BTreeMap, path::PathBuf};

use crate::Scenario;

#[derive(Clone, Debug)]
pub struct Sweep {
    pub name: String,
    /// The file, or `None` for a built-in scenario.
    pub path: Option<PathBuf>,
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
