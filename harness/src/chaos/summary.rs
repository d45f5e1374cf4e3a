//! What a search found, as JSON and for a terminal.

use std::collections::BTreeMap;

use castally_engine::fault::FaultKind;
use castally_results::{
    Severity, Unit, counted,
    grid::{Cell, Column, Grid, Tone},
    printable,
};
use serde::Serialize;

use crate::check::Symptom;

pub const SUMMARY_FILE: &str = "chaos.json";

/// The version of the JSON form.
pub(super) const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub scenarios: Vec<String>,
    pub backend: String,
    pub seed: u64,
    pub threads: usize,
    pub trials: u64,
    pub failed_trials: u64,
    /// Task attempts, over all trials.
    pub attempts: u64,
    /// Of the search, without shrinking.
    pub seconds: f64,
    pub trials_per_second: f64,
    pub cut_short: Option<String>,
    pub faults: BTreeMap<FaultKind, FaultCount>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct FaultCount {
    pub fired: u64,
    /// In how many trials it fired.
    pub trials: u64,
    /// What the scenario lacks for it to fire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<&'static str>,
}

/// The simplest trial with one symptom, shrunk.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub scenario: String,
    pub symptom: Symptom,
    pub severity: Severity,
    /// The accumulator that it is about, or else the job.
    pub subject: String,
    pub message: String,
    /// How many trials showed the symptom.
    pub trials: u64,
    /// The number of the one that was shrunk.
    pub trial: u64,
    /// How many faults fired in it, unless it left no trace.
    pub faults_before: Option<usize>,
    /// The faults that it needs, or `None` if it could not be shrunk.
    pub faults: Option<Vec<String>>,
    pub executors: u32,
    pub partitions: u32,
    /// The scenario file, and the command that runs it.
    pub saved: String,
    pub replay: String,
    /// How often that file was run, and how often it showed the symptom.
    pub replays: u32,
    pub reproduced: u32,
}

fn count(number: u64) -> String {
    Unit::Count.show(number as f64)
}

impl Summary {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("fault kinds serialize as strings") + "\n"
    }

    /// With terminal colours: print it through `anstream`.
    pub fn styled(&self) -> String {
        let heading = format!(
            "{} on {}, seed {}: {} in {} ({} on {}), {}",
            self.scenarios.join(", "),
            self.backend,
            self.seed,
            counted(self.trials as usize, "trial"),
            Unit::Seconds.show(self.seconds),
            Unit::PerSecond.show(self.trials_per_second),
            counted(self.threads, "thread"),
            counted(self.attempts as usize, "task attempt"),
        );
        let mut text = format!("{}\n\n{}\n", printable(&heading), self.fault_table().styled());
        text.extend(self.findings.iter().map(|it| it.styled(self.scenarios.len() > 1) + "\n"));
        if let Some(reason) = &self.cut_short {
            text += &(Tone::Caution.paint(&format!("Cut short: {reason}.")) + "\n");
        }
        text + &self.verdict() + "\n"
    }

    fn fault_table(&self) -> Grid {
        let figures = ["fired", "in trials"].map(Column::figures);
        let columns =
            [Column::words("fault")].into_iter().chain(figures).chain([Column::words("")]);
        let mut grid = Grid::new(columns);
        for (kind, FaultCount { fired, trials, needs }) in &self.faults {
            let remark = match (fired, needs) {
                (0, Some(needs)) => Cell::from(format!("needs {needs}")).tone(Tone::Muted),
                (0, None) => Cell::from("never fired").tone(Tone::Caution),
                _ => Cell::default(),
            };
            grid.row([
                kind.to_string().into(),
                count(*fired).into(),
                count(*trials).into(),
                remark,
            ]);
        }
        grid
    }

    fn verdict(&self) -> String {
        let trials = counted(self.trials as usize, "trial");
        let fired: u64 = self.faults.values().map(|count| count.fired).sum();
        match (self.failed_trials, fired) {
            (0, 0) => {
                Tone::Caution.paint(&format!("No fault fired in {trials}, so they show little."))
            }
            (0, _) => Tone::Good.paint(&format!(
                "No wrong value, leak or hang in {trials} with {}.",
                counted(fired as usize, "fault")
            )),
            (failed, _) => Tone::Bad.paint(&format!("{} of {trials} failed.", count(failed))),
        }
    }
}

impl Finding {
    fn styled(&self, with_scenario: bool) -> String {
        let place = if with_scenario { format!(" of {}", self.scenario) } else { String::new() };
        let title =
            format!("{} in {}{place}", self.symptom, counted(self.trials as usize, "trial"));
        let mut lines = vec![self.message.clone()];
        match &self.faults {
            Some(faults) => {
                let before = self.faults_before.filter(|&before| before > faults.len());
                lines.push(format!(
                    "Trial {} shrinks to {}{}, {} and {}{}",
                    self.trial,
                    counted(faults.len(), "fault"),
                    before.map_or(String::new(), |before| format!(" of {before}")),
                    counted(self.executors as usize, "executor"),
                    counted(self.partitions as usize, "partition"),
                    if faults.is_empty() { "." } else { ":" },
                ));
                lines.extend(faults.iter().map(|fault| format!("  {fault}")));
            }
            None => lines.push(format!("Trial {} did not shrink, and is saved whole.", self.trial)),
        }
        let outcome = match (self.reproduced, self.replays) {
            (_, 0) => "not tried".into(),
            (1, 1) => "reproduced".into(),
            (0, replays) => format!("did not reproduce in {}", counted(replays as usize, "run")),
            (times, replays) => format!("reproduced in {times} of {replays} runs"),
        };
        lines.push(format!("Replay ({outcome}): {}", self.replay));
        let body: String = lines.iter().map(|line| format!("  {}\n", printable(line))).collect();
        format!("{}\n{body}", Tone::Bad.paint(&printable(&title)))
    }
}
