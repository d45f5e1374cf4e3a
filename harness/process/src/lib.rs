//! Starts, watches and ends child processes.
//!
//! | For | Use |
//! |---|---|
//! | A tool that runs to its end | [`output`] |
//! | A program to wait for, with a time limit | [`Process`] |
//! | A program that answers requests on its standard input and output | [`Conversation`] |
//!
//! Each child leads a process group. Ctrl-C therefore reaches only castally, where it sets the
//! flag of [`interrupt`] and ends every wait, and ending a child ends all that it started.

mod conversation;
pub mod interrupt;
mod process;
#[cfg(test)]
mod tests;

pub use conversation::{Conversation, NoReply, each_line};
pub use process::{Process, Unfinished, output};
