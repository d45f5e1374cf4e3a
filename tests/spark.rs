//! End-to-end tests: spark.
