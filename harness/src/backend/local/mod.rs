//! The engine on real processes: a driver that is the harness's child, and its executors.

mod child;
mod driver_process;
mod files;
mod protocol;
mod vitals;

use std::{
    collections::BTreeMap,
    io,
    net::Ipv4Addr,
    path::PathBuf,
    time::{Duration, Instant},
};

use castally_scenario::{Scenario, data::Data};
pub(crate) use child::serve_if_child;
use tempfile::TempDir;

use self::{
    driver_process::{DriverProcess, Silence},
    files::Files,
    protocol::{Brief, Reply, Request},
};
use super::{Backend, BackendError, Subject, Support};
use crate::{
    Castally,
    links::{MAX_HOSTS, Network},
    observation::{Leftover, Observation},
    program::{Outline, Resume},
};

/// The driver gives up at `measure.timeout` and says why. This is for one that cannot.
const GRACE: Duration = Duration::from_secs(5);

pub struct Local {
    castally: Castally,
    program: PathBuf,
    files: Files,
}

fn unavailable(error: io::Error) -> BackendError {
    BackendError::Unavailable(format!("could not set up the local cluster: {error}"))
}

impl Local {
    pub fn new(castally: &Castally) -> Result<Self, BackendError> {
        let program = std::env::current_exe().map_err(unavailable)?;
        Ok(Self { castally: castally.clone(), program, files: Files::default() })
    }
}

impl Backend for Local {
    fn support(&self, scenario: &Scenario) -> Support {
        let mut unsupported = Vec::new();
        if scenario.cluster.latency.is_some() {
            unsupported.push("cluster.latency exists only on --backend sim".into());
        }
        if scenario.cluster.link.is_some() && scenario.cluster.executors as usize >= MAX_HOSTS {
            unsupported.push(format!(
                "shaped links join at most {} executors; use --backend sim",
                MAX_HOSTS - 1
            ));
        }
        Support {
            unsupported,
            ignored_keys: vec!["spark.".into(), "plan.".into()],
            ..Support::default()
        }
    }

    fn open(&mut self, scenario: &Scenario, data: &Data) -> Result<Box<dyn Subject>, BackendError> {
        let hosts = scenario.cluster.executors as usize + 1;
        let network = scenario.cluster.link.map(|rate| Network::create(hosts, rate)).transpose()?;
        let outline = Outline::of(&self.castally, scenario, &data.input);
        let (folder, data) = self.files.prepare(data).map_err(unavailable)?;
        let brief = Brief {
            scenario: scenario.clone(),
            outline,
            data,
            program: self.program.clone(),
            listen: network
                .as_ref()
                .map_or(Ipv4Addr::LOCALHOST.into(), |network| network.address(0)),
            executor_prefixes: network
                .iter()
                .flat_map(|network| (1..hosts).map(|host| network.switch(host)))
                .collect(),
        };
        brief.write(folder.path()).map_err(unavailable)?;
        let mut visit =
            LocalSubject { driver: None, cluster_start: Duration::ZERO, brief, folder, network };
        visit.cluster_start = visit.persevere(|visit, deadline, _| visit.start(deadline))?;
        Ok(Box::new(visit))
    }
}

struct LocalSubject {
    /// Before the folder and the network, so that it ends before they go.
    driver: Option<DriverProcess>,
    cluster_start: Duration,
    brief: Brief,
    folder: TempDir,
    network: Option<Network>,
}

impl LocalSubject {
    /// Starts a driver, and returns how long it took until its executors had joined.
    fn start(&mut self, deadline: Instant) -> Result<Duration, Silence> {
        self.driver = None;
        let prefix = self.network.as_ref().map_or(Vec::new(), |network| network.enter(0));
        let began = Instant::now();
        let driver = self.driver.insert(DriverProcess::spawn(
            &prefix,
            &self.brief.program,
            self.folder.path(),
        )?);
        driver.reply(deadline)?;
        let started = began.elapsed();
        driver.reply(deadline).map(|_| started)
    }

    fn ask(&mut self, request: &Request, deadline: Instant) -> Result<Reply, Silence> {
        if self.driver.is_none() {
            self.start(deadline)?;
        }
        self.driver.as_mut().map_or(Err(Silence::Hung), |driver| driver.ask(request, deadline))
    }

    /// A stream's driver is there to be killed, so `attempt` runs again whenever it is, and is
    /// told whether it was.
    fn persevere<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Instant, bool) -> Result<T, Silence>,
    ) -> Result<T, BackendError> {
        let deadline = Instant::now() + self.brief.scenario.measure.timeout.0 + GRACE;
        let mut killed = false;
        loop {
            let outcome = attempt(self, deadline, killed);
            if outcome.is_err() {
                self.driver = None;
            }
            match outcome {
                Err(Silence::Killed)
                    if self.brief.scenario.stream.is_some() && Instant::now() < deadline =>
                {
                    killed = true
                }
                outcome => return outcome.map_err(BackendError::from),
            }
        }
    }
}

impl Subject for LocalSubject {
    fn cluster_start(&self) -> Option<Duration> {
        Some(self.cluster_start)
    }

    fn environment(&self) -> BTreeMap<String, String> {
        let build = if cfg!(debug_assertions) { "debug" } else { "release" };
        [("engine.build".into(), build.into())].into()
    }

    fn sample(&mut self) -> Result<Observation, BackendError> {
        self.persevere(|visit, deadline, _| visit.ask(&Request::Clear, deadline))?;
        let mut resume = Resume::default();
        // When the sample had run for `resume.elapsed`.
        let mut last_heard = Instant::now();
        self.persevere(|visit, deadline, killed| {
            resume.killed_from_outside = killed;
            loop {
                if visit.driver.is_none() {
                    visit.start(deadline)?;
                    resume.elapsed += std::mem::replace(&mut last_heard, Instant::now()).elapsed();
                }
                match visit.ask(&Request::Sample(resume.clone()), deadline)? {
                    Reply::Sampled(observation) => return Ok(*observation),
                    Reply::Crashing(crashed) => (resume, last_heard) = (crashed, Instant::now()),
                    _ => return Err(Silence::Failed("the driver gave no observation".into())),
                }
                visit.driver = None;
            }
        })
    }

    fn close(mut self: Box<Self>) -> Result<Vec<Leftover>, BackendError> {
        let Reply::Closed(mut leftovers) =
            self.persevere(|visit, deadline, _| visit.ask(&Request::Close, deadline))?
        else {
            return Err(BackendError::Point("the driver did not close".into()));
        };
        let strays = self.driver.take().is_some_and(DriverProcess::leaves_processes);
        let files = protocol::unknown_files(self.folder.path()).map_err(unavailable)?;
        for (what, count) in [("process groups", u64::from(strays)), ("temporary files", files)] {
            leftovers.extend((count > 0).then(|| Leftover {
                holder: "this machine".into(),
                what: what.into(),
                count,
            }));
        }
        Ok(leftovers)
    }
}
