//! Scenario text as a tree whose every value remembers where it was written.

mod address;
mod extends;
mod locate;
mod source;
mod tables;
mod tree;
mod walk;

pub(crate) use address::{Address, Assignment};
pub(crate) use extends::tree_of;
pub(crate) use locate::{locate, locate_all};
pub(crate) use source::{Origin, Place, Source};
pub(crate) use tree::{Node, Value};
