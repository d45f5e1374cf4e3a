//! Hosts on one machine: a network namespace each, behind links that the kernel shapes.
//!
//! Every host has a veth pair to one bridge, with a token bucket on both ends. The namespaces
//! have no names. Each is held by a process that waits on a pipe from this one, so the kernel
//! removes them all however this process ends.

mod setup;

use std::{
    ffi::OsString,
    io::{self, PipeReader, PipeWriter, Read},
    net::IpAddr,
    process::{Command, Stdio},
};

use castally_process::{Process, output};
use castally_scenario::LinkRate;

pub(crate) use self::setup::Link;

/// A driver and 64 executors.
pub const MAX_HOSTS: usize = 65;

/// Why this machine cannot have the network that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CannotShape(String);

/// Hosts that can reach each other and nothing else. Host 0 is the driver's.
pub struct Network {
    /// The holders end when this closes.
    _lifeline: PipeWriter,
    hosts: Vec<Holder>,
    bridge: Holder,
    /// Whether the namespaces belong to a user namespace, in which this user is root.
    rootless: bool,
}

impl Network {
    /// Creates `hosts` hosts, each of which sends and receives at `rate`.
    pub fn create(hosts: usize, rate: LinkRate) -> Result<Self, CannotShape> {
        if hosts > MAX_HOSTS {
            return Err(CannotShape(format!(
                "cluster.link shapes at most {} executors; `--backend sim` simulates more",
                MAX_HOSTS - 1
            )));
        }
        Self::build(hosts, rate, false).or_else(|_| Self::build(hosts, rate, true)).map_err(|why| {
            CannotShape(format!(
                "cluster.link cannot shape links here: {why}\nIt needs Linux with util-linux and \
                 iproute2, and root or unprivileged user namespaces. `--backend sim` simulates \
                 links anywhere."
            ))
        })
    }

    pub fn address(&self, host: usize) -> IpAddr {
        setup::address(host).into()
    }

    /// The prefix that runs a command on `host`, from outside the network. It execs the command,
    /// which therefore keeps its process id.
    pub fn enter(&self, host: usize) -> Vec<OsString> {
        self.hosts[host].prefix(self.rootless)
    }

    /// The same as [`enter`](Self::enter), for a process that is already on another host.
    pub fn switch(&self, host: usize) -> Vec<OsString> {
        self.hosts[host].prefix(false)
    }

    fn build(hosts: usize, rate: LinkRate, rootless: bool) -> io::Result<Self> {
        let (waiting, lifeline) = io::pipe()?;
        let user: &[&str] = if rootless { &["--user", "--map-root-user"] } else { &[] };
        let bridge = Holder::start(&[], user, &waiting)?;
        let mut network = Self { _lifeline: lifeline, hosts: Vec::new(), bridge, rootless };
        let on_bridge = network.bridge.prefix(rootless);
        for _ in 0..hosts {
            network.hosts.push(Holder::start(&on_bridge, &[], &waiting)?);
        }
        let link = Link::new(rate);
        let holders: Vec<u32> = network.hosts.iter().map(|host| host.0.id()).collect();
        batch(&on_bridge, "ip", &link.bridge(&holders))?;
        batch(&on_bridge, "tc", &link.shape_ports(hosts))?;
        for host in 0..hosts {
            batch(&network.enter(host), "ip", &link.host(host, hosts))?;
            batch(&network.enter(host), "tc", &link.shape_host())?;
        }
        Ok(network)
    }
}

/// The command that runs `program` behind `prefix`, which may be empty.
pub fn command(prefix: &[OsString], program: impl Into<OsString>) -> Command {
    let words = [prefix, &[program.into()]].concat();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// A process that keeps a network namespace alive.
struct Holder(Process);

impl Holder {
    fn start(prefix: &[OsString], options: &[&str], waiting: &PipeReader) -> io::Result<Self> {
        let mut unshare = command(prefix, "unshare");
        unshare.args(options).args(["--net", "sh", "-c", "echo; read -r never"]);
        unshare.stdin(waiting.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut holder = Process::start(&mut unshare)?;
        let complaints = holder.stderr.take();
        if let Some(Ok(())) = holder.stdout.take().map(|mut ready| ready.read_exact(&mut [0])) {
            return Ok(Self(holder));
        }
        Err(io::Error::other(complaints.map_or(Ok(String::new()), io::read_to_string)?.trim()))
    }

    fn prefix(&self, join_user: bool) -> Vec<OsString> {
        let target = self.0.id().to_string();
        let user: &[&str] = if join_user { &["--user", "--preserve-credentials"] } else { &[] };
        let words = [&["nsenter", "--target", &target], user, &["--net", "--"]].concat();
        words.into_iter().map(OsString::from).collect()
    }
}

/// Runs the lines of `script` as commands of `ip` or `tc`.
fn batch(prefix: &[OsString], tool: &str, script: &str) -> io::Result<()> {
    // Debian keeps `tc` off an ordinary user's path.
    let mut path = std::env::var_os("PATH").unwrap_or_default();
    path.push(":/usr/sbin:/sbin");
    output(command(prefix, tool).args(["-batch", "-"]).env("PATH", path), script.as_bytes())
        .map(drop)
}
