//! The `[spark]` table.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Compression;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spark {
    pub home: Option<PathBuf>,
    /// Left out, castally starts a private cluster.
    pub master: Option<String>,
    /// With an application, these and `master` are all that Spark is told: they then include what
    /// the user wrote as `spark.serializer`, `broadcast.block_size` and `broadcast.compression`.
    pub conf: BTreeMap<String, String>,
    pub serializer: SparkSerializer,
    pub api: SparkApi,
}

impl Spark {
    /// The settings that make Spark compress broadcasts so.
    pub fn compression_settings(compression: Compression) -> Vec<(&'static str, String)> {
        let codec = match compression {
            Compression::None => None,
            Compression::Lz4 => Some("lz4"),
            Compression::Zstd => Some("zstd"),
        };
        let mut settings = vec![("spark.broadcast.compress", codec.is_some().to_string())];
        settings.extend(codec.map(|codec| ("spark.io.compression.codec", codec.into())));
        settings
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SparkSerializer {
    Java,
    #[default]
    Kryo,
}

impl SparkSerializer {
    /// The value of Spark's setting `spark.serializer`.
    pub fn class(self) -> &'static str {
        match self {
            Self::Java => "org.apache.spark.serializer.JavaSerializer",
            Self::Kryo => "org.apache.spark.serializer.KryoSerializer",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SparkApi {
    #[default]
    Rdd,
    /// Lookups are broadcast hash joins.
    Sql,
}
