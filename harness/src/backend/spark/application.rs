//! A running Spark application: its processes, and the requests that its driver answers.

use std::{
    collections::BTreeMap,
    env, fs,
    io::{self, Write},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::Command,
    sync::mpsc::RecvTimeoutError,
    time::{Duration, Instant},
};

use castally_scenario::Span;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Installation, driver::Driver, log::Log, private, setup::Setup, unwritable};
use crate::{
    backend::BackendError,
    interrupt,
    links::{self, Network},
};

/// The least time allowed for anything but a sample.
pub const PATIENCE: Duration = Duration::from_secs(180);
/// How long the driver may take to stop by itself, which completes an event log.
const GRACE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);

pub struct Application {
    /// Versions and settings, without secrets.
    pub environment: BTreeMap<String, String>,
    /// `None` once it has been stopped.
    driver: Option<Driver>,
    log: Log,
    scratch: TempDir,
    _network: Option<Network>,
}

/// Why a request has no answer.
enum Trouble {
    Interrupted,
    Late,
    Died,
    Refused(String),
}

impl Application {
    /// Returns once every executor has registered, with how long that took.
    pub fn start(setup: &Setup, timeout: Duration) -> Result<(Self, Duration), BackendError> {
        let installation = Installation::find(setup.spark.home.as_deref())?;
        let jar = installation.compile(castally_spark::sources::JOB)?;
        let hosts = setup.executors as usize + 1;
        let network = setup.link.map(|rate| Network::create(hosts, rate)).transpose()?;
        let scratch = TempDir::with_prefix("castally-spark-").map_err(unwritable)?;
        let log = Log::create(setup.secrets())?;

        let mut submit = submit(&installation, setup, network.as_ref(), scratch.path(), &log)
            .map_err(unwritable)?;
        submit.args(["--class", "castally.Main"]).arg(jar).arg(scratch.path());
        let began = Instant::now();
        let driver = Driver::spawn(submit, &log).map_err(|error| {
            BackendError::Unavailable(format!("cannot run spark-submit: {error}"))
        })?;
        let environment = setup.public_settings();
        let mut this = Self { environment, driver: Some(driver), log, scratch, _network: network };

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
        let driver = self.driver.as_mut().ok_or(Trouble::Died)?;
        // If the driver is gone, its replies end too, once the log has its last words.
        let _ = driver.requests.as_mut().map(|requests| writeln!(requests, "{request}"));
        let asked = Instant::now();
        let line = loop {
            match driver.replies.recv_timeout(POLL) {
                Ok(line) => break line,
                Err(_) if interrupt::requested() => return Err(Trouble::Interrupted),
                Err(RecvTimeoutError::Disconnected) => return Err(Trouble::Died),
                Err(_) if asked.elapsed() > timeout => return Err(Trouble::Late),
                Err(_) => {}
            }
        };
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
        let status = self.driver.take().and_then(|mut driver| driver.end());
        let cause = match trouble {
            Trouble::Interrupted => {
                anstream::eprintln!("{}", self.log.report("Spark was interrupted"));
                return BackendError::Interrupted;
            }
            Trouble::Late => late.into(),
            Trouble::Died => match status.and_then(|status| status.signal()) {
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
            driver.requests = None;
            while driver.replies.recv_timeout(GRACE).is_ok() {}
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
    for (key, value) in &settings {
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
