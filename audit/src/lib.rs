//! Finds miscounted accumulators in Spark event logs.
