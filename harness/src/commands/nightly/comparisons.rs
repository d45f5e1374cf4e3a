//! The steps that compare tonight's commit with the base.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use castally_gate::{Comparison, Decision, Policy, Status as Change};
use castally_scenario::{BackendName, Sweep};

use super::{
    args::Check,
    checkouts::Base,
    checks::{LEFT_OUT, build, builds},
    context::Nightly,
    step::{Ending, Status, Step},
};
use crate::{
    commands::stdout::print,
    failure::Failure,
    paired::{Budget, Contender, Paired, Setup},
};

const USUAL_BUDGET: Duration = Duration::from_secs(60);
const COMPARISON: &str = "Comparison with the base";

impl Nightly<'_> {
    pub fn compare(&mut self) -> Vec<Step> {
        let skipped = |why| vec![Step::take(COMPARISON, || Ending::skipped(why))];
        let base = match self.checkouts.base.take() {
            None => return skipped("this is the first commit, so there is no base yet"),
            Some(base) if base.scenarios.is_empty() => {
                return skipped("the base has none of these applications yet");
            }
            Some(base) => base,
        };
        let mut commands = builds(base.sweeps.as_deref().unwrap_or_default());
        commands.extend(self.args.build_base.iter().map(|script| {
            let mut shell = Command::new("sh");
            shell.args(["-c", script]).current_dir(&base.folder);
            ("castally".into(), shell)
        }));
        let step =
            |(name, command)| Step::take(&format!("Build of the base's {name}"), || build(command));
        let mut steps: Vec<Step> = commands.into_iter().map(step).collect();
        if steps.iter().all(Step::has_passed) {
            steps.push(Step::take(COMPARISON, || self.compare_in_pairs(&base)));
            steps.push(Step::take("Instruction counts", || self.compare_instructions(&base)));
        }
        steps
    }

    fn compare_in_pairs(&mut self, base: &Base) -> Result<Ending, Failure> {
        let mut policy = self.args.gate.policy();
        if self.skips(Check::Times) {
            policy.metrics.clear();
        }
        let scenarios = [base.scenarios.clone(), self.args.scenarios.clone()];
        let mut comparison = self.paired(base, scenarios, None, policy).run()?.comparison;
        self.accepted.excuse_missing(&mut comparison);
        let mut ending = conclude(&comparison)?;
        if self.skips(Check::Times) {
            ending.headline += &format!(". Times were {LEFT_OUT}");
        }
        Ok(ending)
    }

    fn compare_instructions(&self, base: &Base) -> Result<Ending, Failure> {
        if self.skips(Check::Instructions) {
            return Ending::skipped(LEFT_OUT);
        }
        let on_engine = |sweeps: &[Sweep]| -> Vec<PathBuf> {
            let is_on_engine =
                |it: &&Sweep| it.base.app.is_none() && it.base.backend != Some(BackendName::Spark);
            sweeps.iter().filter(is_on_engine).map(|sweep| sweep.source.clone().into()).collect()
        };
        let scenarios = [
            base.sweeps.as_deref().map_or_else(|| base.scenarios.clone(), on_engine),
            on_engine(&self.sweeps),
        ];
        if scenarios.iter().any(Vec::is_empty) {
            return Ending::skipped("only scenarios on castally's engine can be counted");
        }
        let policy = self.args.gate.instructions_policy();
        let paired = self.paired(base, scenarios, Some(BackendName::Sim), policy);
        let mut comparison = paired.count_instructions()?;
        // The comparison in pairs has failed for these already, unless they were accepted.
        comparison.accept_missing(|_| true);
        conclude(&comparison)
    }

    fn paired(
        &self,
        base: &Base,
        [old, new]: [Vec<PathBuf>; 2],
        backend: Option<BackendName>,
        policy: Policy,
    ) -> Paired {
        let contender = |commit: &str, program: PathBuf, folder: &Path, scenarios| Contender {
            name: format!(
                "{commit:.12}{}",
                if commit.ends_with("-dirty") { " with changes" } else { "" }
            ),
            program,
            folder: folder.into(),
            setup: Setup { scenarios, ..Setup::on(backend) },
        };
        let base_binary = self.args.base_binary.as_ref().map(|binary| base.folder.join(binary));
        let budget = self.args.budget.map(|budget| budget.0);
        Paired {
            base: contender(
                &base.commit,
                base_binary.unwrap_or(self.program.clone()),
                &base.folder,
                old,
            ),
            new: contender(&self.checkouts.commit, self.program.clone(), &self.checkouts.new, new),
            policy,
            accepted: self.accepted.entries.clone(),
            budget: Budget { time: budget.unwrap_or(USUAL_BUDGET), is_elastic: budget.is_none() },
            evenly: false,
        }
    }
}

fn conclude(comparison: &Comparison) -> Result<Ending, Failure> {
    let summary = comparison.summary();
    print(&summary.styled())?;
    let status = match comparison.decision() {
        Decision::Passed => Status::Passed,
        Decision::Failed => Status::Failed,
        Decision::CannotTell => Status::NotChecked,
    };
    let mut details = Vec::new();
    for point in comparison.points.iter().filter(|point| point.status == Change::Regressed) {
        let regressed =
            point.metrics.iter().filter(|(_, it)| it.gated && it.status == Change::Regressed);
        let metrics = regressed.map(|(name, metric)| {
            format!(
                "{name} went from {} to {}",
                metric.unit.show(metric.base),
                metric.unit.show(metric.new)
            )
        });
        let sentences = point.notes.iter().cloned().chain(metrics);
        details.extend(sentences.map(|sentence| format!("{}: {sentence}", point.name)));
    }
    details.extend(comparison.missing().map(|point| format!("{} is missing", point.name)));
    details.extend_from_slice(&comparison.cannot_tell);
    Ok(Ending {
        status,
        headline: summary.headline().into(),
        details,
        markdown: summary.markdown(),
    })
}
