//! End-to-end tests: stream.
