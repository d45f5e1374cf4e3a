//! Drives the state machines from one queue of events in virtual time, with no I/O or threads.
//!
//! Task bodies, codecs and checksums really run; only their cost in time is modelled.

mod agenda;
mod hardware;
mod lookahead;
mod model;
mod network;
mod process;
mod processes;
mod share;
mod world;

use std::{sync::atomic::AtomicBool, time::Duration};

pub use model::{Costs, Model};
pub use network::Traffic;

use self::world::World;
use crate::{
    Config, Registry,
    driver::Driver,
    runtime::Runtime,
    sync::{Arc, Mutex, lock},
};

pub(crate) struct SimRuntime(Mutex<World>);

impl SimRuntime {
    pub fn new(config: Config, registry: Arc<Registry>, model: Model) -> Self {
        Self(Mutex::new(World::new(config, registry, model)))
    }

    pub fn abandon_when(&self, flag: &'static AtomicBool) {
        lock(&self.0).abandoned = flag;
    }

    pub fn traffic(&self) -> Traffic {
        lock(&self.0).network.traffic
    }
}

impl Runtime for SimRuntime {
    fn now(&self) -> Duration {
        lock(&self.0).agenda.now()
    }

    fn lend(&self, borrower: &mut dyn FnMut(&mut Driver)) {
        lock(&self.0).step_driver(borrower);
    }

    fn run_until(&self, until: Option<Duration>, done: &mut dyn FnMut(&Driver) -> bool) -> bool {
        let mut world = lock(&self.0);
        while !done(&world.driver) {
            if !world.run_until_notified(until) {
                return false;
            }
        }
        true
    }

    fn charge_encoding(&self, bytes: usize) {
        lock(&self.0).encode(bytes);
    }

    fn stop(&self) {
        lock(&self.0).stop();
    }
}
