//! Comparisons and reviews as people read them.

mod comparison;
mod review;
mod summary;
mod trends;

use castally_results::show_percent;
pub use summary::Summary;

/// A change with its sign. One too small for a percentage still shows its direction.
fn show_effect(effect: Option<f64>) -> String {
    match effect {
        None => "from 0".into(),
        Some(0.0) => "0%".into(),
        Some(rise) if rise > 0.0 => format!("+{}", show_percent(rise)),
        Some(fall) => format!("-{}", show_percent(-fall)),
    }
}

fn show_interval(exact: bool, interval: Option<(f64, f64)>) -> String {
    match interval {
        _ if exact => "exact".into(),
        Some((low, high)) => format!("{} to {}", show_effect(Some(low)), show_effect(Some(high))),
        None => "unbounded".into(),
    }
}

/// The word by which JSON knows a status or state.
fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
