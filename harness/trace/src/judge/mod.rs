//! Reads a trace, and says what counted and why that was not exactly once.

mod accumulators;
mod amounts;
mod broadcasts;
pub mod logged;
mod repeats;
mod rules;

pub use accumulators::{Judgement, Miscount, accumulators};
pub use broadcasts::broadcasts;
pub use rules::{Work, counted, counts, is_cached_after, why_again, why_evaluated_anew, why_never};
