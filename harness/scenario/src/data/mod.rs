//! The data of a point: its input, and the contents of its broadcast tables.
//!
//! A [`DataStore`] works out what a scenario needs, generates it or reads it from the user's
//! files, and keeps it for the next point. Other processes receive it in the [`wire`] format.

mod builder;
mod condition;
mod contents;
mod digest;
mod error;
mod files;
mod found;
mod generate;
mod keys;
mod needs;
mod numbers;
mod starter;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod texts;
pub mod wire;

use std::{collections::BTreeMap, sync::Arc};

pub use condition::{Accepts, Question, Test};
pub use contents::Contents;
pub use digest::Digest;
pub use error::DataError;
pub use files::{Heading, Meaning, headings};
pub use found::Found;
pub use generate::{LOG_COLUMNS, LogColumn};
pub use numbers::{Numbers, Word};
pub use starter::scenario_for_files;
pub use store::DataStore;
pub use table::{Cell, CellType, Column, KindUse, Reads, Table};
pub use texts::Texts;

#[derive(Clone, Debug)]
pub struct Data {
    /// Only the columns that the scenario uses.
    pub input: Arc<Table>,
    /// The versions of each table, used in a cycle: one, unless it is reloaded.
    pub tables: BTreeMap<String, Vec<Arc<Contents>>>,
}
