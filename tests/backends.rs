//! End-to-end tests: backends.
