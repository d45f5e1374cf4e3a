//! What PySpark adds to a broadcast: the driver pickles the value, and each worker unpickles it.
//!
//! To the JVM the pickle is only bytes, so Spark's costs are measured on the pickle of the sample.

use std::{env, process::Command, sync::Arc};

use bytes::Bytes;
use castally_scenario::data::Contents;
use castally_spark::sources;
use serde::Deserialize;

use crate::{
    failure::Failure,
    plan::{
        calibration::{CodecCosts, PythonCosts},
        case::Encoding,
    },
};

/// What `pickle_sample.py` reports, in bytes and seconds of processor time.
#[derive(Deserialize)]
struct Reported {
    version: (u32, u32),
    objects: f64,
    pickling: f64,
    unpickling: f64,
}

pub struct Pickled {
    pub pickle: Arc<Contents>,
    reported: Reported,
    rows: f64,
    bytes: f64,
}

impl Pickled {
    /// By the Python that PySpark would use.
    pub fn of(rows: &Contents) -> Result<Self, Failure> {
        let (shape, input) = match rows {
            Contents::Map { keys, values } => {
                ("map", json(Vec::from_iter(keys.iter().zip(values.iter()))))
            }
            Contents::Records { keys, places, latitudes, longitudes } => {
                let record = |at| (keys.get(at), places.get(at), latitudes[at], longitudes[at]);
                ("records", json(Vec::from_iter((0..keys.len()).map(record))))
            }
            Contents::Floats(all) => {
                ("buffer", all.iter().flat_map(|it| it.to_le_bytes()).collect())
            }
            Contents::Bytes(all) => ("buffer", all.to_vec()),
        };
        let python = env::var_os("PYSPARK_PYTHON").unwrap_or("python3".into());
        let failed = |why: String| {
            Failure::could_not_run(format!(
                "cannot pickle the sample with {}: {why}. Set PYSPARK_PYTHON to your job's Python.",
                python.display()
            ))
        };
        let script = sources::PLAN.text("pickle_sample.py");
        let output =
            castally_process::output(Command::new(&python).args(["-c", script, shape]), &input)
                .map_err(|error| failed(error.to_string()))?;
        let line = output.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let reported = serde_json::from_slice(&output[..line]);
        Ok(Self {
            reported: reported.map_err(|error| failed(error.to_string()))?,
            pickle: Arc::new(Contents::Bytes(Bytes::from(output).slice(line..))),
            rows: rows.len().max(1) as f64,
            bytes: rows.bytes().max(1) as f64,
        })
    }

    pub fn costs(&self) -> PythonCosts {
        let Reported { version, objects, .. } = self.reported;
        PythonCosts { version, objects_per_row: objects / self.rows }
    }

    /// Turns the costs of a byte of the pickle into those of a byte of keys and values.
    pub fn include_in(&self, costs: &mut CodecCosts) {
        let pickled = self.pickle.bytes() as f64 / self.bytes;
        costs.codec.serializer = Encoding::Pickle;
        costs.wire_per_byte *= pickled;
        costs.encode_per_byte =
            costs.encode_per_byte * pickled + self.reported.pickling / self.bytes;
        costs.decode_per_byte *= pickled;
        costs.finish_per_byte = self.reported.unpickling / self.bytes;
    }
}

fn json(rows: impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(&rows).expect("rows are lists of texts and numbers")
}
