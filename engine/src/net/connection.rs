//! One TCP connection: a queue that never blocks its senders, and the loops that serve it.

use std::{
    collections::VecDeque,
    io::{self, BufReader, BufWriter, Write},
    net::{Shutdown, TcpStream},
    time::{Duration, Instant},
};

use super::frame::Frame;
use crate::{
    fault::SLOW_PEER_RATE,
    sync::{Arc, Condvar, Mutex, lock, wait},
};

/// Many small frames fit, while a block is large enough to bypass it.
const BUFFER: usize = 16 << 10;
const IDLE_QUEUE: usize = 4;

#[derive(Default)]
pub(super) struct Connection {
    outbox: Mutex<Outbox>,
    filled: Condvar,
}

#[derive(Default)]
struct Outbox {
    /// Sent before any block, so that orders and heartbeats do not wait behind a broadcast.
    urgent: VecDeque<Frame>,
    blocks: VecDeque<Frame>,
    stream: Option<Arc<TcpStream>>,
    writer_sleeps: bool,
    closed: bool,
}

/// The injected network faults of one process.
#[derive(Default)]
pub(super) struct Impairment {
    cut_off_until: Mutex<Option<Instant>>,
    slow_until: Mutex<Option<Instant>>,
}

impl Impairment {
    pub fn cut_off(&self, duration: Duration) {
        extend(&self.cut_off_until, duration);
    }

    pub fn slow_down(&self, duration: Duration) {
        extend(&self.slow_until, duration);
    }

    fn wait_for_healing(&self) {
        std::thread::sleep(remaining(&self.cut_off_until));
    }

    fn pay_for(&self, bytes: usize) {
        let slow_for = remaining(&self.slow_until);
        std::thread::sleep(slow_for.min(Duration::from_secs_f64(bytes as f64 / SLOW_PEER_RATE)));
    }
}

fn extend(until: &Mutex<Option<Instant>>, duration: Duration) {
    let mut until = lock(until);
    *until = until.max(Some(Instant::now() + duration));
}

fn remaining(until: &Mutex<Option<Instant>>) -> Duration {
    lock(until).map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
}

impl Connection {
    pub fn send(&self, frame: Frame) {
        let mut outbox = lock(&self.outbox);
        match &frame {
            _ if outbox.closed => return,
            Frame::Message(message) if message.is_block() => outbox.blocks.push_back(frame),
            _ => outbox.urgent.push_back(frame),
        }
        let wake = std::mem::take(&mut outbox.writer_sleeps);
        drop(outbox);
        if wake {
            self.filled.notify_one();
        }
    }

    /// Drops what is unsent, and ends both loops and the other side's.
    pub fn close(&self) {
        let mut outbox = lock(&self.outbox);
        if let Some(stream) =
            std::mem::replace(&mut *outbox, Outbox { closed: true, ..Outbox::default() }).stream
        {
            let _ = stream.shutdown(Shutdown::Both);
        }
        self.filled.notify_one();
    }

    /// Writes what is sent, until the connection closes.
    pub fn write_all(&self, stream: &Arc<TcpStream>, impairment: &Impairment) {
        lock(&self.outbox).stream = Some(Arc::clone(stream));
        let _ = self.write_frames(&mut BufWriter::with_capacity(BUFFER, &**stream), impairment);
        self.close();
    }

    fn write_frames(&self, sink: &mut impl Write, impairment: &Impairment) -> io::Result<()> {
        loop {
            let mut outbox = lock(&self.outbox);
            while outbox.urgent.is_empty() && outbox.blocks.is_empty() && !outbox.closed {
                // Or the driver would keep room for its longest queue to every executor.
                outbox.blocks.shrink_to(IDLE_QUEUE);
                outbox.writer_sleeps = true;
                outbox = wait(&self.filled, outbox);
            }
            if outbox.closed {
                return Ok(());
            }
            let (urgent, block) = (std::mem::take(&mut outbox.urgent), outbox.blocks.pop_front());
            drop(outbox);
            impairment.wait_for_healing();
            let written = urgent
                .into_iter()
                .chain(block)
                .map(|frame| frame.write(sink))
                .sum::<io::Result<usize>>()?;
            sink.flush()?;
            impairment.pay_for(written);
        }
    }

    /// Hands over each frame, and `None` for progress within a long one, until the connection
    /// closes or carries something that is not a frame.
    pub fn read_all(
        &self,
        stream: &TcpStream,
        impairment: &Impairment,
        mut deliver: impl FnMut(Option<Frame>),
    ) {
        let mut source = BufReader::with_capacity(BUFFER, stream);
        while let Ok(frame) = Frame::read(&mut source, &mut || deliver(None)) {
            impairment.wait_for_healing();
            deliver(Some(frame));
        }
        self.close();
    }
}
