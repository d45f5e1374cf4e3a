//! The Python and JVM adapters, which carry out operations on a user's class.

mod host;
mod launch;
mod process;

use std::{path::PathBuf, time::Duration};

use castally_spark::{Installation, sources::LAWS};
pub(crate) use host::Host;
pub(crate) use launch::Launch;
use serde_json::{Value, json};

use crate::{Laws, LawsError, Runtime};

/// A file of PySpark `AccumulatorParam`s. The expressions are Python, evaluated among its names.
#[derive(Clone, Debug)]
pub struct Python {
    pub interpreter: PathBuf,
    /// Where to find PySpark, if the interpreter has none.
    pub spark_path: Vec<PathBuf>,
    pub file: PathBuf,
    /// An expression for the initial value. Without one it comes from the file, or is guessed.
    pub zero: Option<String>,
    /// An expression for what a task adds for the element `x`. Without one it is found by trial.
    pub term: Option<String>,
    /// An expression for what the job reads from the value `v`.
    pub read: Option<String>,
    /// How long one operation may take.
    pub timeout: Duration,
}

/// Jars of Spark `AccumulatorV2`s.
#[derive(Clone, Debug)]
pub struct Jvm {
    pub spark: Installation,
    /// Jars or folders of classes.
    pub jars: Vec<PathBuf>,
    /// The first arguments of a constructor.
    pub arguments: Vec<Value>,
    /// Whether costs will be measured. Only then is the optimizing compiler worth its time.
    pub timed: bool,
    /// How long one operation may take.
    pub timeout: Duration,
}

/// The accumulators in a file or in jars. Checks that follow one another share a process.
pub struct Classes {
    host: Host,
    /// What every request to find or load a class says.
    options: Value,
    /// What a report puts before a class's name.
    prefix: String,
}

impl Classes {
    pub fn python(python: &Python) -> Result<Self, LawsError> {
        let host = Host::new(Launch::python(&python.interpreter)?, Runtime::Python, python.timeout);
        let options = json!({
            "file": python.file.to_string_lossy(),
            "last_path": launch::texts(&python.spark_path),
            "zero": python.zero,
            "term": python.term,
            "read": python.read,
        });
        // Without its folder, so that results from two checkouts match.
        let prefix = format!("{}:", python.file.file_name().unwrap_or_default().display());
        Ok(Self { host, options, prefix })
    }

    pub fn jvm(jvm: &Jvm) -> Result<Self, LawsError> {
        // Spark's jars come before the user's, as under spark-submit.
        let own = [jvm.spark.compile(LAWS)?, jvm.spark.jars().join("*")];
        let launch = Launch::jvm(&jvm.spark.java(), &[&own[..], &jvm.jars].concat())?;
        let launch = if jvm.timed { launch } else { launch.quick_starting() };
        let host =
            Host::new(launch.with(["castally.laws.DeclaredClass"]), Runtime::Jvm, jvm.timeout);
        let options = json!({ "jars": launch::texts(&jvm.jars), "arguments": jvm.arguments });
        Ok(Self { host, options, prefix: String::new() })
    }

    /// The name of every accumulator class.
    pub fn find(&self) -> Result<Vec<String>, LawsError> {
        self.host.find(self.options.clone())
    }

    pub fn runtime(&self) -> Runtime {
        self.host.runtime
    }

    /// What a report calls the class.
    pub fn title(&self, class: &str) -> String {
        format!("{}{class}", self.prefix)
    }

    /// Loads one class. In Python it may be any expression for a class or an instance.
    pub fn laws(&self, class: &str) -> Result<Laws, LawsError> {
        let mut request = self.options.clone();
        request["class"] = class.into();
        self.host.load(request, self.title(class)).map(Laws::new)
    }
}
