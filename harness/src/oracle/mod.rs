//! The true results of a scenario, by plain sequential evaluation.
