//! How tables grow.

/// The size that a table which doubles has, once it holds `needed`.
pub fn power_of_two(needed: f64) -> f64 {
    needed.max(1.0).log2().ceil().exp2()
}
