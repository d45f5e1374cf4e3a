//! One run of an application's command, under the probe.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant, SystemTime},
};

use castally_process::{Process, Unfinished};
use castally_redact::{redact, redact_words};
use castally_scenario::{App, Scenario, Span};
use castally_spark::{
    Jdk,
    sources::{AGENT, PROBE},
};
use tempfile::TempDir;

use crate::{AppError, AppFault, recording::Recording, sandbox::Sandbox};

/// How much of the end of the job's own output is searched for why it failed.
const LOG_BYTES: u64 = 256 << 10;
const LOG_LINES: usize = 8;
const LONGEST_LINE: usize = 300;
const NO_NETWORK: [&str; 6] = [
    "Network is unreachable",
    "UnknownHostException",
    "Name or service not known",
    "Temporary failure in name resolution",
    "Connection refused",
    "Could not connect",
];

/// Whether a run's time is of interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The JVM is left as the job sets it.
    AsItIs,
    /// The JVM is set to start fast, which suits a short job.
    QuickStart,
}

pub struct Application {
    pub(crate) app: App,
    pub(crate) sandbox: Sandbox,
    /// Absolute.
    pub(crate) folder: PathBuf,
    spark: castally_scenario::Spark,
    timeout: Duration,
    agent: PathBuf,
    python: PathBuf,
}

pub struct Run {
    pub recording: Recording,
    pub time: Duration,
    /// How the command ended and what it said last, if it did not succeed.
    pub failure: Option<String>,
    pub(crate) log: String,
    pub(crate) scratch: TempDir,
}

impl Run {
    /// The version of Spark that it ran on.
    pub fn spark_version(&self) -> Option<&str> {
        self.recording.contexts.values().next().map(|context| &*context.version)
    }

    /// The path that `{out}` stood for.
    pub(crate) fn out(&self) -> PathBuf {
        self.scratch.path().join("out")
    }
}

impl Application {
    pub fn new(scenario: &Scenario, app: &App) -> Result<Self, AppError> {
        // So that these are hidden wherever the job repeats them.
        for (name, value) in
            env::vars_os().filter(|(name, _)| !name.to_string_lossy().ends_with("PWD"))
        {
            if castally_redact::is_secret(&name.to_string_lossy()) {
                castally_redact::redact_setting(&name.to_string_lossy(), &value.to_string_lossy());
            }
        }
        redact_words(&app.command_for(Path::new("")));
        let folder = Path::new(".").join(&app.folder).canonicalize().map_err(|error| {
            AppError::CannotRun(format!("cannot enter {}: {error}", app.folder.display()))
        })?;
        Ok(Self {
            app: app.clone(),
            sandbox: Sandbox::new(app.network)?,
            folder,
            spark: scenario.spark.clone(),
            timeout: scenario.measure.timeout.0,
            agent: Jdk::find()?.compile(AGENT, None)?,
            python: PROBE.unpack()?.join("python"),
        })
    }

    pub(crate) fn shown_command(&self) -> String {
        self.app.without_secrets().command.join(" ")
    }

    /// A run without faults, which must succeed.
    pub fn run_clean(&self, pace: Pace) -> Result<Run, AppError> {
        let run = self.run(&[], pace)?;
        match &run.failure {
            Some(failure) => Err(AppError::Failed(format!("with no fault, {failure}"))),
            None => Ok(run),
        }
    }

    pub fn run(&self, faults: &[AppFault], pace: Pace) -> Result<Run, AppError> {
        let scratch = tempfile::Builder::new().prefix("castally-").tempdir()?;
        let path = |name: &str| scratch.path().join(name);
        fs::write(path("faults"), String::from_iter(faults.iter().map(|it| format!("{it}\n"))))?;
        fs::write(path("settings"), self.settings(pace)?)?;
        fs::write(path("events"), "")?;
        let mut command = self.command(scratch.path(), pace);
        let log = File::create(path("log"))?;
        command.stdout(log.try_clone()?).stderr(log);

        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let (began, mut process) = (Instant::now(), Process::start(&mut command)?);
        let ended = process.wait(self.timeout);
        let (time, log) = (began.elapsed(), end_of(&path("log"))?);
        let events = BufReader::new(File::open(path("events"))?);
        let read = |name: &str| fs::read_to_string(path(name));
        let (refusal, blind) = (read("refused"), read("blind").unwrap_or_default());
        // The supervisor ends whatever is left once its input closes.
        process.stdin = None;
        process.stop(Duration::from_secs(5));
        let ending = match ended {
            Err(Unfinished::Interrupted) => return Err(AppError::Interrupted),
            Err(Unfinished::Late) => {
                Some(format!("did not end within measure.timeout ({})", Span(self.timeout)))
            }
            Ok(status) => (!status.success()).then(|| format!("ended with {status}")),
        };
        if let Ok(reason) = refusal {
            return Err(AppError::CannotRun(redact(reason.trim())));
        }
        let mut recording = Recording::read(events, &self.folder, since_1970, faults)?;
        recording
            .gaps
            .extend(blind.lines().map(|it| format!("the probe missed something: {}", redact(it))));
        let failure = ending.map(|ending| self.explain(&ending, &log));
        if recording.contexts.is_empty() {
            let failure = failure.map_or(String::new(), |it| format!(": {it}"));
            return Err(AppError::CannotRun(format!(
                "no Spark driver started, so nothing was checked{failure}"
            )));
        }
        Ok(Run { recording, time, failure, log, scratch })
    }

    fn command(&self, scratch: &Path, pace: Pace) -> Command {
        let out = scratch.join("out");
        let mut command = self.sandbox.command(scratch, &self.app.command_for(&out));
        let before = |own: OsString, separator: &str, name: &str| {
            let parts = [Some(own), env::var_os(name).filter(|it| !it.is_empty())];
            Vec::from_iter(parts.into_iter().flatten()).join(separator.as_ref())
        };
        // Processes of different sandboxes have equal ids, and would share a file of counters.
        let mut java = format!("\"-javaagent:{}\" -XX:-UsePerfData", self.agent.display());
        if pace == Pace::QuickStart {
            // The quick compiler, and the serial collector unless the job names another.
            java += " -XX:+NeverActAsServerClassMachine -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";
        }
        command
            .current_dir(&self.folder)
            .env("CASTALLY_OUT", out)
            .env("CASTALLY_PROBE", scratch)
            .env("CASTALLY_PROGRAM", self.sandbox.program())
            .env("CASTALLY_PYTHON", &self.python)
            .env("JAVA_TOOL_OPTIONS", before(java.into(), " ", "JAVA_TOOL_OPTIONS"))
            .env("PYTHONPATH", before(self.python.clone().into(), ":", "PYTHONPATH"))
            .env("SPARK_LOCAL_DIRS", scratch.join("local"))
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env("SPARK_LOCAL_HOSTNAME", "localhost")
            .envs(self.spark.home.iter().map(|home| ("SPARK_HOME", home)))
            .envs(self.spark.conf.get("spark.driver.memory").map(|it| ("SPARK_DRIVER_MEMORY", it)));
        command
    }

    /// A line for each setting: whether it overrides the job's own, its name and its value.
    fn settings(&self, pace: Pace) -> Result<String, AppError> {
        let master = self.spark.master.iter().map(|master| ("spark.master", master));
        let mut lines = String::new();
        for (name, value) in self.spark.conf.iter().map(|(name, it)| (&**name, it)).chain(master) {
            if name.contains(['\t', '\n', '\r']) || value.contains(['\n', '\r']) {
                return Err(AppError::CannotRun(format!(
                    "the setting {name:?} holds a line break"
                )));
            }
            lines += &format!("set\t{name}\t{value}\n");
        }
        lines += "default\tspark.ui.showConsoleProgress\tfalse\n";
        if pace == Pace::QuickStart {
            lines += "default\tspark.ui.enabled\tfalse\n";
        }
        Ok(lines)
    }

    fn explain(&self, ending: &str, log: &str) -> String {
        let is_noise = |line: &&str| {
            let frame = ["at ", "... ", "^", "Picked up JAVA_TOOL_OPTIONS"];
            line.trim().is_empty()
                || frame.iter().any(|it| line.trim_start().starts_with(it))
                || line.contains(" INFO ")
        };
        let lines = Vec::from_iter(log.lines().filter(|line| !is_noise(line)));
        let mut text = format!("the command {ending}");
        if !self.app.network && NO_NETWORK.iter().any(|sign| log.contains(sign)) {
            text += ". It seems to need the network, and has only a loopback of its own. If it may \
                     safely reach others many times, add --set app.network=true";
        }
        text += if lines.is_empty() { "" } else { ". It last printed:" };
        for line in &lines[lines.len().saturating_sub(LOG_LINES)..] {
            text += &format!("\n  {}", String::from_iter(redact(line).chars().take(LONGEST_LINE)));
        }
        text
    }
}

fn end_of(log: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES)))?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
