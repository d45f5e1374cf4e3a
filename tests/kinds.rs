//! End-to-end tests: kinds.
