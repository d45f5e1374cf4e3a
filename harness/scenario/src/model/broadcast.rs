//! The `[broadcast]` and `[broadcasts.NAME]` tables.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Compression, Escape, Input, KeyColumns, Serializer, Size, Strategy};

/// The name of the table that `[broadcast]` declares.
pub const MAIN_TABLE: &str = "broadcast";

/// The table of the file that declares the broadcast table `name`.
pub fn table_key(name: &str) -> String {
    if name == MAIN_TABLE { name.into() } else { format!("broadcasts.{name}") }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Broadcast {
    /// Bytes of generated keys and values, if there is no file and no `entries`.
    pub size: Size,
    /// Generate exactly this many entries instead.
    pub entries: Option<u64>,
    pub file: Option<PathBuf>,
    pub escape: Escape,
    pub key: Option<KeyColumns>,
    pub lookup_by: Option<KeyColumns>,
    pub shape: Shape,
    pub serializer: Serializer,
    pub block_size: BlockSize,
    pub compression: Compression,
    pub strategy: Strategy,
    /// Fetch on first use instead of at once.
    pub lazy: bool,
    /// Cut a map by `Segment::shuffle_partition` of its keys into this many broadcasts (1),
    /// which an executor fetches only when a record needs them.
    pub shards: u32,
    /// In a stream, begin to broadcast the next version every so many windows.
    pub reload_every: Option<u32>,
    /// The versions after `file`, used in a cycle.
    pub reload_files: Vec<PathBuf>,
    /// In a stream, never release old versions: the broadcast-in-a-loop leak.
    pub keep_old: bool,
}

impl Broadcast {
    /// The columns of the input by which a record is looked up in this table.
    pub fn input_key<'a>(&'a self, input: &'a Input) -> &'a KeyColumns {
        self.lookup_by.as_ref().unwrap_or(&input.key)
    }

    /// The columns of `file` that hold its keys.
    pub fn file_key<'a>(&'a self, input: &'a Input) -> &'a KeyColumns {
        self.key.as_ref().unwrap_or(self.input_key(input))
    }
}

impl Default for Broadcast {
    fn default() -> Self {
        Self {
            size: Size(12 << 20),
            entries: None,
            file: None,
            escape: Escape::Auto,
            key: None,
            lookup_by: None,
            shape: Shape::Map,
            serializer: Serializer::default(),
            block_size: BlockSize::Auto,
            compression: Compression::default(),
            strategy: Strategy::default(),
            lazy: false,
            shards: 1,
            reload_every: None,
            reload_files: Vec::new(),
            keep_old: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    #[default]
    Map,
    Records,
    Floats,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockSize {
    Auto,
    Fixed(Size),
}
