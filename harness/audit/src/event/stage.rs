//! A stage and its RDDs, as a log describes them.

use std::borrow::Cow;

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct StageInfo<'a> {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: u32,
    #[serde(rename = "Stage Name", default)]
    pub name: String,
    /// The stack of the call that made it.
    #[serde(rename = "Details", default, borrow)]
    pub details: Cow<'a, str>,
    #[serde(rename = "Number of Tasks")]
    pub tasks: u32,
    #[serde(rename = "Parent IDs", default)]
    pub parents: Vec<u32>,
    #[serde(rename = "RDD Info", default, borrow)]
    pub rdds: Vec<RddInfo<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct RddInfo<'a> {
    #[serde(rename = "RDD ID")]
    pub id: u32,
    /// Its class, unless it was given a name.
    #[serde(rename = "Name", default, borrow)]
    pub name: Cow<'a, str>,
    /// JSON inside a string, with the name of the operation.
    #[serde(rename = "Scope")]
    scope: Option<String>,
    #[serde(rename = "Callsite", default, borrow)]
    call_site: Cow<'a, str>,
    #[serde(rename = "Parent IDs", default)]
    pub parents: Vec<u32>,
    #[serde(rename = "Storage Level", default)]
    pub storage: StorageLevel,
    #[serde(rename = "Number of Partitions")]
    pub partitions: u32,
}

impl StageInfo<'_> {
    /// The method of Spark that was called. `setCallSite` hides it in the name, not in the stack.
    pub fn method(&self) -> &str {
        match self.details.split_once('(') {
            Some((call, _)) if call.starts_with("org.apache.spark.") => {
                call.rsplit('.').next().unwrap_or_default()
            }
            Some(_) => "",
            None => self.name.split_once(" at ").map_or("", |(method, _)| method),
        }
    }
}

impl RddInfo<'_> {
    /// The first word of the method or the SQL operator that made it.
    pub fn operation(&self) -> &str {
        let scope = self.scope.as_deref().and_then(|scope| scope.split_once("name\":\""));
        let text = match scope {
            Some((_, name)) => name,
            // A class of the user's own, which must not pass for a SQL operator.
            None if self.call_site.starts_with(char::is_uppercase) => "rdd",
            None => &self.call_site,
        };
        text.split([' ', '"']).next().unwrap_or_default()
    }

    pub fn location(&self) -> Option<&str> {
        Some(self.call_site.split_once(" at ")?.1)
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct StorageLevel {
    #[serde(rename = "Use Disk")]
    disk: bool,
    #[serde(rename = "Use Memory")]
    memory: bool,
    #[serde(rename = "Replication")]
    replication: u32,
}

impl StorageLevel {
    pub fn stores(&self) -> bool {
        (self.disk || self.memory) && self.replication > 0
    }
}
