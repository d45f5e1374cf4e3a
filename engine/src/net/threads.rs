//! The threads of one runtime, so that none outlives it.

use std::{
    io,
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use crate::sync::{Arc, Mutex, lock};

#[derive(Default)]
pub(super) struct Threads {
    running: Mutex<Vec<JoinHandle<()>>>,
    listening: Mutex<Option<SocketAddr>>,
    accepted: Mutex<Vec<Weak<TcpStream>>>,
    stopping: AtomicBool,
}

impl Threads {
    pub fn spawn(&self, name: &str, body: impl FnOnce() + Send + 'static) {
        let handle = thread::Builder::new()
            .name(name.into())
            .spawn(body)
            .expect("the system has no thread to spare");
        let mut running = lock(&self.running);
        running.retain(|handle| !handle.is_finished());
        running.push(handle);
    }

    /// Runs `serve` on a thread of its own for each connection to `listener`.
    pub fn accept(
        self: &Arc<Self>,
        listener: TcpListener,
        serve: impl Fn(Arc<TcpStream>) + Clone + Send + 'static,
    ) -> io::Result<()> {
        *lock(&self.listening) = Some(listener.local_addr()?);
        let threads = Arc::clone(self);
        self.spawn("accept", move || {
            for stream in listener.incoming().flatten().map(Arc::new) {
                let mut accepted = lock(&threads.accepted);
                if threads.stopping.load(Ordering::SeqCst) {
                    return;
                }
                accepted.retain(|stream| stream.strong_count() > 0);
                accepted.push(Arc::downgrade(&stream));
                let serve = serve.clone();
                threads.spawn("read", move || serve(stream));
            }
        });
        Ok(())
    }

    /// Closes the listener and all that it accepted, then waits for every thread.
    pub fn join(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that waits in `accept`.
        lock(&self.listening).take().map(TcpStream::connect);
        for stream in lock(&self.accepted).drain(..).filter_map(|stream| stream.upgrade()) {
            let _ = stream.shutdown(Shutdown::Both);
        }
        while let Some(handle) = { lock(&self.running).pop() } {
            let _ = handle.join();
        }
    }
}
