//! Checks the merge laws of Rust, JVM and PySpark accumulators.
