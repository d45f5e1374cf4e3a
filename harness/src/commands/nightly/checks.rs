//! The steps that look at tonight's commit alone. Most run another castally command.

use std::{
    collections::BTreeSet,
    fs,
    process::{Command, Stdio},
};

use castally_gate::{
    default_label,
    history::{History, State},
};
use castally_results::{
    Finding, RESULTS_FILE, Results, Severity, Verdict, counted,
    export::{self, Format},
    write_atomically,
};
use castally_scenario::Sweep;
use serde::Deserialize;

use super::{
    args::Check,
    context::Nightly,
    step::{Ending, Status, Step},
    summary::{POINTS_JUNIT, REPORT, TRENDS},
};
use crate::{
    commands::gating::read_results, failure::Failure, measure::file_name, paired::relative_to,
};

pub(super) const LEFT_OUT: &str = "left out with --skip";

/// What `chaos --json` prints, as far as it is needed here.
#[derive(Deserialize, serde::Serialize)]
struct Search {
    trials: usize,
    #[serde(default)]
    findings: Vec<serde_json::Value>,
    #[serde(default)]
    unchecked: Vec<String>,
    cut_short: Option<String>,
}

impl Nightly<'_> {
    /// A step for each different `app.build`.
    pub fn build(&self) -> Vec<Step> {
        let step = |(name, command): (String, Command)| {
            Step::take(&format!("Build of {name}"), || build(command))
        };
        builds(&self.checkouts.sweeps).into_iter().map(step).collect()
    }

    pub fn run_scenarios(&mut self, kept: &mut Option<Results>) -> Result<Ending, Failure> {
        let mut run = self.castally("run");
        let ran = Ending::of(run.arg("--out").arg(&self.out).args(&self.args.scenarios))?;
        if !self.out.join(RESULTS_FILE).exists() {
            return Ok(ran);
        }
        let mut results = read_results(&self.out)?;
        relative_to(&self.checkouts.new, &mut results);
        let mut details = Vec::new();
        for point in &mut results.points {
            self.accepted.note_findings(&point.scenario, &point.findings);
            self.accepted.entries.excuse(point);
            let name = point.name();
            let is_finding =
                |problem: &&String| point.findings.iter().any(|it| problem.contains(&it.message));
            let others = point.problems.iter().filter(|problem| !is_finding(problem));
            let sentences = point.findings.iter().map(describe).chain(others.cloned());
            details.extend(sentences.map(|sentence| format!("{name}: {sentence}")));
        }
        results.write(&self.out.join(RESULTS_FILE)).map_err(Failure::could_not_run)?;
        self.write(REPORT, export::render(&results, Format::Html))?;
        self.write(POINTS_JUNIT, export::render(&results, Format::Junit))?;

        let is_incomplete = results.points.iter().any(|point| !point.unchecked.is_empty());
        let status = match ran.status {
            _ if results.with_verdict(Verdict::Fail).next().is_some() => Status::Failed,
            Status::Failed | Status::Passed if is_incomplete => Status::NotChecked,
            Status::Failed | Status::Passed => Status::Passed,
            other => {
                details.extend(ran.details);
                other
            }
        };
        let (headline, markdown) = (results.headline(), export::render(&results, Format::Markdown));
        *kept = Some(results);
        Ok(Ending { status, headline, details, markdown })
    }

    /// Searches the sweep at this position for faults that break it.
    pub fn chaos(&mut self, at: usize) -> Result<Ending, Failure> {
        if self.skips(Check::Chaos) {
            return Ending::skipped(LEFT_OUT);
        }
        let sweep = &self.sweeps[at];
        let mut chaos = self.castally("chaos");
        let folder = self.out.join("chaos").join(file_name(&sweep.name));
        chaos.args([&sweep.source, "--json", "--out"]).arg(folder);
        if sweep.base.app.is_none() {
            // The date is the seed, so each night tries new schedules and any can be repeated.
            let today = jiff::Timestamp::now().strftime("%Y%m%d").to_string();
            chaos.args(["--backend", "sim", "--seed", &today]);
            chaos.args(self.args.budget.map(|it| format!("--for={}ms", it.0.as_millis())));
        }
        let printed = tempfile::NamedTempFile::new().map_err(Failure::could_not_run)?;
        let ran = Ending::of(chaos.stdout(printed.reopen().map_err(Failure::could_not_run)?))?;
        let printed = fs::read(printed.path()).map_err(Failure::could_not_run)?;
        let Ok(mut search) = serde_json::from_slice::<Search>(&printed) else {
            return Ok(Ending { status: ran.status.min(Status::NotChecked), ..ran });
        };
        relative_to(&self.checkouts.new, &mut search);

        let finding = |found: &serde_json::Value| {
            let mut found = found.clone();
            // A finding on castally's engine may have neither.
            for (key, default) in [("severity", "fault"), ("subject", "")] {
                found.as_object_mut()?.entry(key).or_insert(default.into());
            }
            Finding::deserialize(found).ok()
        };
        let findings: Vec<Finding> = search.findings.iter().filter_map(finding).collect();
        self.accepted.note_findings(&sweep.name, &findings);
        let reasons = self.accepted.entries.reasons(&sweep.name, &findings);
        let open = findings.iter().zip(&reasons).filter(|(_, reason)| reason.is_none());
        let open: Vec<&Finding> = open.map(|(finding, _)| finding).collect();
        let accepted = findings.len() - open.len();
        let is_excused = accepted > 0
            && findings.len() == search.findings.len()
            && open.iter().all(|finding| finding.severity == Severity::Advice);
        let unchecked: Vec<String> = search.unchecked.into_iter().chain(search.cut_short).collect();
        let status = match ran.status {
            Status::Failed if is_excused && unchecked.is_empty() => Status::Passed,
            Status::Failed if is_excused => Status::NotChecked,
            status => status,
        };
        let mut headline =
            format!("{} in {}", counted(open.len(), "finding"), counted(search.trials, "trial"));
        if accepted > 0 {
            headline += &format!(", and {accepted} accepted");
        }
        let mut details: Vec<String> = open.into_iter().map(describe).chain(unchecked).collect();
        if details.is_empty() && status != Status::Passed {
            details = ran.details;
        }
        Ok(Ending { details, ..Ending::new(status, headline) })
    }

    pub fn laws(&self) -> Result<Ending, Failure> {
        let mut points = self.sweeps.iter().flat_map(|sweep| &sweep.points);
        if self.skips(Check::Laws) {
            Ending::skipped(LEFT_OUT)
        } else if points.any(|point| !point.scenario.accumulators.is_empty()) {
            Ending::of(&mut self.castally("laws"))
        } else if self.sweeps.iter().any(|sweep| sweep.base.app.is_some()) {
            Ending::skipped("an application's own classes are checked in its run")
        } else {
            Ending::skipped("no scenario has an accumulator")
        }
    }

    pub fn add_to_history(&self, results: Option<&Results>) -> Result<Ending, Failure> {
        let results = results.ok_or_else(|| Failure::could_not_run("the run left no results"))?;
        let machine = self.args.machine.clone().unwrap_or_else(|| default_label(&results.machine));
        let mut history = History::open_or_create(&self.args.history)?;
        history.add([(results, &*self.checkouts.commit)], Some(&machine))?;
        let policy = self.args.gate.policy();
        if let Some(reason) = &self.args.accept {
            let mut changes = history.review(Some(&machine), &policy)?.changes;
            changes.retain(|change| change.state == State::Regressed);
            history.accept(&mut changes, reason)?;
        }
        let review = history.review(Some(&machine), &policy)?;
        self.write(TRENDS, review.trends_html())?;
        let (summary, mut details) = (review.summary(), Vec::new());
        for change in review.changes.iter().filter(|change| change.state == State::Regressed) {
            let [before, after] = [change.before, change.after].map(|it| change.unit.show(it));
            details.push(format!(
                "{}: {} went from {before} to {after} at commit {:.12}",
                change.series.name, change.metric, change.first_after.commit
            ));
        }
        let status = if review.regressed() { Status::Failed } else { Status::Passed };
        Ok(Ending {
            status,
            headline: summary.headline().into(),
            details,
            markdown: summary.markdown(),
        })
    }

    fn castally(&self, command: &str) -> Command {
        let mut castally = Command::new(&self.program);
        castally.arg(command).current_dir(&self.checkouts.new).stdout(Stdio::inherit());
        castally
    }

    fn write(&self, name: &str, text: String) -> Result<(), Failure> {
        write_atomically(self.out.join(name), text).map_err(Failure::could_not_run)
    }
}

/// Each different `app.build`, with the name of a scenario that has it.
pub(super) fn builds(sweeps: &[Sweep]) -> Vec<(String, Command)> {
    let mut seen = BTreeSet::new();
    let command = |sweep: &Sweep| {
        let app = sweep.base.app.as_ref()?;
        let (program, arguments) = app.build.split_first()?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&app.folder);
        seen.insert((app.build.clone(), app.folder.clone())).then(|| (sweep.name.clone(), command))
    };
    sweeps.iter().filter_map(command).collect()
}

/// Whatever a build exits with, its failure means that nothing was checked.
pub(super) fn build(mut command: Command) -> Result<Ending, Failure> {
    let built = Ending::of(&mut command)?;
    Ok(if built.status == Status::Passed {
        built
    } else {
        Ending { status: Status::NotChecked, ..built }
    })
}

fn describe(finding: &Finding) -> String {
    let place = finding.location.iter().map(|location| format!("{location}: "));
    let advice = (finding.severity == Severity::Advice).then(|| "advice: ".to_owned());
    let rest = [("Fault", &finding.fault), ("Fix", &finding.fix), ("Replay", &finding.replay)];
    let rest = rest
        .into_iter()
        .filter_map(|(label, text)| Some(format!(" | {label}: {}", text.as_ref()?)));
    place.chain(advice).chain([finding.message.clone()]).chain(rest).collect()
}
