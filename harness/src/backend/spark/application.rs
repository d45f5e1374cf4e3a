//! A running Spark application: its processes, and the requests that its driver answers.

use std::{
    collections::BTreeMap,
    env, fs,
    io::{self, Write},
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use castally_process::{Conversation, NoReply};
use castally_redact::redact_setting;
use castally_scenario::Span;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    Installation,
    log::{Log, unwritable},
    private,
    setup::Setup,
};
use crate::{
    backend::BackendError,
    links::{self, Network},
};

/// The least time allowed for anything but a sample.
pub const PATIENCE: Duration = Duration::from_secs(180);
/// How long the driver may take to stop its application. That releases the executors, which on
/// Kubernetes only the driver can do, and completes an event log.
const GRACE: Duration = Duration::from_secs(25);
/// Starts each reply, as the JVM prints to standard output too.
const MARK: &str = "castally-reply ";

pub struct Application {
    /// Versions and settings, without secrets.
    pub environment: BTreeMap<String, String>,
    /// `None` once it has been stopped.
    driver: Option<Conversation>,
    has_master: bool,
    log: Log,
    scratch: TempDir,
    _network: Option<Network>,
}

/// Why a request has no answer.
enum Trouble {
    NoReply(NoReply),
    Refused(String),
}

impl Application {
    /// Returns once every executor has registered, with how long that took.
    pub fn start(setup: &Setup, timeout: Duration) -> Result<(Self, Duration), BackendError> {
        let installation = Installation::find(setup.spark.home.as_deref())?;
        let jar = installation.compile(castally_spark::sources::JOB)?;
        let hosts = setup.executors as usize + 1;
        let network = setup.link.map(|rate| Network::create(hosts, rate)).transpose()?;
        let private = fs::Permissions::from_mode(0o700);
        let scratch =
            tempfile::Builder::new().prefix("castally-spark-").permissions(private).tempdir();
        let scratch = scratch.map_err(unwritable)?;
        let log = Log::create(scratch.path())?;
        let environment = setup.public_settings();

        let mut submit = submit(&installation, setup, network.as_ref(), scratch.path(), &log)
            .map_err(unwritable)?;
        submit.args(["--class", "castally.Main"]).arg(jar).arg(scratch.path());
        submit.stderr(log.writer().map_err(unwritable)?);
        let mut printed = log.writer().map_err(unwritable)?;
        let began = Instant::now();
        let driver = Conversation::start(&mut submit, MARK, move |line| {
            if line != b"\n" {
                let _ = printed.write_all(line);
            }
        });
        let driver = Some(driver.map_err(|error| BackendError::Unavailable(error.to_string()))?);
        let has_master = setup.spark.master.is_some();
        let mut this = Self { environment, driver, has_master, log, scratch, _network: network };

        let request = json!({ "command": "start", "executors": setup.executors });
        let timeout = timeout.max(PATIENCE);
        let late = format!(
            "it did not have its {} executors after {}. A larger measure.timeout waits longer",
            setup.executors,
            Span(timeout)
        );
        let versions: BTreeMap<String, String> =
            this.exchange(&request, timeout).map_err(|trouble| {
                this.fail(trouble, "Spark did not start", &late, BackendError::Unavailable)
            })?;
        this.environment.extend(versions);
        Ok((this, began.elapsed()))
    }

    pub fn is_running(&self) -> bool {
        self.driver.is_some()
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Any error ends the application, whose state is then unknown.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Value,
        timeout: Duration,
    ) -> Result<T, BackendError> {
        self.log.skip_to_end();
        self.exchange(request, timeout).map_err(|trouble| {
            let late = format!("it did not answer within {} (measure.timeout)", Span(timeout));
            self.fail(trouble, "Spark failed", &late, BackendError::Point)
        })
    }

    /// The reason for a job's failure, fit to print.
    pub fn explain(&mut self, reason: &str) -> String {
        // The log adds nothing to a failure that the scenario asked for.
        if reason.contains(": injected ") { reason.into() } else { self.log.report(reason) }
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &Value,
        timeout: Duration,
    ) -> Result<T, Trouble> {
        let driver = self.driver.as_ref().ok_or(Trouble::NoReply(NoReply::Ended))?;
        driver.send(request.to_string());
        let line = driver.receive(timeout).map_err(Trouble::NoReply)?;
        let reply: Result<T, String> = serde_json::from_slice(&line)
            .map_err(|error| Trouble::Refused(format!("its reply cannot be read: {error}")))?;
        reply.map_err(Trouble::Refused)
    }

    fn fail(
        &mut self,
        trouble: Trouble,
        what: &str,
        late: &str,
        error: fn(String) -> BackendError,
    ) -> BackendError {
        // The private cluster is all in the driver's process group, so a kill leaves nothing.
        let grace = if self.has_master { GRACE } else { Duration::ZERO };
        let status = self.driver.take().map(|mut driver| driver.end(grace));
        let cause = match trouble {
            Trouble::NoReply(NoReply::Interrupted) => {
                eprintln!("{}", self.log.report("Spark was interrupted"));
                return BackendError::Interrupted;
            }
            Trouble::NoReply(NoReply::Late) => late.into(),
            Trouble::NoReply(NoReply::Ended) => match status.and_then(|status| status.signal()) {
                Some(signal) => format!("its driver was killed by signal {signal}"),
                None => self.log.cause().unwrap_or_else(|| "its driver ended".into()),
            },
            Trouble::Refused(cause) => cause,
        };
        error(self.log.report(&format!("{what}: {cause}")))
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        if let Some(mut driver) = self.driver.take() {
            driver.end(GRACE);
        }
    }
}

/// `spark-submit`, with all but the job.
fn submit(
    installation: &Installation,
    setup: &Setup,
    network: Option<&Network>,
    scratch: &Path,
    log: &Log,
) -> io::Result<Command> {
    let prefix = network.map(|network| network.enter(0)).unwrap_or_default();
    let mut submit = links::command(&prefix, installation.home().join("bin/spark-submit"));
    // Otherwise a driver that is out of memory may lose a thread and hang.
    let mut options = env::var_os("SPARK_SUBMIT_OPTS").unwrap_or_default();
    options.push(" -XX:+ExitOnOutOfMemoryError");
    submit.env("SPARK_SUBMIT_OPTS", options);
    submit.env("SPARK_HOME", installation.home()).env("JAVA_HOME", installation.java_home());

    let mut settings = setup.settings();
    let warehouse = format!("file:{}/warehouse", scratch.display());
    settings.entry("spark.sql.warehouse.dir".into()).or_insert(warehouse);
    // Given a properties file, spark-submit skips the cluster's defaults, so they go in first.
    let mut properties = Vec::new();
    if setup.spark.master.is_some() {
        let conf = env::var_os("SPARK_CONF_DIR");
        let conf = conf.map_or_else(|| installation.home().join("conf"), Into::into);
        properties = fs::read(conf.join("spark-defaults.conf")).unwrap_or_default();
    } else {
        let cluster = private::Cluster { installation, network, executors: setup.executors };
        for (key, value) in cluster.prepare(scratch, log.path(), &mut submit)? {
            settings.entry(key.into()).or_insert(value);
        }
    }
    // Once it has hidden a value, `redact` finds that value anywhere in Spark's log.
    for line in String::from_utf8_lossy(&properties).lines().filter(|it| it.starts_with("spark.")) {
        let (key, value) = line.split_once(['=', ':', ' ', '\t']).unwrap_or_default();
        redact_setting(key, value.trim_start_matches('=').trim().trim_start_matches("= "));
    }
    for (key, value) in &settings {
        redact_setting(key, value);
        write!(properties, "\n\n{}={}", escape(key), escape(value))?;
    }
    // A file that only this user can read keeps secrets off the command line.
    let (mut file, path) = tempfile::NamedTempFile::new_in(scratch)?.keep()?;
    file.write_all(&properties)?;
    submit.arg("--properties-file").arg(path);
    Ok(submit)
}

/// Text as a key or value of a Java properties file.
fn escape(text: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || byte == b'.' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(unit).collect()
}
