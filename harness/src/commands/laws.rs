//! `castally laws`.

mod output;

use std::{
    env,
    path::{Path, PathBuf},
};

use castally_laws::{
    Classes, DEFAULT_SEED, ElementType, Jvm, Laws, LawsError, Python, Report, read_elements,
};
use castally_results::{RESULTS_FILE, counted};
use castally_scenario::Span;
use castally_spark::Installation;
use serde_json::{Value, json};

use self::output::{Findings, Unchecked};
use super::stdout::{print, print_json};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
    measure::shell_path,
};

/// The version of what `--json` prints.
const FORMAT: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  castally laws                                           every kind that scenarios can name
  castally laws top-k                                     one kind, in full
  castally laws --python job.py                           every PySpark AccumulatorParam in it
  castally laws --jar app.jar                             every Java or Scala AccumulatorV2 in it
  castally laws --python job.py:TopTen --zero '{}'        one class, in full
  castally laws --jar app.jar --class com.acme.TopTen --elements paths.jsonl --out tonight";

/// Check that an accumulator merges correctly, and shrink a counterexample if it does not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kinds to check [default: all]
    #[arg(value_name = "KIND", conflicts_with_all = ["python", "class", "jar"])]
    kinds: Vec<String>,
    /// The type of element to generate [default: the first that the accumulator takes]
    #[arg(long, value_name = "TYPE", conflicts_with = "elements")]
    element: Option<Element>,
    /// Draw elements from this JSON Lines file instead
    #[arg(long, value_name = "FILE")]
    elements: Option<PathBuf>,
    /// Another seed tries other inputs
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// How long one operation of a Python or JVM class may take before it counts as hung
    #[arg(long, value_name = "TIME", default_value = "4s")]
    timeout: Span,
    /// Also measure add, merge and state size, into DIR/results.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,

    /// A file of AccumulatorParams, or one of them, or one with arguments: 'FILE:CLASS(10)'
    #[arg(long, value_name = "FILE[:CLASS]", conflicts_with_all = ["class", "jar"], help_heading = "PySpark")]
    python: Option<String>,
    /// The value passed to sc.accumulator, in Python [default: as in the file]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    zero: Option<String>,
    /// What a task adds for an element x, such as '{x: 1}' [default: found by trial]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    term: Option<String>,
    /// What the job reads from the value v, such as 'sorted(v)[-10:]' [default: all of it]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    read: Option<String>,

    /// The full name of one AccumulatorV2 [default: all in the jars]
    #[arg(long, value_name = "NAME", help_heading = "Java and Scala")]
    class: Option<String>,
    /// A jar or a folder of classes; may be repeated
    #[arg(long, value_name = "JAR", help_heading = "Java and Scala")]
    jar: Vec<PathBuf>,
    /// The first arguments of its constructor as a JSON array, such as '[10]'
    #[arg(long, value_name = "JSON", help_heading = "Java and Scala")]
    args: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Element {
    Int,
    Float,
    String,
}

impl From<LawsError> for Failure {
    fn from(error: LawsError) -> Self {
        match error {
            LawsError::BadInput(_) => Self::bad_input(error),
            LawsError::Unavailable(_) => Self::could_not_run(error),
        }
    }
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        self.refuse_what_would_be_ignored()?;
        let elements = self.elements.as_deref().map(read_elements).transpose()?;
        let check = |laws: Laws| self.configure(laws, elements.as_deref())?.check();
        let findings = match self.classes()? {
            Some((classes, Some(class))) => Findings::of(vec![check(classes.laws(&class)?)?]),
            Some((classes, None)) => check_all(&classes, check)?,
            None => Findings::of(
                self.kinds(castally)?.into_iter().map(check).collect::<Result<_, _>>()?,
            ),
        };
        let lawful = findings.reports.iter().all(|report| report.lawful);
        if self.json {
            print_json(&json!({
                "format": FORMAT,
                "lawful": lawful && findings.unchecked.is_empty(),
                "accumulators": findings.reports,
                "unchecked": findings.unchecked,
            }))?;
        } else {
            print(&output::text(&findings))?;
        }
        if !lawful {
            eprintln!("To see it again: {}", self.replay());
        }
        if let Some(out) = &self.out {
            let file = out.join(RESULTS_FILE);
            let results = output::results(&findings, self.seed, &self.replay());
            results.write(&file).map_err(Failure::could_not_run)?;
            eprintln!("Results: {}", file.display());
        }
        match findings.unchecked.len() {
            _ if !lawful => Ok(Conclusion::Failed),
            0 => Ok(Conclusion::Held),
            some => Err(Failure::bad_input(format!(
                "{} could not be checked. Name one, and give it the options above.",
                counted(some, "accumulator")
            ))),
        }
    }

    fn refuse_what_would_be_ignored(&self) -> Result<(), Failure> {
        let of_python = self.zero.is_some() || self.term.is_some() || self.read.is_some();
        Err(Failure::bad_input(match () {
            () if of_python && self.python.is_none() => "--zero, --term and --read need --python",
            () if self.args.is_some() && self.class.is_none() => "--args needs --class",
            () if self.timeout.0.is_zero() => "--timeout must be longer than zero",
            () => return Ok(()),
        }))
    }

    fn kinds(&self, castally: &Castally) -> Result<Vec<Laws>, Failure> {
        let known: Vec<_> = castally.kinds.usages().into_iter().map(|usage| usage.name).collect();
        let laws = |name: &String| {
            let unknown = || format!("there is no kind `{name}`. Choose from {}", known.join(", "));
            Ok(castally.kinds.get(name).ok_or_else(|| Failure::bad_input(unknown()))?.laws())
        };
        if self.kinds.is_empty() { &known } else { &self.kinds }.iter().map(laws).collect()
    }

    /// The user's file or jars, and the one class to check if they named one.
    fn classes(&self) -> Result<Option<(Classes, Option<String>)>, Failure> {
        Ok(match &self.python {
            Some(target) => {
                let (file, class) = file_and_class(target)?;
                Some((self.python(file)?, class.map(String::from)))
            }
            None if self.jar.is_empty() && self.class.is_none() => None,
            None => Some((self.jvm()?, self.class.clone())),
        })
    }

    fn python(&self, file: &str) -> Result<Classes, Failure> {
        Ok(Classes::python(&Python {
            interpreter: env::var_os("PYSPARK_PYTHON").unwrap_or("python3".into()).into(),
            // A class that imports nothing of PySpark needs none.
            spark_path: Installation::python_path().unwrap_or_default(),
            file: file.into(),
            zero: self.zero.clone(),
            term: self.term.clone(),
            read: self.read.clone(),
            timeout: self.timeout.0,
        })?)
    }

    fn jvm(&self) -> Result<Classes, Failure> {
        if let Some(missing) = self.jar.iter().find(|jar| !jar.exists()) {
            return Err(Failure::bad_input(format!("there is no jar {}", missing.display())));
        }
        let arguments = serde_json::from_str(self.args.as_deref().unwrap_or("[]"))
            .map_err(|error| Failure::bad_input(format!("--args is not a JSON array: {error}")))?;
        let spark = Installation::find(None).map_err(Failure::could_not_run)?;
        let (jars, timeout) = (self.jar.clone(), self.timeout.0);
        Ok(Classes::jvm(&Jvm { spark, jars, arguments, timed: self.out.is_some(), timeout })?)
    }

    fn configure(&self, laws: Laws, elements: Option<&[Value]>) -> Result<Laws, LawsError> {
        let laws = match (elements, self.element) {
            (Some(elements), _) => laws.elements(elements)?,
            (_, Some(Element::Int)) => laws.element_type(ElementType::Int),
            (_, Some(Element::Float)) => laws.element_type(ElementType::Float),
            (_, Some(Element::String)) => laws.element_type(ElementType::String),
            (None, None) => laws,
        };
        Ok(if self.out.is_some() { laws.with_costs() } else { laws }.seed(self.seed))
    }

    /// This command again, with its seed spelled out.
    fn replay(&self) -> String {
        let mut words: Vec<String> = env::args_os().map(|word| shell_path(word.as_ref())).collect();
        if !words.iter().any(|word| word.starts_with("--seed")) {
            words.push(format!("--seed {}", self.seed));
        }
        words.join(" ")
    }
}

/// A path or a constructor's argument may hold a colon too.
fn file_and_class(target: &str) -> Result<(&str, Option<&str>), Failure> {
    let splits = target.match_indices(':').map(|(at, _)| (&target[..at], Some(&target[at + 1..])));
    let mut readings = splits.chain([(target, None)]);
    match readings.find(|(file, _)| Path::new(file).is_file()) {
        Some((file, class)) => Ok((file, class.filter(|class| !class.is_empty()))),
        None => {
            let file = target.split(':').next().unwrap_or(target);
            Err(Failure::bad_input(format!("there is no file {file}")))
        }
    }
}

/// One class that cannot be checked does not stop the others.
fn check_all(
    classes: &Classes,
    check: impl Fn(Laws) -> Result<Report, LawsError>,
) -> Result<Findings, Failure> {
    let names = classes.find()?;
    if names.is_empty() {
        return Err(Failure::bad_input(
            "found no AccumulatorParam or AccumulatorV2 class there, so nothing was checked",
        ));
    }
    let mut findings = Findings::of(Vec::new());
    for (index, class) in names.iter().enumerate() {
        eprintln!("Checking {class} ({} of {})", index + 1, names.len());
        match classes.laws(class).and_then(&check) {
            Ok(report) => findings.reports.push(report),
            Err(LawsError::BadInput(reason)) => {
                let (name, runtime) = (classes.title(class), classes.runtime());
                findings.unchecked.push(Unchecked { name, runtime, reason });
            }
            Err(unavailable) => return Err(unavailable.into()),
        }
    }
    Ok(findings)
}
