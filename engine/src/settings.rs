//! The named choices that programs and scenario files share.

use serde::{Deserialize, Serialize};

/// Gives each choice the same derives and the same kebab-case spelling.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        $item
    )*};
}

choices! {
    /// How a broadcast value becomes bytes.
    pub enum Serializer {
        #[default]
        Bincode,
        Postcard,
        Json,
        /// Read in place, without decoding.
        Rkyv,
    }

    /// How each block is compressed.
    pub enum Compression {
        #[default]
        None,
        Lz4,
        Zstd,
    }

    /// How blocks reach the executors.
    pub enum Strategy {
        /// Executors relay blocks as they arrive, along two trees that keep every link busy.
        #[default]
        Pipeline,
        /// Spark's algorithm: one block at a time, in random order, from a random holder.
        Torrent,
        /// Every executor fetches from the driver.
        Direct,
        /// The value travels with every task, like a variable that a closure captured.
        PerTask,
    }

    /// Which deltas the driver merges.
    pub enum Counting {
        /// Each partition of each step counts once, however often it is evaluated.
        #[default]
        ExactlyOnce,
        /// Spark's rules, with their overcounts and undercounts.
        Spark,
    }
}
