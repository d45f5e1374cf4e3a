//! Everything that castally runs in a JVM or in Python, and the Spark installation that runs it.
//!
//! `job/` interprets a scenario on Spark, and `laws/` carries out the law checker's operations on
//! a user's class. Java is compiled on first use, against the Spark that is installed.

mod installation;
pub mod sources;

pub use installation::{Installation, cache_folder};

/// Spark or Java is missing or unusable on this machine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);
