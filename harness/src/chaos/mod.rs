//! Searches fault schedules for one that breaks a scenario, and shrinks what it finds.
//!
//! A trial is a point of the scenario, scaled down, with faults and a cluster drawn from the seed
//! and the trial's number. It takes the same way as any point: a backend observes, and the checks
//! judge.

mod application;
mod replay;
mod runner;
mod scale;
mod search;
mod shrink;
mod summary;
mod trial;

pub use application::{AppSummary, Request};
pub use replay::search_and_shrink;
pub use scale::scale_down;
pub use search::{Limit, Search};
pub use summary::{SUMMARY_FILE, Summary};
pub use trial::Variation;
