//! The `[spark]` table.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spark {
    pub home: Option<PathBuf>,
    /// Left out, castally starts a private cluster.
    pub master: Option<String>,
    pub conf: BTreeMap<String, String>,
    pub serializer: SparkSerializer,
    pub api: SparkApi,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SparkSerializer {
    Java,
    #[default]
    Kryo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SparkApi {
    #[default]
    Rdd,
    /// Lookups are broadcast hash joins.
    Sql,
}
