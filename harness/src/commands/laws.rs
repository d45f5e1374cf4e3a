//! `castally laws`.

mod output;

use std::{
    env,
    path::{Path, PathBuf},
};

use castally_laws::{DEFAULT_SEED, ElementType, Jvm, Laws, LawsError, Python, read_elements};
use castally_results::RESULTS_FILE;
use castally_scenario::Span;
use castally_spark::{Installation, sources};
use serde_json::{Value, json};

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
  castally laws --python jobs/acc.py:TopTen --zero '{}'   a PySpark AccumulatorParam
  castally laws --jar app.jar --class com.acme.TopTen     a Java or Scala AccumulatorV2
  castally laws --jar app.jar --class com.acme.TopTen --elements paths.jsonl --out tonight";

/// Check that an accumulator merges correctly, and shrink a counterexample if it does not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kinds to check [default: all]
    #[arg(value_name = "KIND", conflicts_with_all = ["python", "class"])]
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

    /// An AccumulatorParam; with arguments, 'FILE:CLASS(10)'
    #[arg(long, value_name = "FILE:CLASS", conflicts_with = "class", help_heading = "PySpark")]
    python: Option<String>,
    /// The value passed to sc.accumulator, in Python [default: zero(None)]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    zero: Option<String>,
    /// What a task adds for an element x, such as '{x: 1}' [default: found by trial]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    term: Option<String>,
    /// What the job reads from the value v, such as 'sorted(v)[-10:]' [default: all of it]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "PySpark")]
    read: Option<String>,

    /// The full name of an AccumulatorV2
    #[arg(long, value_name = "NAME", help_heading = "Java and Scala")]
    class: Option<String>,
    /// A jar or a folder of classes that it needs besides Spark's; may be repeated
    #[arg(long, value_name = "JAR", requires = "class", help_heading = "Java and Scala")]
    jar: Vec<PathBuf>,
    /// The arguments of its constructor as a JSON array, such as '[10]'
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
        let subjects = match (&self.python, &self.class) {
            (Some(target), _) => vec![self.python(target)?],
            (_, Some(class)) => vec![self.jvm(class)?],
            _ => self.kinds(castally)?,
        };
        let mut reports = Vec::new();
        for laws in subjects {
            reports.push(self.configure(laws, elements.as_deref())?.check()?);
        }
        let lawful = reports.iter().all(|report| report.lawful);
        if self.json {
            let findings = json!({ "format": FORMAT, "lawful": lawful, "accumulators": reports });
            print_json(&findings)?;
        } else {
            print(&output::text(&reports))?;
        }
        if !lawful {
            eprintln!("To see it again: {}", self.replay());
        }
        if let Some(out) = &self.out {
            let file = out.join(RESULTS_FILE);
            let results = output::results(&reports, self.seed, &self.replay());
            results.write(&file).map_err(Failure::could_not_run)?;
            eprintln!("Results: {}", file.display());
        }
        Ok(if lawful { Conclusion::Held } else { Conclusion::Failed })
    }

    fn refuse_what_would_be_ignored(&self) -> Result<(), Failure> {
        let of_python = self.zero.is_some() || self.term.is_some() || self.read.is_some();
        Err(Failure::bad_input(match () {
            () if of_python && self.python.is_none() => "--zero, --term and --read need --python",
            () if self.args.is_some() && self.class.is_none() => "--args needs --class",
            () if !self.jar.is_empty() && self.class.is_none() => "--jar needs --class",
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

    fn python(&self, target: &str) -> Result<Laws, Failure> {
        // A path or a constructor's argument may hold a colon too.
        let splits = target.match_indices(':').map(|(at, _)| (&target[..at], &target[at + 1..]));
        let split = splits.clone().find(|(file, _)| Path::new(file).is_file());
        let Some((file, class)) = split.or(splits.clone().next()).filter(|it| !it.1.is_empty())
        else {
            return Err(Failure::bad_input("--python takes FILE:CLASS, as in acc.py:TopTen"));
        };
        Ok(Laws::python(&Python {
            interpreter: env::var_os("PYSPARK_PYTHON").unwrap_or("python3".into()).into(),
            file: file.into(),
            class: class.into(),
            zero: self.zero.clone(),
            term: self.term.clone(),
            read: self.read.clone(),
            timeout: self.timeout.0,
        })?)
    }

    fn jvm(&self, class: &str) -> Result<Laws, Failure> {
        if let Some(missing) = self.jar.iter().find(|jar| !jar.exists()) {
            return Err(Failure::bad_input(format!("there is no jar {}", missing.display())));
        }
        let arguments = serde_json::from_str(self.args.as_deref().unwrap_or("[]"))
            .map_err(|error| Failure::bad_input(format!("--args is not a JSON array: {error}")))?;
        let spark = Installation::find(None).map_err(Failure::could_not_run)?;
        let adapter = spark.compile(sources::LAWS).map_err(Failure::could_not_run)?;
        // Spark's jars come before the user's, as under spark-submit.
        let class_path = [&[adapter, spark.jars().join("*")][..], &self.jar].concat();
        let (java, timeout) = (spark.java(), self.timeout.0);
        Ok(Laws::jvm(&Jvm { java, class_path, class: class.into(), arguments, timeout })?)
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
