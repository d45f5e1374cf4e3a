//! One of the two things that are compared.

use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};

use super::protocol::Setup;

pub struct Contender {
    /// What the report calls it.
    pub name: String,
    /// A castally binary.
    pub program: PathBuf,
    /// Where it runs.
    pub folder: PathBuf,
    pub setup: Setup,
}

/// Drops `folder` from every path in `value`, so that two copies of a project read the same.
pub fn relative_to<T: Serialize + DeserializeOwned>(folder: &Path, value: &mut T) {
    if folder.is_relative() {
        return;
    }
    let folder = serde_json::json!(folder.to_string_lossy()).to_string();
    let folder = folder.trim_matches('"');
    let text = serde_json::json!(value).to_string();
    if let Ok(relative) = serde_json::from_str(&text.replace(&format!("{folder}/"), "")) {
        *value = relative;
    }
}
