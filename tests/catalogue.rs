//! End-to-end tests: catalogue.
