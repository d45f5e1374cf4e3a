//! The memory that the driver and each executor must have, in and outside the heap.

use castally_scenario::{Runtime, Shape};
use serde::Serialize;

use super::{
    memory::Footprint,
    predictor::Model,
    spark::{jvm, python, relation},
};
use crate::plan::{
    calibration::Memory,
    case::{Case, Encoding},
    deployment::{Deployment, MIB},
    layout::RowLayout,
};

/// What Spark itself keeps in a heap, with the few free regions that the collector needs.
const SPARK_IN_THE_HEAP: f64 = 80.0 * MIB;
/// A JVM's classes, compiled code, threads and network buffers.
const JVM_OUTSIDE_THE_HEAP: f64 = 256.0 * MIB;
/// A Python process that has imported PySpark, and neither pandas nor Arrow.
const PYTHON_PROCESS: f64 = 40.0 * MIB;

/// Bytes at the peak. castally's engine has no heap of a fixed size, so all of it counts as heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Needs {
    /// The driver's heap, and for PySpark its Python process.
    pub driver: f64,
    pub driver_heap: f64,
    pub driver_python: f64,
    /// The driver's Python process, and the JVM's own memory.
    pub driver_off_heap: f64,
    pub executor_heap: f64,
    /// Every Python worker, and the JVM's own memory.
    pub executor_off_heap: f64,
    /// One Python worker, while it unpickles.
    pub python_worker: f64,
    /// One decoded copy.
    pub value: f64,
    /// What an executor writes to disk, because Spark's share of its heap cannot hold it.
    pub spilled: f64,
}

impl Model<'_> {
    pub fn memory(&self, case: Case) -> Footprint {
        match self.deployment {
            Some(deployment) => self.heaps(case, deployment),
            None => self.engine_memory(case),
        }
    }

    pub fn needs(&self, case: Case) -> Needs {
        let memory = self.memory(case);
        let Memory { driver, executor } = memory.total();
        let mut needs = Needs {
            driver,
            driver_heap: driver,
            executor_heap: executor,
            value: memory.decoded.executor,
            ..Needs::default()
        };
        let Some(deployment) = self.deployment else { return needs };
        needs.spilled = spilled(deployment, memory.decoded.executor, memory.blocks.executor);
        if let Some(costs) = self.costs.python {
            let (shape, rows) = (self.costs.sample.shape, self.rows(case.bytes));
            let objects = python::Objects { shape, costs, rows };
            needs.value = objects.value();
            needs.driver_python = PYTHON_PROCESS + objects.pickling_peak();
            needs.python_worker = PYTHON_PROCESS + objects.unpickling_peak();
        }
        let workers = f64::from(deployment.python_workers()) * needs.python_worker;
        Needs {
            driver: driver + needs.driver_python,
            driver_off_heap: JVM_OUTSIDE_THE_HEAP + needs.driver_python,
            executor_off_heap: JVM_OUTSIDE_THE_HEAP + workers,
            ..needs
        }
    }

    /// The table as the hashed relation of a SQL join, if it has keys.
    pub fn relation(&self, bytes: u64, deployment: &Deployment, heap: f64) -> Option<f64> {
        let (shape, page) = (self.costs.sample.shape, relation::page_size(deployment, heap));
        matches!(shape, Shape::Map | Shape::Records)
            .then(|| relation::size(shape, self.layout(), self.rows(bytes), page))
    }

    fn layout(&self) -> RowLayout {
        self.costs.sample.layout.expect("a plan for Spark has measured its rows")
    }

    /// Both sides hold every block while they write or read the value.
    fn heaps(&self, case: Case, deployment: &Deployment) -> Footprint {
        let (wire, serializer) = (self.wire(case), case.settings.codec.serializer);
        let (shape, rows) = (self.costs.sample.shape, self.rows(case.bytes));
        let objects = |heap| jvm::Objects { shape, layout: self.layout(), rows, heap };
        let value = |heap| match deployment.runtime {
            // The JVM only copies the pickle between a file and its blocks.
            Runtime::Pyspark => 0.0,
            Runtime::Sql => self.relation(case.bytes, deployment, heap).unwrap_or_default(),
            Runtime::Jvm | Runtime::Engine => objects(heap).value(),
        };
        let (driver, executor) = (deployment.driver_heap, deployment.executor_heap);
        let decoded = Memory { driver: value(driver), executor: value(executor) };

        let mut working = Memory { driver: self.collected(case), executor: 0.0 };
        let remembers = serializer != Encoding::Kryo || deployment.kryo_tracks_references;
        if deployment.runtime == Runtime::Jvm && remembers {
            working.driver = objects(driver).writing(serializer);
            working.executor = objects(executor).reading(serializer);
            if spilled(deployment, decoded.executor, wire) > 0.0 {
                working.executor = working.executor.max(objects(executor).writing(serializer));
            }
        }
        Footprint {
            process: Memory {
                driver: SPARK_IN_THE_HEAP + working.driver,
                executor: SPARK_IN_THE_HEAP + working.executor,
            },
            decoded,
            blocks: Memory { driver: wire, executor: wire },
        }
    }
}

/// Spark stores the blocks first. A value that then does not fit is serialized to disk.
fn spilled(deployment: &Deployment, value: f64, blocks: f64) -> f64 {
    let managed = deployment.managed(deployment.executor_heap);
    match value + blocks - managed {
        ..=0.0 => 0.0,
        excess if value == 0.0 => excess,
        _ => blocks,
    }
}
