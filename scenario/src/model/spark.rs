//! The `[spark]` table.

use std::{collections::BTreeMap, path::PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spark {
    pub home: Option<PathBuf>,
    /// Left out, castally starts a private cluster.
    pub master: Option<String>,
    pub conf: BTreeMap<String, String>,
    pub serializer: SparkSerializer,
    pub api: SparkApi,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SparkSerializer {
    Java,
    #[default]
    Kryo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SparkApi {
    #[default]
    Rdd,
    /// Lookups are broadcast hash joins.
    Sql,
}
