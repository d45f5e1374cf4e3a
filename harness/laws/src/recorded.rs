//! Checks an application's own accumulator, as the probe saved it, with what the application added.
//!
//! Only the laws that can change the application's value are tried, and nothing is guessed.

use std::{
    env,
    ffi::OsString,
    path::{self, Path, PathBuf},
    time::Duration,
};

use castally_spark::{
    Jdk, Libraries,
    sources::{LAWS, Sources},
};
use serde_json::{Value, json};

use crate::{
    Counterexample, DEFAULT_SEED, Evidence, Law, LawsError, Likeness, Runtime,
    adapter::{Host, Launch},
    elements::{Pool, Source},
    probe::{Acceptance, fit},
    repeatability::Baseline,
    search::Search,
    under_test::{Lost, Term},
};

/// The most telling first.
const LAWS_TRIED: [Law; 4] = [Law::Split, Law::Identity, Law::Serialization, Law::Commutativity];
const TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_VALUE: usize = 80;

/// What ran the application's driver.
#[derive(Clone, Debug)]
pub enum Interpreter {
    /// Reads `accumulator.pickle`, of `(param, initial_value)`, and each `term-*.pickle`.
    Python { python: PathBuf, sys_path: Vec<String> },
    /// Reads `accumulator.ser`, of a reset copy, and each `term-*.ser`.
    Jvm {
        java: PathBuf,
        /// With Spark's jars.
        class_path: OsString,
        /// The jar on it that holds Spark's core.
        spark_core: PathBuf,
    },
}

/// Checks the saved accumulators of one application, in one process.
pub struct Recorded {
    host: Host,
    sys_path: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordedVerdict {
    Held {
        /// Whether merging a delta twice changes nothing, as for a set or a maximum.
        idempotent: bool,
    },
    Broken {
        law: Law,
        /// The shrunk counterexample: "when task A adds ...". It is short and has no secrets.
        example: String,
        /// Whether every other law held, and only the order of merges changes the value.
        only_order: bool,
    },
    NotExercised {
        why: String,
    },
}

impl Recorded {
    /// The process will start in `working_folder`, with `prefix` before its command.
    pub fn new(
        interpreter: Interpreter,
        prefix: &[OsString],
        working_folder: &Path,
    ) -> Result<Self, LawsError> {
        let (launch, runtime, sys_path) = match interpreter {
            Interpreter::Python { python, sys_path } => {
                (Launch::python(&python)?, Runtime::Python, sys_path)
            }
            Interpreter::Jvm { java, class_path, spark_core } => {
                let adapter = compile(Libraries { core: &spark_core, class_path: &class_path })?;
                let entries = env::split_paths(&class_path).map(|entry| working_folder.join(entry));
                let launch =
                    Launch::jvm(&java, &Vec::from_iter([adapter].into_iter().chain(entries)))?;
                (
                    launch.quick_starting().with(["castally.laws.Recording"]),
                    Runtime::Jvm,
                    Vec::new(),
                )
            }
        };
        let host = Host::new(launch.confined(prefix, working_folder), runtime, TIMEOUT);
        Ok(Self { host, sys_path })
    }

    /// Checks the accumulator that was saved in `folder`.
    pub fn check(&self, folder: &Path) -> RecordedVerdict {
        self.exercise(folder).unwrap_or_else(|why| {
            let why = castally_redact::redact(why.lines().next().unwrap_or_default());
            RecordedVerdict::NotExercised { why }
        })
    }

    fn exercise(&self, folder: &Path) -> Result<RecordedVerdict, String> {
        let folder = path::absolute(folder).map_err(|error| error.to_string())?;
        let folder = folder.to_string_lossy();
        let request = json!({ "folder": folder, "first_path": self.sys_path, "last_path": [] });
        let mut class = self.host.load(request, "it".into()).map_err(|error| error.to_string())?;
        let terms: Vec<Value> = std::mem::take(&mut class.recorded);
        if terms.is_empty() {
            return Err("nothing was added to it".into());
        }
        let term = Term::bare(Vec::new());
        let pool = Pool { source: Source::Recorded(terms), term, distinct: None };
        match fit(&mut class, &pool).map_err(|Lost(how)| how)? {
            Acceptance::Good | Acceptance::LetterByLetter => (),
            Acceptance::NoEffect => return Err("what was added never changed its value".into()),
            Acceptance::AddThrows(how) | Acceptance::MergeThrows(how) => return Err(how),
        }
        let baseline = Baseline::take(&mut class, &pool).map_err(|Lost(how)| how)?;
        let mut search = Search::new(&mut class, &pool, DEFAULT_SEED);
        for law in LAWS_TRIED {
            if let Some(found) = difference(&mut search, law, true)? {
                if !baseline.repeats(search.subject, &pool) {
                    return Err(Baseline::VARIES.into());
                }
                let example = castally_redact::redact(&found.sentence(LONGEST_VALUE));
                let only_order = law == Law::Commutativity;
                return Ok(RecordedVerdict::Broken { law, example, only_order });
            }
        }
        let idempotent = difference(&mut search, Law::Idempotence, false)?.is_none();
        search.refusal.map_or(Ok(RecordedVerdict::Held { idempotent }), Err)
    }
}

fn difference(
    search: &mut Search,
    law: Law,
    shrunk: bool,
) -> Result<Option<Counterexample>, String> {
    match search.run(law, Likeness::Reordered, shrunk).counterexample {
        Some(Counterexample { evidence: Evidence::Stopped(how), .. }) => Err(how),
        found => Ok(found),
    }
}

/// Without the part that builds terms from types, which needs Spark SQL on the class path.
fn compile(spark: Libraries) -> Result<PathBuf, LawsError> {
    let files = LAWS.files.iter().filter(|(file, _)| !file.starts_with("jvm/declared/"));
    let files: Vec<_> = files.copied().collect();
    Ok(Jdk::find()?.compile(Sources { name: "laws-recorded", files: &files }, Some(spark))?)
}
