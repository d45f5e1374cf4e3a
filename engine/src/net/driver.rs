//! The driver's sockets, threads and child processes.

use std::{
    collections::BTreeMap,
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    process::Child,
    sync::Weak,
    time::{Duration, Instant},
};

use rustix::process::Signal;

use super::{
    Launcher,
    connection::{Connection, Impairment},
    executor,
    frame::Frame,
    handshake::{Greeting, Secret},
    launcher::{self, Brief},
    remote::Remote,
    threads::Threads,
    timers::Timers,
};
use crate::{
    Config, Error, Registry,
    driver::{Driver, Effect, Input, Timer},
    fault::FaultKind,
    ids::ExecutorId,
    runtime::Runtime,
    sync::{Arc, Condvar, Mutex, lock, wait_at_most},
};

const START_PATIENCE: Duration = Duration::from_secs(60);
const START_POLL: Duration = Duration::from_millis(50);

pub(crate) struct NetRuntime {
    this: Weak<Self>,
    began: Instant,
    config: Config,
    registry: Arc<Registry>,
    launcher: Launcher,
    pub(super) address: SocketAddr,
    pub(super) secret: Secret,
    state: Mutex<State>,
    changed: Condvar,
    chores: Timers<Chore>,
    threads: Arc<Threads>,
}

struct State {
    machine: Driver,
    executors: BTreeMap<ExecutorId, Remote>,
}

enum Chore {
    Timer(Timer),
    Start(ExecutorId),
    /// See whether an executor that was started at this time is still on its way.
    Watch(ExecutorId, Instant),
    Resume(ExecutorId),
}

impl NetRuntime {
    pub fn start(
        config: Config,
        registry: Arc<Registry>,
        launcher: Launcher,
    ) -> Result<Arc<Self>, Error> {
        let failed = |error: io::Error| Error::Start(error.to_string());
        let listener = TcpListener::bind((launcher.listen(), 0)).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let mut secret = Secret::default();
        getrandom::fill(&mut secret).map_err(|error| Error::Start(error.to_string()))?;
        let machine = Driver::new(config.clone(), getrandom::u64().unwrap_or(0));

        let runtime = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            began: Instant::now(),
            config,
            registry,
            launcher,
            address,
            secret,
            state: Mutex::new(State { machine, executors: BTreeMap::new() }),
            changed: Condvar::new(),
            chores: Timers::new(),
            threads: Arc::default(),
        });
        let server = Arc::clone(&runtime);
        runtime.threads.accept(listener, move |stream| server.serve(&stream)).map_err(failed)?;
        // Children die with the thread that spawned them, so one thread spawns them all.
        runtime.spawn("chores", |runtime| {
            while let Some(chore) = runtime.chores.next() {
                runtime.attend_to(chore);
            }
        });
        Ok(runtime)
    }

    pub fn processes(&self) -> Vec<(u32, u32)> {
        let state = lock(&self.state);
        state
            .executors
            .iter()
            .filter_map(|(id, remote)| Some((id.slot, remote.child.as_ref()?.id())))
            .collect()
    }

    /// Where each executor serves its peers.
    #[cfg(test)]
    pub(super) fn peer_addresses(&self) -> Vec<SocketAddr> {
        let state = lock(&self.state);
        state.executors.values().filter_map(|remote| Some(remote.joined.as_ref()?.1)).collect()
    }

    fn spawn(&self, name: &str, body: impl FnOnce(&Self) + Send + 'static) {
        if let Some(runtime) = self.this.upgrade() {
            self.threads.spawn(name, move || body(&runtime));
        }
    }

    fn handle(&self, input: Input) {
        self.step(&mut lock(&self.state), |machine| machine.handle(input));
    }

    fn step(&self, state: &mut State, action: impl FnOnce(&mut Driver)) {
        state.machine.now = self.now();
        action(&mut state.machine);
        for effect in state.machine.effects.0.drain(..) {
            match effect {
                Effect::Send(executor, message) => {
                    state
                        .executors
                        .get(&executor)
                        .inspect(|remote| remote.send(Frame::Message(message)));
                }
                Effect::Timer(after, timer) => self.chores.set(after, Chore::Timer(timer)),
                Effect::Start(executor) => self.chores.set(Duration::ZERO, Chore::Start(executor)),
                Effect::Disturb(executor, kind, duration) => {
                    state
                        .executors
                        .entry(executor)
                        .and_modify(|remote| remote.disturb(kind, duration));
                    if kind == FaultKind::ExecutorPause {
                        self.chores.set(duration, Chore::Resume(executor));
                    }
                }
                Effect::Notify => self.changed.notify_all(),
            }
        }
    }

    fn attend_to(&self, chore: Chore) {
        let outcome = match chore {
            Chore::Timer(timer) => return self.handle(Input::Timer(timer)),
            Chore::Resume(executor) => {
                lock(&self.state).executors.get(&executor).map(Remote::resume);
                return;
            }
            Chore::Start(executor) => self.launch(executor),
            Chore::Watch(executor, started) => self.watch(executor, started),
        };
        if let Err(error) = outcome {
            self.handle(Input::CouldNotStart(error.to_string()));
        }
    }

    fn launch(&self, executor: ExecutorId) -> io::Result<()> {
        let Config { cores, heartbeat, .. } = self.config;
        let brief = Brief { executor, driver: self.address, secret: self.secret, cores, heartbeat };
        // Under the lock, so that the executor is on the books before it joins or the cluster stops.
        let mut state = lock(&self.state);
        if state.machine.broken.is_some() {
            return Ok(());
        }
        let child = match &self.launcher {
            Launcher::Processes { command, .. } => {
                Some(launcher::spawn(command(executor.slot), &brief)?)
            }
            Launcher::Threads => {
                self.spawn("executor", |runtime| {
                    if let Err(error) = executor::serve(brief, Arc::clone(&runtime.registry), || {})
                    {
                        runtime.handle(Input::CouldNotStart(error.to_string()));
                    }
                });
                None
            }
        };
        state.executors.insert(executor, Remote::new(child));
        self.chores.set(START_POLL, Chore::Watch(executor, Instant::now()));
        Ok(())
    }

    fn watch(&self, executor: ExecutorId, started: Instant) -> io::Result<()> {
        let mut state = lock(&self.state);
        let Some(remote) =
            state.executors.get_mut(&executor).filter(|remote| remote.joined.is_none())
        else {
            return Ok(());
        };
        match remote.child.as_mut().map(Child::try_wait).transpose()?.flatten() {
            Some(status) => Err(io::Error::other(format!("it ended before it joined ({status})"))),
            None if started.elapsed() > START_PATIENCE => {
                Err(io::Error::other("it did not join within a minute"))
            }
            None => {
                self.chores.set(START_POLL, Chore::Watch(executor, started));
                Ok(())
            }
        }
    }

    fn serve(&self, stream: &Arc<TcpStream>) {
        let (Ok(greeting), Ok(peer)) = (Greeting::expect(stream, &self.secret), stream.peer_addr())
        else {
            return;
        };
        let (executor, connection) = (greeting.executor, Arc::<Connection>::default());
        if !self.admit(executor, &connection, SocketAddr::new(peer.ip(), greeting.number as u16)) {
            return;
        }
        let (writing, written) = (Arc::clone(&connection), Arc::clone(stream));
        self.threads.spawn("write", move || writing.write_all(&written, &Impairment::default()));
        connection.read_all(stream, &Impairment::default(), |frame| match frame {
            Some(Frame::Message(message)) => self.handle(Input::Message(executor, message)),
            _ => self.handle(Input::Heard(executor)),
        });
        let remote = lock(&self.state).executors.remove(&executor);
        self.handle(Input::Lost(executor, remote.map_or(String::new(), Remote::end)));
    }

    /// Introduces a newcomer and its peers to each other, if it is expected.
    fn admit(
        &self,
        executor: ExecutorId,
        connection: &Arc<Connection>,
        address: SocketAddr,
    ) -> bool {
        let mut state = lock(&self.state);
        if state.executors.get(&executor).is_none_or(|remote| remote.joined.is_some()) {
            return false;
        }
        for (&peer, (theirs, their_address)) in
            state.executors.iter().filter_map(|(id, remote)| Some((id, remote.joined.as_ref()?)))
        {
            theirs.send(Frame::Address(executor, address));
            connection.send(Frame::Address(peer, *their_address));
        }
        state.executors.entry(executor).or_default().joined =
            Some((Arc::clone(connection), address));
        self.step(&mut state, |machine| machine.handle(Input::Joined(executor)));
        true
    }
}

impl Runtime for NetRuntime {
    fn now(&self) -> Duration {
        self.began.elapsed()
    }

    fn lend(&self, borrower: &mut dyn FnMut(&mut Driver)) {
        self.step(&mut lock(&self.state), borrower);
    }

    fn run_until(&self, until: Option<Duration>, done: &mut dyn FnMut(&Driver) -> bool) -> bool {
        let mut state = lock(&self.state);
        while !done(&state.machine) {
            let left = until.map(|until| until.saturating_sub(self.now()));
            if left == Some(Duration::ZERO) {
                return false;
            }
            state = wait_at_most(&self.changed, state, left);
        }
        true
    }

    fn stop(&self) {
        let executors = std::mem::take(&mut lock(&self.state).executors);
        executors.values().for_each(|remote| remote.signal(Signal::KILL));
        executors.into_values().for_each(|remote| drop(remote.end()));
        self.chores.close();
        self.threads.join();
    }
}
