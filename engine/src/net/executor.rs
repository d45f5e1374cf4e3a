//! An executor's sockets and threads.

use std::{
    collections::BTreeMap,
    io,
    net::{SocketAddr, TcpListener, TcpStream},
};

use super::{
    connection::{Connection, Impairment},
    frame::Frame,
    handshake::Greeting,
    launcher::Brief,
    threads::Threads,
    timers::Timers,
};
use crate::{
    Registry,
    executor::{Effect, Executor, Input, RunQueue, Timer},
    fault::FaultKind,
    ids::{AttemptId, ExecutorId, Node},
    protocol::Message,
    sync::{Arc, Mutex, MutexGuard, lock},
    task::TaskWork,
};

struct Host {
    brief: Brief,
    registry: Arc<Registry>,
    state: Mutex<State>,
    driver: Arc<Connection>,
    queue: RunQueue<AttemptId, TaskWork>,
    timers: Timers<Timer>,
    impairment: Impairment,
    threads: Arc<Threads>,
}

/// Requests leave on a connection that this executor opened, and their replies come back on it,
/// so a break always reaches the side that waits.
struct State {
    /// `None` once the driver is gone.
    machine: Option<Executor>,
    addresses: BTreeMap<ExecutorId, SocketAddr>,
    outgoing: BTreeMap<ExecutorId, Arc<Connection>>,
    /// With the number from its greeting.
    incoming: BTreeMap<ExecutorId, (u32, Arc<Connection>)>,
    opened: u32,
}

/// Serves a driver until its connection ends, calls `on_end`, and waits for its own threads.
pub(super) fn serve(brief: Brief, registry: Arc<Registry>, on_end: fn()) -> io::Result<()> {
    let stream = Arc::new(TcpStream::connect(brief.driver)?);
    let listener = TcpListener::bind((stream.local_addr()?.ip(), 0))?;
    let number = listener.local_addr()?.port().into();
    Greeting { executor: brief.executor, number }.send(&stream, &brief.secret)?;

    let machine = Some(Executor::new(brief.executor, brief.heartbeat));
    let (addresses, outgoing, incoming) = Default::default();
    let host = Arc::new(Host {
        brief,
        registry,
        state: Mutex::new(State { machine, addresses, outgoing, incoming, opened: 0 }),
        driver: Arc::default(),
        queue: RunQueue::new(),
        timers: Timers::new(),
        impairment: Impairment::default(),
        threads: Arc::default(),
    });
    let server = Arc::clone(&host);
    host.threads.accept(listener, move |stream| server.serve_peer(&stream))?;
    host.carry_out(lock(&host.state));
    host.spawn("timers", |host| {
        while let Some(timer) = host.timers.next() {
            host.handle(Input::Timer(timer));
        }
    });
    (0..host.brief.cores).for_each(|_| host.spawn("task", Host::work));

    host.converse(Node::Driver, &host.driver, &stream);
    on_end();
    host.shut_down();
    Ok(())
}

impl Host {
    fn spawn(self: &Arc<Self>, name: &str, body: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let host = Arc::clone(self);
        self.threads.spawn(name, move || body(&host));
    }

    fn work(self: &Arc<Self>) {
        while let Some(claim) = self.queue.take() {
            let worked = claim.work.run(&self.registry, &claim.cancelled);
            if self.queue.finish(claim.key) {
                self.handle(Input::Worked(claim.key, worked));
            }
        }
    }

    fn handle(self: &Arc<Self>, input: Input) {
        let mut state = lock(&self.state);
        if let Some(machine) = &mut state.machine {
            machine.handle(input);
        }
        self.carry_out(state);
    }

    /// Holds the lock meanwhile, so that messages leave in the order in which they were decided.
    fn carry_out(self: &Arc<Self>, mut state: MutexGuard<State>) {
        let Some(machine) = &mut state.machine else { return };
        let mut garbage = Vec::new();
        for effect in std::mem::take(&mut machine.effects.0) {
            match effect {
                Effect::Send(Node::Driver, message) => self.driver.send(Frame::Message(message)),
                Effect::Send(Node::Executor(peer), message) => {
                    self.send_to_peer(&mut state, peer, message)
                }
                Effect::Timer(after, timer) => self.timers.set(after, timer),
                Effect::Run(work) => self.queue.push(work.launch.attempt, work),
                Effect::Abort(attempt) => self.queue.cancel(attempt),
                Effect::Decode(replica) => self.spawn("decode", move |host| {
                    let (_, busy) = replica.load(&host.registry);
                    host.handle(Input::Decoded(replica, busy));
                }),
                Effect::Free(value) => garbage.push(value),
            }
        }
        drop(state);
        drop(garbage);
    }

    fn send_to_peer(self: &Arc<Self>, state: &mut State, peer: ExecutorId, message: Message) {
        if let Message::Reply(_) = message {
            state
                .incoming
                .get(&peer)
                .inspect(|(_, connection)| connection.send(Frame::Message(message)));
            return;
        }
        let connection = state.outgoing.entry(peer).or_insert_with(|| {
            state.opened += 1;
            let (connection, address, number) =
                (Arc::<Connection>::default(), state.addresses.get(&peer).copied(), state.opened);
            let opened = Arc::clone(&connection);
            self.spawn("read", move |host| host.call_peer(peer, address, number, &opened));
            connection
        });
        connection.send(Frame::Message(message));
    }

    fn call_peer(
        self: &Arc<Self>,
        peer: ExecutorId,
        address: Option<SocketAddr>,
        number: u32,
        connection: &Arc<Connection>,
    ) {
        let greeting = Greeting { executor: self.brief.executor, number };
        if let Some(Ok(stream)) = address.map(TcpStream::connect)
            && greeting.send(&stream, &self.brief.secret).is_ok()
        {
            self.converse(Node::Executor(peer), connection, &Arc::new(stream));
        }
        lock(&self.state).outgoing.remove(&peer);
        self.handle(Input::Unreachable(peer));
    }

    fn serve_peer(self: &Arc<Self>, stream: &Arc<TcpStream>) {
        let Ok(Greeting { executor: peer, number }) = Greeting::expect(stream, &self.brief.secret)
        else {
            return;
        };
        let connection = Arc::<Connection>::default();
        let mut state = lock(&self.state);
        if state.incoming.get(&peer).is_some_and(|(newest, _)| *newest > number) {
            return;
        }
        state.incoming.insert(peer, (number, Arc::clone(&connection)));
        drop(state);
        self.converse(Node::Executor(peer), &connection, stream);
        lock(&self.state).incoming.retain(|_, (_, open)| !Arc::ptr_eq(open, &connection));
    }

    /// Serves a connection in both directions until it ends.
    fn converse(
        self: &Arc<Self>,
        other: Node,
        connection: &Arc<Connection>,
        stream: &Arc<TcpStream>,
    ) {
        let (writing, written) = (Arc::clone(connection), Arc::clone(stream));
        self.spawn("write", move |host| writing.write_all(&written, &host.impairment));
        connection.read_all(stream, &self.impairment, |frame| match frame {
            Some(Frame::Message(message)) => self.handle(Input::Message(other, message)),
            Some(Frame::Address(peer, address)) => {
                let addresses = &mut lock(&self.state).addresses;
                addresses.retain(|known, _| known.slot != peer.slot);
                addresses.insert(peer, address);
            }
            Some(Frame::Disturb(FaultKind::PeerReset, _)) => self.close_peers(),
            Some(Frame::Disturb(FaultKind::SlowPeer, duration)) => {
                self.impairment.slow_down(duration)
            }
            Some(Frame::Disturb(_, duration)) => self.impairment.cut_off(duration),
            None => {}
        });
    }

    fn close_peers(&self) {
        let state = lock(&self.state);
        let incoming = state.incoming.values().map(|(_, connection)| connection);
        state.outgoing.values().chain(incoming).for_each(|connection| connection.close());
    }

    fn shut_down(&self) {
        if let Some(mut machine) = lock(&self.state).machine.take() {
            machine.shut_down();
        }
        self.close_peers();
        self.queue.close();
        self.timers.close();
        self.threads.join();
    }
}
