//! End-to-end tests: laws.
