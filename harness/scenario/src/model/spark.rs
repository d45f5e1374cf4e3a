//! The `[spark]` table.

use std::{collections::BTreeMap, path::PathBuf, sync::LazyLock};

use regex::Regex;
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

/// What stands in the place of a secret.
pub const REDACTED: &str = "(redacted)";

impl Spark {
    /// Whether `text`, a setting's name or value, looks like or holds a secret. This is wider
    /// than Spark's `spark.redaction.regex`, and includes a URL with a password.
    pub fn is_secret(text: &str) -> bool {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            let words = "secret|passw|pwd|token|credential|(access|account|api|private)[._-]?key";
            let pattern = format!(r"{words}|\.sas\.|[?&]sig=|://[^/@]*:[^/@]*@");
            Regex::new(&pattern).expect("the pattern is fixed")
        });
        SECRET.is_match(&text.to_lowercase())
    }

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

    /// The same settings, fit to be stored and shown.
    pub fn without_secrets(&self) -> Self {
        let mut shown = self.clone();
        let settings = shown.conf.iter_mut().map(|(name, value)| (name.as_str(), value));
        for (name, value) in settings.chain(shown.master.iter_mut().map(|url| ("master", url))) {
            if Self::is_secret(name) || Self::is_secret(value) {
                *value = REDACTED.into();
            }
        }
        shown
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
