//! An executor as its driver holds it: a child process and a connection.

use std::{
    net::SocketAddr,
    process::Child,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use super::{connection::Connection, frame::Frame};
use crate::{fault::FaultKind, sync::Arc};

#[derive(Default)]
pub(super) struct Remote {
    pub child: Option<Child>,
    /// Once it has joined: its connection, and where it serves peers.
    pub joined: Option<(Arc<Connection>, SocketAddr)>,
    paused_until: Option<Instant>,
}

impl Remote {
    pub fn new(child: Option<Child>) -> Self {
        Self { child, ..Self::default() }
    }

    pub fn send(&self, frame: Frame) {
        self.joined.as_ref().inspect(|(connection, _)| connection.send(frame));
    }

    fn hang_up(&self) {
        self.joined.as_ref().inspect(|(connection, _)| connection.close());
    }

    /// The child is reaped only after it has left the books, so its id cannot be another's.
    pub fn signal(&self, signal: Signal) {
        self.child.as_ref().map(|child| kill_process(Pid::from_child(child), signal));
    }

    pub fn disturb(&mut self, kind: FaultKind, duration: Duration) {
        match (kind, &self.child) {
            (FaultKind::ExecutorKill, Some(_)) => self.signal(Signal::KILL),
            (FaultKind::ExecutorKill | FaultKind::ConnectionReset, _) => self.hang_up(),
            (FaultKind::ExecutorPause, Some(_)) => {
                self.paused_until = self.paused_until.max(Some(Instant::now() + duration));
                self.signal(Signal::STOP);
            }
            _ => self.send(Frame::Disturb(kind, duration)),
        }
    }

    pub fn resume(&self) {
        if self.paused_until <= Some(Instant::now()) {
            self.signal(Signal::CONT);
        }
    }

    /// Makes sure that the executor is gone, and says how it went.
    pub fn end(self) -> String {
        self.hang_up();
        match self.child.map(|mut child| child.kill().and_then(|()| child.wait())) {
            Some(Ok(status)) => format!("died ({status})"),
            _ => "lost its connection".into(),
        }
    }
}
