//! Reads a trace, and says what counted and why that was not exactly once.

mod rules;

pub use rules::{Work, counted, counts, is_cached_after, why_again, why_evaluated_anew, why_never};
