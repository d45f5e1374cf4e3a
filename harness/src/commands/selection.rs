//! The arguments that choose scenarios and their points.
