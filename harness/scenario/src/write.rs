//! Writes a scenario back as the keys of a file.

use toml::{Table, Value};

use crate::{
    Allowed, Branch, MAIN_TABLE, MetricUnit, Number, Scenario, Step, Threshold,
    keys::{self, FaultEntry, Form, Setting},
};

impl Scenario {
    /// A file that loads to this scenario. It leaves out secrets, and the keys that have their
    /// default.
    pub fn to_toml(&self) -> String {
        self.without_secrets().keys(false).to_string()
    }

    /// Every key of the file with its value, and without secrets.
    pub fn resolved(&self) -> serde_json::Value {
        serde_json::to_value(self.without_secrets().keys(true)).expect("TOML fits in JSON")
    }

    fn keys(&self, with_defaults: bool) -> Table {
        let mut file = keys::TOP.write(self, with_defaults);
        let mut named = Table::new();
        for (name, table) in &self.broadcasts {
            named.insert(name.clone(), keys::BROADCAST.write(table, with_defaults).into());
        }
        let main = named.remove(MAIN_TABLE);
        let steps = self.step_texts();
        let actions = Vec::from_iter(self.job.actions.iter().map(ToString::to_string));
        let stretch = |branch: &Branch| {
            let (steps, actions) = (&steps[branch.steps.clone()], &actions[branch.actions.clone()]);
            Table::from_iter([
                ("steps".into(), steps.to_vec().into()),
                ("actions".into(), actions.to_vec().into()),
            ])
        };
        let mut job = stretch(&self.job.trunk());
        job.extend(keys::JOB.write(&self.job, with_defaults));
        if !self.job.branches.is_empty() {
            job.insert(
                "branch".into(),
                Vec::from_iter(self.job.branches.iter().map(stretch)).into(),
            );
        }
        let mut faults = keys::FAULTS.write(&self.faults, with_defaults);
        if self.faults.seed != self.seed {
            faults.insert("seed".into(), self.faults.seed.write());
        }
        let accumulators =
            self.accumulators.iter().map(|entry| keys::ACCUMULATOR.write(entry, with_defaults));
        let script =
            self.faults.script.iter().map(|&fault| {
                keys::FAULT.write(&FaultEntry::of(fault, self.faults.duration), false)
            });

        let table = |table: Table| (!table.is_empty()).then(|| table.into());
        let list = |tables: Vec<Table>| (!tables.is_empty()).then(|| tables.into());
        let tables: [(&str, Option<Value>); _] = [
            ("cluster", table(keys::CLUSTER.write(&self.cluster, with_defaults))),
            ("input", table(keys::INPUT.write(&self.input, with_defaults))),
            ("broadcast", main),
            ("broadcasts", table(named)),
            ("job", table(job)),
            ("stream", self.stream.as_ref().map(|stream| keys::STREAM.write(stream, true).into())),
            ("accumulator", list(accumulators.collect())),
            ("faults", table(faults)),
            ("fault", list(script.collect())),
            ("measure", table(keys::MEASURE.write(&self.measure, with_defaults))),
            ("expect", table(self.expectations(with_defaults))),
            ("spark", table(keys::SPARK.write(&self.spark, with_defaults))),
            ("plan", table(keys::PLAN.write(&self.plan, with_defaults))),
        ];
        file.extend(tables.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        if let Some(app) = &self.app {
            file.retain(|name, _| !matches!(name, "cluster" | "input" | "job"));
            file.insert("app".into(), keys::APP.write(app, with_defaults).into());
            // castally's usual defaults do not hold for an application.
            file.insert("measure".into(), keys::MEASURE.write(&self.measure, true).into());
            file.insert("spark".into(), keys::SPARK.write(&self.spark, false).into());
            file.insert("expect".into(), self.expectations(false).into());
        }
        file
    }

    /// Each step as `job.steps` writes it.
    fn step_texts(&self) -> Vec<String> {
        let steps = &self.job.steps;
        let sets = || steps.iter().filter(|step| !step.accumulators().is_empty());
        // A filter cannot name its accumulators, so they are the unnamed ones.
        let of_filter = sets().find(|step| matches!(step, Step::Filter { .. }));
        let all_take_all = sets().all(|step| step.accumulators().len() == self.accumulators.len());
        let text = |step: &Step| match step {
            Step::Lookup { table } if table == MAIN_TABLE => "lookup".into(),
            Step::Lookup { table } => format!("lookup:{table}"),
            Step::Add { accumulators } => {
                let is_unnamed =
                    of_filter.is_some_and(|filter| filter.accumulators() == accumulators);
                if all_take_all || is_unnamed || accumulators.is_empty() {
                    return "add".into();
                }
                let names =
                    accumulators.iter().map(|&index| self.accumulators[index].name.as_str());
                format!("add:{}", names.collect::<Vec<_>>().join(","))
            }
            Step::Filter { keep, accumulators } if accumulators.is_empty() => {
                format!("filter:{keep}")
            }
            Step::Filter { keep, .. } => format!("filter+add:{keep}"),
            Step::Call { name } => format!("call:{name}"),
            Step::Cache => "cache".into(),
            Step::Shuffle => "shuffle".into(),
        };
        steps.iter().map(text).collect()
    }

    fn expectations(&self, with_defaults: bool) -> Table {
        let mut table = keys::EXPECT.write(&self.expect, with_defaults);
        table.extend(
            self.expect
                .failure
                .iter()
                .map(|reason| ("job".into(), format!("fails: {reason}").into())),
        );
        for bounds in self.expect.thresholds.chunk_by(|one, next| one.metric == next.metric) {
            let value = match bounds {
                [only] => only.bound().into(),
                _ => bounds.iter().map(Threshold::bound).collect::<Vec<_>>().into(),
            };
            table.insert(bounds[0].metric.clone(), value);
        }
        for (name, allowed) in &self.expect.accumulators {
            let value = match *allowed {
                Allowed::Exact => "exact".into(),
                Allowed::SparkRules => "spark-rules".into(),
                Allowed::Number(Number::Whole(whole)) => whole.into(),
                Allowed::Number(Number::Float(float)) => float.into(),
            };
            table.insert(format!("accumulator.{name}"), value);
        }
        table
    }
}

impl Threshold {
    /// As the file writes it: `< 500ms`.
    pub fn bound(&self) -> String {
        let form = match self.unit {
            MetricUnit::Seconds => Form::Span,
            MetricUnit::Bytes => Form::Size,
            MetricUnit::PerSecond => Form::Rate,
            MetricUnit::Count => Form::Number,
        };
        format!("{} {}", self.comparison.symbol(), form.show(self.limit))
    }
}
