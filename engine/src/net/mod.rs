//! Drives the state machines with TCP sockets, threads and the real clock.
//!
//! A machine sits behind a mutex. Whichever thread has an input for it feeds it and carries out
//! the effects, none of which blocks: each connection has a thread that reads and one that writes.

mod connection;
mod driver;
mod executor;
mod frame;
mod handshake;
mod launcher;
mod remote;
mod threads;
mod timers;
#[cfg(test)]
mod trust;

pub(crate) use driver::NetRuntime;
pub use launcher::{Launcher, serve_if_executor};
