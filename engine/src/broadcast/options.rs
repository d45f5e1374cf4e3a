//! How one value is broadcast.

use super::{Format, MAX_BLOCK_SIZE};
use crate::{Compression, Error, Serializer, Strategy};

const KIB: u64 = 1 << 10;
const SPARK_BLOCK_SIZE: u64 = 4 << 20;
/// A larger block leaves the cache between being received, verified and relayed.
const CACHED_BLOCK_SIZE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BroadcastOptions {
    pub serializer: Serializer,
    pub compression: Compression,
    pub strategy: Strategy,
    /// Bytes of encoded value in each block. `None` chooses from the size and the executors.
    pub block_size: Option<u64>,
    /// Fetch when a task first reads the value, instead of at once.
    pub lazy: bool,
}

impl BroadcastOptions {
    /// The block size for a value of about `size` encoded bytes.
    pub fn block_size_for(&self, size: u64, executors: u32) -> u64 {
        self.block_size.unwrap_or(match self.strategy {
            Strategy::Torrent => SPARK_BLOCK_SIZE,
            // Each level of relays delays the end by two blocks: keep that near 4% of the whole.
            _ => (size / (48 * u64::from(tree_depth(executors as usize))))
                .next_multiple_of(64 * KIB)
                .clamp(64 * KIB, CACHED_BLOCK_SIZE),
        })
    }

    pub(crate) fn format(
        &self,
        value_type: &str,
        size: u64,
        executors: u32,
    ) -> Result<Format, Error> {
        let block_size = self.block_size_for(size, executors);
        if !(1..=MAX_BLOCK_SIZE).contains(&block_size) {
            return Err(Error::Setting(format!("a block holds 1 to {MAX_BLOCK_SIZE} bytes")));
        }
        Ok(Format {
            value_type: value_type.into(),
            serializer: self.serializer,
            compression: self.compression,
            block_size: block_size as u32,
        })
    }
}

/// The levels of a binary tree over this many executors.
pub(crate) fn tree_depth(executors: usize) -> u32 {
    executors.max(1).ilog2() + 1
}
