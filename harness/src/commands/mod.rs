//! One file for each command.

pub mod audit;
pub mod chaos;
pub mod check;
pub mod compare;
pub mod completions;
mod gating;
pub mod history;
pub mod laws;
pub mod list;
pub mod new;
pub mod nightly;
pub mod plan;
pub mod report;
pub mod run;
pub mod schema;
mod stdout;

use crate::selection;
