//! The engine through its public interface: over TCP, and from the simulator's plain queue.

mod broadcasts;
mod counting;
mod jobs;
mod properties;
mod reported_failures;
mod simulation;
mod support;
