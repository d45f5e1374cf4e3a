//! The built-in accumulator kinds.
