//! Starts the Python and JVM adapters, which carry out operations on a user's class.

mod process;

use std::{env, path::PathBuf, process::Command, time::Duration};

use castally_spark::sources::LAWS;
use process::Adapter;
use serde_json::{Value, json};

use crate::{LawsError, Runtime};

/// A PySpark `AccumulatorParam`. The expressions are Python, evaluated among the file's names.
#[derive(Clone, Debug)]
pub struct Python {
    pub interpreter: PathBuf,
    pub file: PathBuf,
    /// An expression for the class, or for an instance of it.
    pub class: String,
    /// An expression for the initial value. Without one it is `zero(None)`.
    pub zero: Option<String>,
    /// An expression for what a task adds for the element `x`. Without one it is found by trial.
    pub term: Option<String>,
    /// An expression for what the job reads from the value `v`.
    pub read: Option<String>,
    /// How long one operation may take.
    pub timeout: Duration,
}

/// A Spark `AccumulatorV2`.
#[derive(Clone, Debug)]
pub struct Jvm {
    pub java: PathBuf,
    /// The compiled adapter, Spark's jars and the user's.
    pub class_path: Vec<PathBuf>,
    pub class: String,
    /// For its constructor.
    pub arguments: Vec<Value>,
    /// How long one operation may take.
    pub timeout: Duration,
}

impl Python {
    pub(crate) fn start(&self) -> Result<Adapter, LawsError> {
        let mut command = Command::new(&self.interpreter);
        // A fixed hash seed, as on Spark's workers, so that a seed replays.
        command.args(["-B", "-c", LAWS.text("adapter.py")]).env("PYTHONHASHSEED", "0");
        let load = json!({
            "op": "load",
            "file": self.file.to_string_lossy(),
            "class": self.class,
            "zero": self.zero,
            "term": self.term,
            "read": self.read,
        });
        // Without its folder, so that results from two checkouts match.
        let file = self.file.file_name().unwrap_or_default();
        let name = format!("{}:{}", file.display(), self.class);
        Adapter::start(command, &load, name, Runtime::Python, self.timeout)
    }
}

impl Jvm {
    pub(crate) fn start(&self) -> Result<Adapter, LawsError> {
        let class_path = env::join_paths(&self.class_path)
            .map_err(|error| LawsError::BadInput(format!("cannot build a class path: {error}")))?;
        let mut command = Command::new(&self.java);
        command.args(["-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow", "-XX:-UsePerfData"]);
        command.arg("-cp").arg(class_path).arg("castally.laws.Adapter");
        let load = json!({ "op": "load", "class": self.class, "arguments": self.arguments });
        Adapter::start(command, &load, self.class.clone(), Runtime::Jvm, self.timeout)
    }
}
