//! Alternates samples of two sides of a comparison.
