//! Broadcast values: their handles, their encoding into blocks, and where blocks are kept.

mod archive;
mod blob;
mod block;
mod collections;
mod decoder;
mod encoder;
mod handle;
mod options;
mod shelf;
mod slot;

use std::{any::Any, sync::Arc};

pub use archive::{Archive, Rkyv};
pub use blob::{Blank, Blob, CompressedBlank};
pub use block::MAX_BLOCK_SIZE;
pub use collections::Whole;
pub use decoder::{Decode, Decoder};
pub use encoder::{Encoder, Payload};
pub use handle::{Broadcast, Spread};
pub use options::BroadcastOptions;
pub(crate) use {
    block::{Block, Format},
    options::tree_depth,
    shelf::Shelf,
    slot::LoadError,
};

use crate::sync;

/// A decoded value.
pub(crate) type Shared = Arc<dyn Any + Send + Sync>;
pub(crate) type Slot = slot::Slot<Block, Shared>;
