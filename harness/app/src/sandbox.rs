//! Gives a command a loopback of its own, and ends all its processes when castally ends.
//!
//! `unshare` makes the namespaces. Their first process is castally again, as [`supervise`]. It
//! holds a pipe from the castally outside, and so notices even a SIGKILL.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    process::{self, Command, Stdio},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use rustix::{
    net::{self, AddressFamily, RecvFlags, SendFlags, SocketType},
    process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait},
};

use crate::AppError;

pub const SUPERVISE: &str = "--supervise";
const ISOLATED: &str = "isolated";

/// PySpark's JVM outlives its Python by a moment, in which it still reports.
const GRACE: Duration = Duration::from_secs(10);

const AS_USER: &[&str] = &["--user", "--map-current-user", "--keep-caps"];
/// With these, the kernel itself ends every process when the first one ends.
const OWN_PROCESSES: &[&str] = &["--pid", "--fork", "--kill-child", "--mount-proc"];

/// Spark looks for an address of its own unless it is given one.
const WITHOUT_INTERFACES: [&str; 3] =
    ["env", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost"];

/// Held by the thread that ends the supervisor, so that the other does not cut its clean-up short.
static ENDING: Mutex<()> = Mutex::new(());

pub struct Sandbox {
    program: PathBuf,
    /// The options of `unshare`. Without any, it is not used.
    options: Vec<&'static str>,
}

impl Sandbox {
    /// The strongest that the system allows.
    pub fn new(may_use_network: bool) -> Result<Self, AppError> {
        let network: &[&str] = if may_use_network { &[] } else { &["--net"] };
        let mut complaint = String::new();
        for processes in [OWN_PROCESSES, &[]] {
            for user in [&[], AS_USER] {
                let options = [user, network, processes].concat();
                let sandbox = Self { program: env::current_exe()?, options };
                let mut trial = sandbox.command(Path::new(""), &[]);
                match castally_process::output(&mut trial, &[]) {
                    Ok(_) => return Ok(sandbox),
                    Err(error) => complaint = error.to_string(),
                }
            }
        }
        Err(AppError::CannotRun(format!(
            "this system does not let castally give the job a network of its own ({complaint}). \
             The job runs several times and its tasks run twice, so it must not reach a real \
             database or bucket. If that is safe for this job, add --set app.network=true"
        )))
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Runs `words` for as long as its standard input stays open, and else removes `scratch`.
    pub fn command(&self, scratch: &Path, words: &[String]) -> Command {
        let mut command = Command::new(if self.options.is_empty() {
            &self.program
        } else {
            Path::new("unshare")
        });
        if !self.options.is_empty() {
            command.args(&self.options).arg(&self.program);
        }
        let network = if self.options.contains(&"--net") { ISOLATED } else { "" };
        command.args([SUPERVISE, network]).arg(scratch).args(words).stdin(Stdio::piped());
        command
    }

    /// What to put before a helper that loads the job's code, so that it reaches no network either.
    pub fn prefix(&self) -> Vec<OsString> {
        let options = self.options.iter().filter(|it| !OWN_PROCESSES.contains(it));
        let words =
            ["unshare"].iter().chain(options).chain(&WITHOUT_INTERFACES).map(OsString::from);
        words.filter(|_| self.options.contains(&"--net")).collect()
    }
}

/// Runs the command among `arguments`, and gives its exit code once all that it started has ended.
pub fn supervise(arguments: &[OsString]) -> io::Result<i32> {
    let [network, scratch, command @ ..] = arguments else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    if network == ISOLATED {
        raise_loopback()?;
    }
    set_child_subreaper(Some(getpid()))?;
    let [program, arguments @ ..] = command else { return Ok(0) };
    let started = Command::new(program).args(arguments).stdin(Stdio::null()).spawn();
    let main = Pid::from_child(&started.map_err(|error| {
        io::Error::other(format!("cannot start {}: {error}", program.display()))
    })?);
    let scratch = PathBuf::from(scratch);
    thread::spawn(move || {
        let _ = io::stdin().read_to_end(&mut Vec::new());
        let _ending = ENDING.lock();
        end_descendants();
        let _ = fs::remove_dir_all(scratch);
        process::exit(137);
    });
    let code = wait_for(main);
    let _ending = ENDING.lock();
    end_descendants();
    code
}

/// The exit code of `main`, once what it started has had time to end.
fn wait_for(main: Pid) -> io::Result<i32> {
    let code = loop {
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(pid, _)| *pid == main) {
            break status.exit_status().or(status.terminating_signal().map(|it| 128 + it));
        }
    };
    let ended = Instant::now();
    while wait(WaitOptions::NOHANG).is_ok() && ended.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(2));
    }
    Ok(code.unwrap_or(1))
}

/// Orphans become this process's children, so killing its children again and again ends them all.
fn end_descendants() {
    while wait(WaitOptions::NOHANG).is_ok() {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let lists = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
        for child in Vec::from_iter(lists).join(" ").split_whitespace().flat_map(str::parse) {
            let _ = Pid::from_raw(child).map(|child| kill_process(child, Signal::KILL));
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// `ip link set lo up`, which a slim image has no `ip` for.
fn raise_loopback() -> io::Result<()> {
    const NEW_LINK: u16 = 16;
    const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
    const LOOPBACK: u32 = 1;
    const UP: u32 = 1;
    let header =
        [&32u32.to_ne_bytes()[..], &NEW_LINK.to_ne_bytes(), &REQUEST_AND_ACKNOWLEDGE.to_ne_bytes()];
    // Sequence, port, family, interface, flags, and which flags to change.
    let rest = [0, 0, 0, LOOPBACK, UP, UP].map(u32::to_ne_bytes);
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(&socket, &[header.concat(), rest.concat()].concat(), SendFlags::empty())?;
    let mut reply = [0; 64];
    net::recv(&socket, &mut reply[..], RecvFlags::empty())?;
    match i32::from_ne_bytes([reply[16], reply[17], reply[18], reply[19]]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
