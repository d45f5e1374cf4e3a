//! The time of a broadcast, from the engine's own driver and executors in virtual time.

use std::{
    sync::{
        PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use castally_engine::{
    self as engine, Blank, Broadcast, BroadcastOptions, Cluster, Config, Costs, Registry, Source,
    Task, TaskError,
};
use castally_results::statistics::median;
use castally_scenario::Strategy;
use serde::{Deserialize, Serialize};

use super::predictor::Model;
use crate::{
    failure::Failure,
    interrupt,
    links::Link,
    plan::{
        Effort,
        case::{Case, Settings},
    },
};

/// Less than this would travel as a bare message, which takes no bandwidth in the simulator.
const PACKET: f64 = 1500.0;
/// Virtual time ends after some centuries, and long before then only the order of size matters.
const LONGEST: f64 = 1e7;
/// `torrent` draws its holders, so a small simulation is repeated, up to this many transfers.
const REPEATED_TRANSFERS: f64 = 10_000.0;

/// The lookup with which `broadcast.ready` ends.
#[derive(Serialize, Deserialize)]
struct Read(Broadcast<Blank>);

impl Source for Read {
    type Out = ();

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = ()> + 't, TaskError> {
        task.read(&self.0).map(|_| std::iter::empty())
    }
}

impl Model<'_> {
    /// Predicts `broadcast.ready`.
    ///
    /// A simulation costs its blocks times its executors. Past a limit, two with fewer blocks
    /// give the time that each further block adds.
    pub fn ready(&self, case: Case) -> Result<f64, Failure> {
        let case = case.with(Settings { block_size: Some(case.block_size()), ..case.settings });
        let (block, wire) = (self.wire_block(case), self.wire(case));
        let most = block * self.most_blocks(case.site.executors);
        let of_wire = |wire: f64| case.sized((wire / self.wire_per_byte(case)).ceil() as u64);
        let overlapping = if wire <= most {
            self.simulated(case)?
        } else {
            let (half, full) =
                (self.simulated(of_wire(most / 2.0))?, self.simulated(of_wire(most))?);
            // A few blocks can hide behind latency, but many cannot outrun the slowest stage.
            let codec = self.codec(case);
            let coding = codec.encode_per_byte.max(codec.decode_per_byte * case.site.crowding());
            let least = (coding / self.wire_per_byte(case)).max(1.0 / case.site.goodput());
            let per_byte = ((full - half) / (most / 2.0)).max(least);
            full + (wire - most) * per_byte
        };
        Ok(overlapping + self.serial_parts(case))
    }

    fn most_blocks(&self, executors: u32) -> f64 {
        let (transfers, least) = match self.effort {
            Effort::Quick => (2_000, 4),
            Effort::Usual => (150_000, 32),
            Effort::EveryBlock => return f64::INFINITY,
        };
        f64::from((transfers / executors).clamp(least, 1024) & !1)
    }

    /// Simulates these on every core, so that [`ready`](Self::ready) then knows them.
    pub fn prepare(&self, cases: &[Case]) -> Result<(), Failure> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mine = std::iter::from_fn(|| cases.get(next.fetch_add(1, Ordering::Relaxed)));
            mine.map(|&case| self.ready(case)).try_for_each(|ready| ready.map(drop))
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..cores.min(8)).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn simulated(&self, case: Case) -> Result<f64, Failure> {
        let known = || self.simulated.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&seconds) = known().get(&case) {
            return Ok(seconds);
        }
        if interrupt::requested() {
            return Err(Failure::could_not_run("interrupted"));
        }
        let estimate = self.estimate(case).seconds;
        if estimate > LONGEST {
            return Ok(estimate);
        }
        let blocks = (self.wire(case) / self.wire_block(case)).ceil().max(1.0);
        let repeats = match (case.settings.strategy, self.effort) {
            (Strategy::Torrent, Effort::Usual | Effort::EveryBlock) => {
                (REPEATED_TRANSFERS / blocks / f64::from(case.site.executors)).clamp(1.0, 15.0)
            }
            _ => 1.0,
        };
        let times = (0..repeats as u64).map(|seed| self.simulate(case, estimate, seed));
        let times: Vec<f64> = times
            .collect::<Result<_, _>>()
            .map_err(|error| Failure::could_not_run(format!("a simulation failed: {error}")))?;
        let seconds = median(&times).unwrap_or(estimate);
        known().insert(case, seconds);
        Ok(seconds)
    }

    fn simulate(&self, case: Case, estimate: f64, seed: u64) -> Result<f64, engine::Error> {
        let (site, codec, transport) = (case.site, self.codec(case), self.costs.transport);
        // Heartbeats change nothing in a healthy cluster, and would be most of a long run's events.
        let heartbeat = Duration::from_secs_f64((estimate / 4.0).max(1.0));
        let config = Config {
            executors: site.executors,
            cores: site.cores,
            heartbeat,
            executor_timeout: heartbeat * 100,
            ..Config::default()
        };
        let shaped = site.link.filter(|_| site.shared_cores.is_some());
        let model = engine::Model {
            seed,
            link: site.goodput().max(1.0),
            latency: site.latency + Duration::from_secs_f64(transport.message_delay),
            jitter: 0.0,
            executors_per_host: site.executors_per_host,
            shared_cores: site.shared_cores,
            queued_per_transfer: shaped.map_or(0, |rate| Link::new(rate).queued_per_transfer()),
            costs: Costs {
                // The blank stands for the bytes on the wire.
                encode_per_byte: codec.encode_per_byte / self.wire_per_byte(case),
                decode_per_byte: self.decode_per_byte(case) / self.wire_per_byte(case),
                send_per_byte: transport.send_per_byte,
                receive_per_byte: transport.receive_per_byte,
                per_block: transport.per_block_by(case.settings.strategy),
                per_task: 0.0,
                merge_per_task: self.per_result,
                ..Costs::default()
            },
        };
        let registry = Registry::new().value::<Blank>().source::<Read>();
        let cluster = Cluster::simulate(config, registry, model)?;
        let wire = self.wire(case).max(PACKET).ceil();
        let options = BroadcastOptions {
            strategy: case.settings.strategy,
            block_size: Some(
                (self.wire_block(case).min(wire) as u64).clamp(1, engine::MAX_BLOCK_SIZE),
            ),
            ..BroadcastOptions::default()
        };
        let began = cluster.now();
        let broadcast = cluster.broadcast(&Blank(wire as u64), options)?;
        cluster.on_each_executor(Read(broadcast))?;
        Ok((cluster.now() - began).as_secs_f64())
    }
}
