//! Predicts for clusters that are not at hand.
