//! Everything that castally runs in a JVM or in Python, and the Spark installation that runs it.
//!
//! | Folder | What it does |
//! |---|---|
//! | `agent/` | Loads the probe into any JVM that has Spark |
//! | `probe/` | Records what an application does, and fires the faults that it is told to |
//! | `job/` | Interprets a scenario on Spark |
//! | `laws/` | Carries out the law checker's operations on a user's class |
//!
//! Java is compiled on first use, against the Spark that will run it.

mod cache;
mod installation;
mod jdk;
pub mod sources;

pub use cache::cache_folder;
pub use installation::Installation;
pub use jdk::{Jdk, Libraries};

/// Spark or Java is missing or unusable on this machine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);
