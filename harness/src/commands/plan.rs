//! `castally plan`.

use std::path::{Path, PathBuf};

use castally_results::{Results, write_atomically};
use castally_scenario::{Runtime, Scenario, SparkApi, Sweep};
use indicatif::{ProgressBar, ProgressFinish};

use super::{
    selection::{Selection, refuse_too_large},
    stdout::{print, print_json},
};
use crate::{
    Castally,
    backend::BackendName,
    failure::{CommandResult, Conclusion, Failure},
    interrupt, measure,
    plan::{self, Answers, Calibration, Calibrator, Effort, Question, Report},
};

const REPORT_FILE: &str = "report.html";
const CALIBRATION_FILE: &str = "calibration.json";

const EXAMPLES: &str = "\
Examples:
  castally plan lookup.toml                               answer the scenario's [plan] table
  castally plan lookup.toml --set plan.runtime=pyspark --set plan.rows=30000000 --out first
                                                          will 30 million rows fit in PySpark?
  castally plan lookup.toml --calibration first --set plan.link=25Gbit
                                                          ask again, with nothing run
Exits with 1 if any of the plan's clusters misses the target even with the recommended settings.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum System {
    /// The engine, on real processes
    Local,
    /// Apache Spark
    Spark,
}

/// Predict time, memory and limits on clusters that you do not have, from short real runs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file or a built-in name; its [plan] table holds the targets
    #[arg(value_name = "SCENARIO", value_hint = clap::ValueHint::FilePath)]
    scenario: PathBuf,
    /// Set a key, such as plan.executors=5000
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Choose among the points of a sweep [default: the one with the most data]
    #[arg(long, value_name = "KEY=VALUE")]
    only: Vec<String>,
    /// The table to plan for [default: [broadcast], or else the first]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// What to calibrate on [default: what plan.runtime or the scenario's `backend` says, or else local]
    #[arg(long)]
    backend: Option<System>,
    /// Use the calibration.json of an earlier plan, or its folder, instead of calibrating
    #[arg(long, value_name = "PATH")]
    calibration: Option<PathBuf>,
    /// Check the model against real runs of this scenario's points, instead of the usual few
    #[arg(long, value_name = "SCENARIO")]
    check: Option<PathBuf>,
    /// Plan for the scenario's own settings, and try no others
    #[arg(long)]
    as_written: bool,
    /// Simulate every block, however long that takes
    #[arg(long, conflicts_with = "quick")]
    every_block: bool,
    /// A smoke test, on a tiny sample and few blocks
    #[arg(long)]
    quick: bool,
    /// The folder for the report, plan.json and calibration.json [default: reports/runs/NAME-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the plan as JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let Self { set, seed, only, .. } = &self;
        let (set, seed, only) = (set.clone(), *seed, only.clone());
        let sweep =
            load(castally, &self.scenario, Selection { set, seed, only, ..<_>::default() })?;
        let subject = Question::of(&sweep, self.table.as_deref()).map_err(Failure::bad_input)?;
        let saved = self.calibration.as_deref().map(read).transpose()?;
        let runtime = self.runtime(saved.as_ref(), &subject.scenario)?;
        let backend =
            if runtime == Runtime::Engine { BackendName::Local } else { BackendName::Spark };
        plan::refuse_bad_limits(&subject, runtime)?;
        let checks = self.check.as_ref().map(|path| load(castally, path, Selection::default()));
        let checks = checks.transpose()?;
        refuse_too_large(checks.as_slice(), &[backend])?;
        let id = Results::new("", measure::machine()).id;
        let out = measure::output_folder(self.out.as_deref(), &[sweep], &id);
        measure::check_writable(&out)?;

        interrupt::catch();
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(std::time::Duration::from_secs(1));
        // A saved calibration needs no backend, so it plans where Spark is not installed.
        let calibrator = || Calibrator::new(castally, &subject, backend, self.quick, &progress);
        let is_narrow = self.as_written || self.quick && runtime != Runtime::Engine;
        let mut calibration = match saved {
            Some(saved) => saved,
            None => plan::calibrate(&mut calibrator()?, is_narrow)?,
        };
        if let Some(checks) = &checks {
            plan::check(&mut calibrator()?, checks, &mut calibration)?;
        }
        let write = |file: &str, text: &str| {
            write_atomically(out.join(file), text).map_err(Failure::could_not_run)
        };
        write(CALIBRATION_FILE, &calibration.to_json())?;

        progress.set_message("simulating");
        let answers = Answers::new(&subject, calibration, self.effort(), self.as_written)?;
        drop(progress);
        let report = Report::of(&answers);
        if self.json { print_json(&answers) } else { print(&report.styled()) }?;
        write("plan.json", &answers.to_json())?;
        write("report.md", &report.markdown())?;
        report.figures().try_for_each(|(file, svg)| write(file, svg))?;
        write(REPORT_FILE, &report.html())?;
        let [page, saved] = [REPORT_FILE, CALIBRATION_FILE].map(|file| out.join(file));
        eprintln!("Report:      {}\nCalibration: {}", page.display(), saved.display());
        Ok(if answers.met { Conclusion::Held } else { Conclusion::Failed })
    }

    fn effort(&self) -> Effort {
        match (self.quick, self.every_block) {
            (true, _) => Effort::Quick,
            (_, true) => Effort::EveryBlock,
            _ => Effort::Usual,
        }
    }

    /// The key decides, then a saved calibration, then the backend. --backend may only agree.
    fn runtime(
        &self,
        saved: Option<&Calibration>,
        scenario: &Scenario,
    ) -> Result<Runtime, Failure> {
        let asked = self.backend.map(|backend| backend == System::Spark);
        let (runtime, source) = match (scenario.plan.runtime, saved) {
            (Some(runtime), _) => (runtime, "plan.runtime"),
            (None, Some(saved)) => (saved.runtime(), "--calibration"),
            (None, None) => {
                let on_spark = asked.unwrap_or(scenario.backend == Some(BackendName::Spark));
                return Ok(match scenario.spark.api {
                    _ if !on_spark => Runtime::Engine,
                    SparkApi::Rdd => Runtime::Jvm,
                    SparkApi::Sql => Runtime::Sql,
                });
            }
        };
        if asked.is_some_and(|on_spark| on_spark == (runtime == Runtime::Engine)) {
            let why = format!("{source} is for another backend: leave out --backend or {source}");
            return Err(Failure::bad_input(why));
        }
        Ok(runtime)
    }
}

fn load(castally: &Castally, path: &Path, selection: Selection) -> Result<Sweep, Failure> {
    let sweeps = Selection { scenarios: vec![path.into()], ..selection }.load(castally)?;
    let [sweep] = sweeps.try_into().map_err(|sweeps: Vec<_>| {
        let (path, count) = (path.display(), sweeps.len());
        Failure::bad_input(format!("{path} holds {count} scenarios, and a plan is for one"))
    })?;
    Ok(sweep)
}

fn read(path: &Path) -> Result<Calibration, Failure> {
    let path = if path.is_dir() { path.join(CALIBRATION_FILE) } else { path.into() };
    Calibration::read(&path).map_err(Failure::bad_input)
}
