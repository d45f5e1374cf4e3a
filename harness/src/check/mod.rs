//! Judges observations against the oracle and the scenario.
