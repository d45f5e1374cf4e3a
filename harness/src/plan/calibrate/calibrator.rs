//! Runs broadcasts and jobs for real, each checked against the oracle like any point.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use castally_results::{Point, Verdict, counted};
use castally_scenario::{
    BlockSize, Broadcast, Cluster, LinkRate, MAIN_TABLE, Scenario, Shape, Size, SparkApi,
    SparkSerializer,
    data::{Contents, Data, DataStore},
};
use indicatif::ProgressBar;

use super::figures::Figures;
use crate::{
    Castally,
    backend::{Backend, BackendError, BackendName},
    failure::Failure,
    links::Network,
    measure::{self, Measurement},
    observation::{BroadcastSeen, Observation},
    plan::{
        calibration::Memory,
        case::{Case, Codec, Encoding, Settings, Site},
        question::Question,
    },
};

const SAMPLES: u32 = 5;
/// A process grows its heap, page by page, in each of its first three broadcasts.
const WARMUP: u32 = 3;
const ROUNDS: u32 = 3;
const SAMPLES_IN_A_ROUND: u32 = 2;

pub struct Calibrator<'a> {
    castally: &'a Castally,
    backend: Box<dyn Backend>,
    store: DataStore,
    progress: &'a ProgressBar,
    pub(super) subject: &'a Question,
    pub(super) on_spark: bool,
    pub(super) quick: bool,
}

impl<'a> Calibrator<'a> {
    pub fn new(
        castally: &'a Castally,
        subject: &'a Question,
        backend: BackendName,
        quick: bool,
        progress: &'a ProgressBar,
    ) -> Result<Self, Failure> {
        let on_spark = backend == BackendName::Spark;
        let backend = castally.backend(backend).map_err(Failure::could_not_run)?;
        let store = DataStore::default();
        Ok(Self { castally, backend, store, progress, subject, on_spark, quick })
    }

    fn has_own_cluster(&self) -> bool {
        self.on_spark && self.subject.scenario.spark.master.is_some()
    }

    /// Whether runs may use shaped links.
    pub(super) fn can_shape(&self) -> bool {
        !self.on_spark && !self.quick && Network::create(2, LinkRate(1 << 30)).is_ok()
    }

    /// The executors of jobs. Each has a core to itself, so that times are those of one core.
    pub(super) fn executors(&self) -> u32 {
        let asked = self.subject.scenario.cluster.executors;
        if self.has_own_cluster() { asked } else { asked.min(measure::machine().cores) }
    }

    /// The cluster that such a run has. A master's links are taken to be the plan's.
    pub(super) fn site(&self, executors: u32, link: Option<LinkRate>) -> Site {
        if self.has_own_cluster() {
            return Site::planned(&self.subject.scenario.plan, executors);
        }
        Site {
            executors,
            cores: 1,
            executors_per_host: 1,
            link,
            latency: Duration::ZERO,
            shared_cores: Some(measure::machine().cores),
        }
    }

    /// A scenario with no job to speak of, whose only table is sent with `settings`.
    pub(super) fn bare(&self, settings: Settings, site: Site) -> Scenario {
        let own = &self.subject.scenario;
        let mut scenario = Scenario { seed: own.seed, ..Scenario::default() };
        (scenario.input.records, scenario.input.partitions) = (1, 1);
        scenario.spark = own.spark.clone();
        scenario.measure.timeout = own.measure.timeout;
        scenario.measure.samples = if self.quick { 1 } else { SAMPLES };
        scenario.measure.warmup = u32::from(!self.quick || self.on_spark);
        scenario.cluster = Cluster {
            executors: site.executors,
            link: site.link.filter(|_| site.shared_cores.is_some()),
            ..Cluster::default()
        };
        let Settings { codec: Codec { serializer, compression }, strategy, block_size } = settings;
        let mut table = Broadcast {
            entries: Some(1),
            compression,
            strategy,
            block_size: block_size.map_or(BlockSize::Auto, |size| BlockSize::Fixed(Size(size))),
            ..Broadcast::default()
        };
        match serializer {
            Encoding::Java | Encoding::Pickle => scenario.spark.serializer = SparkSerializer::Java,
            Encoding::Kryo => scenario.spark.serializer = SparkSerializer::Kryo,
            Encoding::Engine(serializer) => table.serializer = serializer,
        }
        scenario.broadcasts.insert(MAIN_TABLE.into(), table);
        scenario
    }

    pub(super) fn data(&mut self, scenario: &Scenario) -> Result<Data, Failure> {
        let data = self.store.data(scenario, &self.castally.kinds.usages());
        data.map_err(|error| Failure::BadInput(error.into()))
    }

    /// What `table` holds in `scenario`, without the job's input.
    pub(super) fn contents(
        &mut self,
        scenario: &Scenario,
        table: Broadcast,
    ) -> Result<Arc<Contents>, Failure> {
        contents(&mut self.store, scenario, table)
    }

    /// The cases take turns, each time on a fresh cluster, so that a busy moment on the machine
    /// spoils a few samples of many cases and not all the samples of one.
    pub(super) fn broadcasts(
        &mut self,
        cases: &[(Case, Arc<Contents>)],
        rounds: u32,
    ) -> Result<Vec<Figures>, Failure> {
        let mut all = Vec::from_iter(cases.iter().map(|_| Figures::default()));
        for _ in 0..rounds {
            for (figures, (case, contents)) in all.iter_mut().zip(cases) {
                let (mut scenario, data) = self.point(*case, contents)?;
                if !self.quick && !self.on_spark {
                    (scenario.measure.warmup, scenario.measure.samples) =
                        (WARMUP, SAMPLES_IN_A_ROUND);
                }
                let executors = counted(case.site.executors as usize, "executor");
                let what = format!("{} to {executors}", case.settings);
                figures.include(self.run(&what, &scenario, &data)?);
            }
        }
        Ok(all)
    }

    /// On Spark a fresh cluster takes too long.
    pub(super) fn rounds(&self) -> u32 {
        if self.quick || self.on_spark { 1 } else { ROUNDS }
    }

    /// The peak memory of a broadcast that need not be timed.
    pub(super) fn memory(
        &mut self,
        case: Case,
        contents: &Arc<Contents>,
    ) -> Result<Memory, Failure> {
        let (mut scenario, data) = self.point(case, contents)?;
        (scenario.measure.warmup, scenario.measure.samples) = (0, 1);
        let mut figures = Figures::default();
        for _ in 0..self.rounds() {
            figures.include(self.run("memory", &scenario, &data)?);
        }
        Ok(figures.peak_memory())
    }

    /// The encoded size, which on the engine needs no real run.
    pub(super) fn wire(&mut self, case: Case, contents: &Arc<Contents>) -> Result<f64, Failure> {
        let (scenario, data) = self.point(case, contents)?;
        if self.on_spark {
            return Ok(self
                .run("the encoded size", &scenario, &data)?
                .get("broadcast.encoded_bytes"));
        }
        let seen = self.simulate(&scenario, &data)?;
        Ok(seen.broadcasts.iter().filter_map(|table| table.encoded_bytes).sum::<u64>() as f64)
    }

    fn point(&mut self, case: Case, contents: &Arc<Contents>) -> Result<(Scenario, Data), Failure> {
        let mut scenario = self.bare(case.settings, case.site);
        let mut data = self.data(&scenario)?;
        data.tables.insert(MAIN_TABLE.into(), vec![Arc::clone(contents)]);
        let shape = match **contents {
            Contents::Map { .. } => Shape::Map,
            Contents::Records { .. } => Shape::Records,
            Contents::Floats(_) => Shape::Floats,
            Contents::Bytes(_) => Shape::Bytes,
        };
        if shape == Shape::Bytes {
            scenario.spark.api = SparkApi::Rdd;
        }
        for table in scenario.broadcasts.values_mut() {
            (table.shape, table.entries, table.size) = (shape, None, Size(contents.bytes()));
        }
        Ok((scenario, data))
    }

    /// Why the backend cannot run `scenario`, as an error.
    pub(super) fn accepts(&self, scenario: &Scenario) -> Result<(), Failure> {
        match self.backend.support(scenario).unsupported.join(" ") {
            reasons if reasons.is_empty() => Ok(()),
            reasons => Err(Failure::bad_input(format!("cannot calibrate: {reasons}"))),
        }
    }

    pub(super) fn run(
        &mut self,
        what: &str,
        scenario: &Scenario,
        data: &Data,
    ) -> Result<Figures, Failure> {
        self.accepts(scenario)?;
        self.progress.set_message(format!("measuring {what}"));
        let failed =
            |why: String| Failure::could_not_run(format!("the run of {what} failed: {why}"));
        let (point, seen) = self.visit(scenario, data).map_err(|error| match error {
            BackendError::Point(why) => failed(why),
            other => Failure::could_not_run(other),
        })?;
        match point.verdict {
            Verdict::Pass => Ok(Figures { visits: vec![point], seen }),
            _ => Err(failed(point.problems.join("; "))),
        }
    }

    fn visit(
        &mut self,
        scenario: &Scenario,
        data: &Data,
    ) -> Result<(Point, BroadcastSeen), BackendError> {
        let support = self.backend.support(scenario);
        let mut measurement = Measurement::new(self.castally, scenario, data, &support);
        let mut visit = measurement.open(self.backend.as_mut())?;
        // The sizes that only Spark tells are no metrics, and its compiler gains by one more pass.
        let seen = if self.on_spark { visit.sample()?.broadcasts.pop() } else { None };
        measurement.warm_up(visit.as_mut())?;
        for _ in 0..scenario.measure.samples {
            measurement.sample(visit.as_mut())?;
        }
        measurement.close(visit)?;
        Ok((measurement.finish(), seen.unwrap_or_default()))
    }

    fn simulate(&self, scenario: &Scenario, data: &Data) -> Result<Observation, Failure> {
        let sample = || self.castally.backend(BackendName::Sim)?.open(scenario, data)?.sample();
        sample().map_err(Failure::could_not_run)
    }

    /// The bytes that the job exchanges with the driver, which only the simulator counts.
    pub(super) fn traffic(&self, scenario: &Scenario, data: &Data) -> Result<f64, Failure> {
        let mut scenario = scenario.clone();
        // With one executor, nothing is shuffled between hosts.
        scenario.cluster.executors = 1;
        let seen = self.simulate(&scenario, data)?;
        let tables: u64 = seen.broadcasts.iter().filter_map(|table| table.driver_bytes).sum();
        Ok(seen.traffic.unwrap_or_default().bytes.saturating_sub(tables) as f64)
    }
}

/// What `table` holds in `scenario`, without the job's input.
pub(crate) fn contents(
    store: &mut DataStore,
    scenario: &Scenario,
    mut table: Broadcast,
) -> Result<Arc<Contents>, Failure> {
    table.key = table.file.as_ref().map(|_| table.file_key(&scenario.input).clone());
    table.lookup_by = None;
    (table.reload_every, table.reload_files) = (None, Vec::new());
    let broadcasts = BTreeMap::from([(MAIN_TABLE.into(), table)]);
    let mut alone = Scenario { seed: scenario.seed, broadcasts, ..Scenario::default() };
    alone.input.records = 1;
    let data = store.data(&alone, &[]).map_err(|error| Failure::BadInput(error.into()))?;
    Ok(Arc::clone(&data.tables[MAIN_TABLE][0]))
}
