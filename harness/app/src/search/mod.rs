//! The search: two runs without faults, a few with many, and one more for each finding.

mod choose;
mod describe;
mod draw;
mod reference;
mod rows_read;

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use castally_engine::fault::FaultKind;
use castally_results::{Finding, Severity, Symptom, Trial, counted};
use choose::Choice;
pub use draw::{can_draw, drawn_faults};
use reference::{Difference, Reference};

use crate::{AppError, AppFault, Application, Pace, Review, Run};

/// A job that takes longer needs the JVM's full compiler more than a quick start.
const SHORT_JOB: Duration = Duration::from_secs(30);

pub struct Search<'a> {
    pub application: &'a Application,
    /// Only these kinds of fault. If empty, those that could show something.
    pub kinds: &'a [FaultKind],
    /// These faults, together, in place of a choice.
    pub replay: &'a [AppFault],
    pub most_runs: Option<u64>,
    pub deadline: Option<Instant>,
    /// The command that replays these faults.
    pub replay_command: &'a dyn Fn(&[AppFault]) -> String,
    pub on_progress: &'a dyn Fn(Progress),
}

pub enum Progress<'a> {
    Starting {
        run: usize,
        planned: usize,
        purpose: &'a str,
        time_left: Option<Duration>,
    },
    /// Before the first fault: the paths outside `{out}` that Spark wrote to.
    WroteElsewhere(Vec<&'a str>),
}

struct Searching<'a> {
    search: &'a Search<'a>,
    reference: Reference,
    review: Review,
    pace: Pace,
    /// How many runs are expected in all.
    planned: usize,
    /// Whether a run without faults has come after those with faults.
    has_late_clean_run: bool,
}

/// A run with faults.
struct Tried {
    fired: Vec<Choice>,
    not_fired: Vec<Choice>,
    differences: Vec<Difference>,
}

/// Why a search ends early.
enum Halt {
    OutOfBudget,
    Error(AppError),
}

impl From<AppError> for Halt {
    fn from(error: AppError) -> Self {
        Self::Error(error)
    }
}

fn identity(finding: &Finding) -> (Symptom, String, Option<String>) {
    // An output's line depends on the fault that is blamed.
    let is_own_line = !matches!(finding.symptom, Symptom::WrongAnswer | Symptom::JobFailed);
    (finding.symptom, finding.subject.clone(), finding.location.clone().filter(|_| is_own_line))
}

impl Search<'_> {
    /// The first run, and what the whole search found. If it is cut short, that is `unchecked`.
    pub fn run(&self) -> Result<(Run, Review), AppError> {
        let purpose = "no faults";
        (self.on_progress)(Progress::Starting { run: 1, planned: 5, purpose, time_left: None });
        let mut clean = self.application.run_clean(Pace::QuickStart)?;
        let mut review = Review::of(self.application, &mut clean);
        let seconds = clean.time.as_secs_f64();
        review.application.trials.push(Trial {
            purpose: purpose.into(),
            seconds,
            ..Trial::default()
        });
        let mut searching = Searching {
            search: self,
            pace: if clean.time < SHORT_JOB { Pace::QuickStart } else { Pace::AsItIs },
            reference: Reference::new(self.application, clean),
            review,
            planned: 1,
            has_late_clean_run: false,
        };
        let cut_short = match searching.run() {
            Ok(()) => None,
            Err(Halt::OutOfBudget) => Some(
                "the search ran out of --trials or --for before it had tried every fault".into(),
            ),
            Err(Halt::Error(error)) => Some(format!("the search ended early: {error}")),
        };
        let Searching { reference, mut review, .. } = searching;
        review.unchecked.extend(cut_short);
        review.application.compared = reference.in_words();
        review.draw(&reference.clean.recording.trace);
        Ok((reference.clean, review))
    }
}

impl Searching<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let (lists, kill) = self.choose();
        if lists.is_empty() && kill.is_none() {
            let has_tasks = !self.reference.clean.recording.trace.attempts.is_empty();
            let sentence = "none of these faults can fire in this job, so none was tried";
            self.review.unchecked.extend(has_tasks.then(|| sentence.into()));
            return Ok(());
        }
        self.planned = 2 + lists.len() + usize::from(kill.is_some());
        let elsewhere = Vec::from_iter(self.reference.written_elsewhere.keys().map(String::as_str));
        if !elsewhere.is_empty() {
            let sentence =
                format!("Spark wrote outside {{out}}, in every run: {}", elsewhere.join(", "));
            self.review.notes.push(sentence);
            (self.search.on_progress)(Progress::WroteElsewhere(elsewhere));
        }
        self.run_clean("no faults, to learn what varies")?;
        self.check_outputs();
        for (purpose, choices) in lists {
            self.explore(purpose, choices)?;
        }
        let Some(kill) = kill else { return Ok(()) };
        if self.search.kinds.is_empty() && self.is_all_blamed(&kill) {
            let sentence = "a killed executor, which could only repeat the findings above. Add --faults executor-kill to try it";
            self.review.application.not_tried.push(sentence.into());
            return Ok(());
        }
        self.explore("a killed executor", vec![kill])
    }

    fn choose(&mut self) -> (Vec<(&'static str, Vec<Choice>)>, Option<Choice>) {
        let Search { replay, kinds, .. } = self.search;
        if !replay.is_empty() {
            let choice = |fault: &AppFault| Choice {
                fault: fault.clone(),
                exposes: BTreeSet::new(),
                is_in_action: false,
            };
            return (vec![("the replay", replay.iter().map(choice).collect())], None);
        }
        let has_outputs = !self.reference.outputs.outputs().is_empty();
        // Whoever names a kind wants it fired wherever it can be.
        let chosen =
            choose::choose(&self.reference.clean.recording, has_outputs || !kinds.is_empty());
        self.review.application.not_tried.extend(chosen.not_tried);
        let wanted = |choice: &Choice| kinds.is_empty() || kinds.contains(&choice.fault.kind);
        let lists = [
            ("lost attempts", chosen.lost_attempts),
            ("lost blocks and map outputs", chosen.lost_storage),
        ];
        let lists =
            lists.map(|(purpose, all)| (purpose, Vec::from_iter(all.into_iter().filter(wanted))));
        (lists.into_iter().filter(|it| !it.1.is_empty()).collect(), chosen.kill.filter(wanted))
    }

    fn check_outputs(&mut self) {
        let (baseline, app) = (&self.reference.outputs, &self.search.application.app);
        for (name, why) in &baseline.outputs().unreadable {
            self.review.unchecked.push(format!("{name} was not compared: {why}"));
        }
        let expects_outputs =
            app.uses("out") || app.outputs != castally_scenario::App::default().outputs;
        let sentence = match baseline.outputs().is_empty() {
            true if expects_outputs => {
                "the job wrote nothing to its outputs, so they were not compared"
            }
            true => {
                let sentence = "comparing what the job prints or writes by itself. Have it write to {out}, or list its files in app.outputs";
                return self.review.application.not_tried.push(sentence.into());
            }
            false if baseline.can_differ() || !baseline.outputs().unreadable.is_empty() => return,
            false => {
                "the number of rows in every output varies without faults, so none was compared. Have the job write to {out}, and seed what is random"
            }
        };
        self.review.unchecked.push(sentence.into());
    }

    /// Whether lost storage has already been shown to break all that a kill could.
    fn is_all_blamed(&self, kill: &Choice) -> bool {
        let has = |symptom, subject: Option<&String>| {
            let mut findings = self.review.findings.iter();
            findings
                .any(|it| it.symptom == symptom && subject.is_none_or(|name| *name == it.subject))
        };
        let accumulators = &self.reference.clean.recording.trace.accumulators;
        let mut exposed = kill.exposes.iter().map(|&it| &accumulators[it as usize].name);
        exposed.all(|name| has(Symptom::Overcount, Some(name)))
            && (!kill.exposes.is_empty() || has(Symptom::WrongAnswer, None))
    }

    fn start(&mut self, purpose: &str) -> Result<(), Halt> {
        let trials = &self.review.application.trials;
        let is_late = self.search.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || self.search.most_runs.is_some_and(|most| trials.len() as u64 >= most) {
            return Err(Halt::OutOfBudget);
        }
        self.planned = self.planned.max(trials.len() + 1);
        let usual = trials.iter().map(|it| it.seconds).sum::<f64>() / trials.len() as f64;
        let time_left = Some(Duration::from_secs_f64(usual * (self.planned - trials.len()) as f64));
        (self.search.on_progress)(Progress::Starting {
            run: trials.len() + 1,
            planned: self.planned,
            purpose,
            time_left,
        });
        Ok(())
    }

    fn run_clean(&mut self, purpose: &str) -> Result<(), Halt> {
        self.start(purpose)?;
        let run = self.search.application.run(&[], self.pace)?;
        let seconds = run.time.as_secs_f64();
        self.review.application.trials.push(Trial {
            purpose: purpose.into(),
            seconds,
            ..Trial::default()
        });
        if let Some(failure) = run.failure {
            return Err(Halt::Error(AppError::Failed(format!(
                "the job fails when it runs again, with no fault. If it cannot overwrite its last \
                 output, have it write to {{out}}: castally deletes nothing of yours. In that run {failure}"
            ))));
        }
        self.reference.learn(self.search.application, &run);
        Ok(())
    }

    fn try_faults(&mut self, purpose: &str, choices: Vec<Choice>) -> Result<Tried, Halt> {
        self.start(purpose)?;
        let faults = Vec::from_iter(choices.iter().map(|it| it.fault.clone()));
        let mut run = self.search.application.run(&faults, self.pace)?;
        self.reference.annotate(&mut run);
        let (mut fired, mut not_fired) = (Vec::new(), Vec::new());
        for (number, choice) in choices.into_iter().enumerate() {
            if run.recording.fired.contains(&number) { &mut fired } else { &mut not_fired }
                .push(choice);
        }
        let faults = Vec::from_iter(fired.iter().map(|it| it.fault.clone()));
        let outputs = self.reference.read_outputs(self.search.application, &run);
        let mut differences = self.reference.differences(&run, &outputs, &faults);
        let known = BTreeSet::from_iter(self.review.findings.iter().map(identity));
        // A broken merge gives another value for each order, and that is known already.
        let is_explained = |it: &Finding| {
            it.symptom == Symptom::WrongValue
                && known
                    .iter()
                    .any(|known| known.0 == Symptom::BrokenMerge && known.1 == it.subject)
        };
        differences.retain(|Difference { finding, .. }| {
            !faults.is_empty() && !known.contains(&identity(finding)) && !is_explained(finding)
        });

        let clean = &self.reference.clean.recording;
        self.review.mark_faults(clean, &faults);
        let in_words =
            |all: &[Choice]| all.iter().map(|it| clean.fault_in_words(&it.fault)).collect();
        self.review.application.trials.push(Trial {
            purpose: purpose.into(),
            fired: in_words(&fired),
            not_fired: in_words(&not_fired),
            seconds: run.time.as_secs_f64(),
            differs: !differences.is_empty(),
        });
        self.review.fired.push(faults.iter().map(|it| it.kind).collect());
        let gaps = run.recording.gaps.iter().filter(|it| !self.review.unchecked.contains(it));
        self.review.unchecked.extend(Vec::from_iter(gaps.cloned()));

        if !self.has_late_clean_run && differences.iter().any(|it| it.may_be_time) {
            self.has_late_clean_run = true;
            self.planned += 1;
            self.run_clean("no faults, to learn what varies with the time")?;
            let still = self.reference.differences(&run, &outputs, &faults);
            let still = BTreeSet::from_iter(still.iter().map(|it| identity(&it.finding)));
            differences.retain(|it| still.contains(&identity(&it.finding)));
        }
        Ok(Tried { fired, not_fired, differences })
    }

    /// Runs a list of faults, and follows up each difference.
    fn explore(&mut self, purpose: &str, choices: Vec<Choice>) -> Result<(), Halt> {
        let mut left = choices;
        loop {
            let tried = self.try_faults(purpose, left)?;
            self.planned += if tried.fired.len() > 1 { tried.differences.len() } else { 0 };
            let (fired_any, not_fired) = (!tried.fired.is_empty(), tried.not_fired.clone());
            self.narrow(tried)?;
            // One fault may have ended the job, or changed its plan, before the others were due.
            if not_fired.is_empty() || !fired_any {
                for choice in &not_fired {
                    self.review.note_not_fired(&self.reference.clean.recording, &choice.fault);
                }
                return Ok(());
            }
            self.planned += 1;
            left = not_fired;
        }
    }

    /// Reports each difference with the fewest of the faults that show it.
    fn narrow(&mut self, Tried { fired, differences, .. }: Tried) -> Result<(), Halt> {
        for difference in differences {
            let wanted = identity(&difference.finding);
            let is_reported =
                |this: &Self| this.review.findings.iter().any(|it| identity(it) == wanted);
            let mut suspects = fired.clone();
            suspects.sort_by_key(|choice| std::cmp::Reverse(suspicion(choice, &difference)));
            let mut halted = Ok(());
            if suspects.len() > 1 && !is_reported(self) {
                // The likeliest alone, and else each half of the rest.
                let (first, rest) = suspects.split_at(1);
                let (front, back) = rest.split_at(rest.len() / 2);
                for part in [first, front, back].into_iter().filter(|it| !it.is_empty()) {
                    if halted.is_ok() && !is_reported(self) {
                        let purpose = format!(
                            "{} alone, for {}",
                            counted(part.len(), "fault"),
                            difference.finding.subject
                        );
                        halted = self
                            .try_faults(&purpose, part.into())
                            .and_then(|tried| self.narrow(tried));
                    }
                }
            }
            if !is_reported(self) {
                self.report(difference, &fired);
            }
            halted?;
        }
        Ok(())
    }

    fn report(&mut self, Difference { finding, accumulator, .. }: Difference, by: &[Choice]) {
        let clean = &self.reference.clean.recording;
        let faults = Vec::from_iter(by.iter().map(|it| it.fault.clone()));
        let in_words = Vec::from_iter(faults.iter().map(|it| clean.fault_in_words(it)));
        let blamed = match accumulator {
            Some(index) => self.review.judgements[index as usize].steps.clone(),
            None => faults.iter().filter_map(|it| clean.struck_step(it)).collect(),
        };
        self.review
            .marks
            .blamed
            .extend(blamed.into_iter().filter(|_| finding.severity == Severity::Fault));
        let (fault, replay) =
            (Some(in_words.join(", and ")), Some((self.search.replay_command)(&faults)));
        self.review.findings.push(Finding { fault, replay, ..finding });
    }
}

/// How likely a fault is to be the one behind a difference.
fn suspicion(choice: &Choice, difference: &Difference) -> (bool, bool, bool) {
    let exposes = difference.accumulator.is_some_and(|it| choice.exposes.contains(&it));
    let is_usual =
        matches!(choice.fault.kind, FaultKind::TaskFailureAfter | FaultKind::ShuffleLoss);
    // Side effects mostly lie in an action's own stage.
    (exposes, is_usual, difference.accumulator.is_none() && choice.is_in_action)
}
