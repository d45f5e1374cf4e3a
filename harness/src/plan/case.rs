//! One broadcast to predict or to run: how much, with which settings, on which cluster.

use std::{fmt, time::Duration};

use castally_engine::BroadcastOptions;
use castally_scenario::{Compression, LinkRate, Plan, Serializer, Size, SparkSerializer, Strategy};
use serde::{Deserialize, Serialize};

/// What TCP carries in a frame, after the IP header and its own with timestamps.
const fn payload(mtu: f64) -> f64 {
    mtu - 20.0 - 32.0
}

/// Ethernet adds a header, a checksum, a preamble and a gap to each frame of 1,500 bytes.
const ETHERNET_SHARE: f64 = payload(1500.0) / (1500.0 + 38.0);
/// Shaped links have jumbo frames, and the kernel counts only their Ethernet header.
const SHAPED_SHARE: f64 = payload(9000.0) / (9000.0 + 14.0);
/// Loopback has no rate. This is so high that only the processors limit it.
const LOOPBACK: LinkRate = LinkRate(8_000_000_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    /// Of keys and values, before encoding.
    pub bytes: u64,
    pub settings: Settings,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    #[serde(flatten)]
    pub codec: Codec,
    pub strategy: Strategy,
    /// `None` is `auto`.
    pub block_size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Codec {
    pub serializer: Encoding,
    pub compression: Compression,
}

/// The serializers of both the engine and Spark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    Java,
    Kryo,
    /// PySpark's, whatever `spark.serializer` is.
    Pickle,
    #[serde(untagged)]
    Engine(Serializer),
}

/// A cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub executors: u32,
    pub cores: u32,
    pub executors_per_host: u32,
    /// `None` is loopback.
    pub link: Option<LinkRate>,
    pub latency: Duration,
    /// The cores that all hosts share, if they are only namespaces of one machine.
    pub shared_cores: Option<u32>,
}

impl Site {
    pub fn planned(plan: &Plan, executors: u32) -> Self {
        Self {
            executors,
            cores: plan.cores,
            executors_per_host: plan.executors_per_host,
            link: Some(plan.link),
            latency: plan.latency.0,
            shared_cores: None,
        }
    }

    /// Bytes a second, headers included.
    pub fn line_rate(&self) -> f64 {
        self.link.unwrap_or(LOOPBACK).0 as f64 / 8.0
    }

    /// Bytes of payload a second.
    pub fn goodput(&self) -> f64 {
        self.line_rate() * if self.shared_cores.is_some() { SHAPED_SHARE } else { ETHERNET_SHARE }
    }

    /// How many times longer work takes when every executor does it at once.
    pub fn crowding(&self) -> f64 {
        self.shared_cores.map_or(1.0, |cores| f64::from(self.executors) / f64::from(cores)).max(1.0)
    }
}

impl Case {
    pub fn block_size(&self) -> u64 {
        let Settings { strategy, block_size, .. } = self.settings;
        BroadcastOptions { strategy, block_size, ..BroadcastOptions::default() }
            .block_size_for(self.bytes, self.site.executors)
    }

    pub fn on(self, executors: u32) -> Self {
        Self { site: Site { executors, ..self.site }, ..self }
    }

    pub fn with(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    pub fn sized(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }
}

impl Codec {
    pub fn uncompressed(self) -> Self {
        Self { compression: Compression::None, ..self }
    }

    pub fn by(self, strategy: Strategy, block_size: Option<u64>) -> Settings {
        Settings { codec: self, strategy, block_size }
    }
}

impl From<SparkSerializer> for Encoding {
    fn from(serializer: SparkSerializer) -> Self {
        match serializer {
            SparkSerializer::Java => Self::Java,
            SparkSerializer::Kryo => Self::Kryo,
        }
    }
}

/// A choice as scenario files spell it.
pub fn spelt(choice: impl Serialize) -> String {
    let value = serde_json::to_value(choice).unwrap_or_default();
    value.as_str().unwrap_or_default().into()
}

impl Settings {
    pub fn block_size_text(&self) -> String {
        self.block_size.map_or("auto".into(), |size| Size(size).to_string())
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compression {
            Compression::None => write!(formatter, "{}, uncompressed", spelt(self.serializer)),
            other => write!(formatter, "{}, {}", spelt(self.serializer), spelt(other)),
        }
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (strategy, block_size) = (spelt(self.strategy), self.block_size_text());
        write!(formatter, "{strategy}, {}, {block_size} blocks", self.codec)
    }
}
