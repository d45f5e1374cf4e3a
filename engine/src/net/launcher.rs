//! Starts executors, as threads or as copies of this program.

use std::{
    io::{self, Read, Write},
    net::{IpAddr, Ipv4Addr, SocketAddr},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{executor, handshake::Secret};
use crate::{Error, Registry, ids::ExecutorId};

const ROLE_VARIABLE: &str = "CASTALLY_ENGINE_EXECUTOR";

/// Where executors run.
pub enum Launcher {
    /// In this process. They still talk over loopback TCP.
    Threads,
    /// Each in a process of its own, which must call [`serve_if_executor`] at once.
    Processes {
        /// The address on which the driver listens.
        listen: IpAddr,
        /// The command that runs this program as the executor with this number.
        command: Box<dyn Fn(u32) -> Command + Send + Sync>,
    },
}

impl Launcher {
    /// Processes of the running program, on loopback.
    pub fn this_program() -> Result<Self, Error> {
        let program = std::env::current_exe().map_err(|error| Error::Start(error.to_string()))?;
        Ok(Self::Processes {
            listen: Ipv4Addr::LOCALHOST.into(),
            command: Box::new(move |_| Command::new(&program)),
        })
    }

    pub(super) fn listen(&self) -> IpAddr {
        match self {
            Self::Threads => Ipv4Addr::LOCALHOST.into(),
            Self::Processes { listen, .. } => *listen,
        }
    }
}

/// What an executor is told as it starts. A process reads it from its standard input, where no
/// other user can see the secret.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Brief {
    pub executor: ExecutorId,
    pub driver: SocketAddr,
    pub secret: Secret,
    pub cores: u32,
    pub heartbeat: Duration,
}

pub(super) fn spawn(mut command: Command, brief: &Brief) -> io::Result<Child> {
    // A program that forgets `serve_if_executor` would otherwise start copies of itself for ever.
    if std::env::var_os(ROLE_VARIABLE).is_some() {
        return Err(io::Error::other(
            "an executor must call `serve_if_executor` before it starts a cluster",
        ));
    }
    let brief = postcard::to_stdvec(brief).map_err(io::Error::other)?;
    let mut child =
        command.env(ROLE_VARIABLE, "1").stdin(Stdio::piped()).stdout(io::stderr()).spawn()?;
    // A child that is gone already is noticed with its exit status.
    let _ = child.stdin.take().map(|mut input| input.write_all(&brief));
    Ok(child)
}

/// If a driver started this process as an executor, serves that driver and exits when it is gone.
/// Otherwise returns at once.
pub fn serve_if_executor(registry: impl FnOnce() -> Registry) {
    if std::env::var_os(ROLE_VARIABLE).is_none() {
        return;
    }
    // An executor that is stopped cannot notice that its driver's socket has closed.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));

    let serve = || -> io::Result<()> {
        let mut brief = Vec::new();
        io::stdin().read_to_end(&mut brief)?;
        let brief = postcard::from_bytes(&brief).map_err(io::Error::other)?;
        executor::serve(brief, Arc::new(registry()), || std::process::exit(0))
    };
    if let Err(error) = serve() {
        eprintln!("an executor could not reach its driver: {error}");
    }
    std::process::exit(1);
}
