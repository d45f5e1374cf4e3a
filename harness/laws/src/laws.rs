//! One check from start to end: find the elements, try each law, then describe what is lawful.

use serde::Serialize;
use serde_json::Value;

use crate::{
    Checkable, Counterexample, ElementType, Evidence, Finding, Law, LawsError, Likeness,
    Properties, Report, Runtime, Status, cost,
    elements::Source,
    heartbeat,
    native::Native,
    probe::{self, Probed, probe},
    repeatability::Baseline,
    search::{Comparison, Search},
    under_test::{Lost, UnderTest},
};

/// With fewer cases that really merged something, the laws were not exercised.
const FEWEST_MERGING_CASES: u64 = 5;

/// Fixed, so that a check gives the same answer every night.
pub const DEFAULT_SEED: u64 = 1;

/// Checks the laws of the kind whose empty state is `zero`.
///
/// # Panics
/// If a law is broken, with a shrunk counterexample and the seed.
#[track_caller]
pub fn assert_lawful(zero: impl Checkable) {
    Laws::of(zero).assert();
}

/// A check of one accumulator, with its options.
pub struct Laws {
    subject: Box<dyn UnderTest>,
    name: String,
    seed: u64,
    source: Option<Source>,
    same_when: Option<Box<Comparison>>,
    with_costs: bool,
}

impl Laws {
    /// For the Rust kind whose empty state is `zero`.
    pub fn of(zero: impl Checkable) -> Self {
        Self::new(Native::new(zero))
    }

    pub(crate) fn new(subject: impl UnderTest + 'static) -> Self {
        Self {
            name: subject.about().name.clone(),
            subject: Box::new(subject),
            seed: DEFAULT_SEED,
            source: None,
            same_when: None,
            with_costs: false,
        }
    }

    /// What the report calls the accumulator.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Generates this type of element, instead of the first that the accumulator takes.
    pub fn element_type(self, element_type: ElementType) -> Self {
        Self { source: Some(Source::Generated(element_type)), ..self }
    }

    /// Draws from these elements, instead of generating any.
    pub fn elements(self, elements: impl IntoIterator<Item: Serialize>) -> Result<Self, LawsError> {
        match elements.into_iter().map(serde_json::to_value).collect::<Result<Vec<_>, _>>() {
            Err(error) => Err(LawsError::BadInput(format!("an element is not JSON: {error}"))),
            Ok(elements) if elements.is_empty() => {
                Err(LawsError::BadInput("there are no elements".into()))
            }
            Ok(elements) => Ok(Self { source: Some(Source::Given(elements)), ..self }),
        }
    }

    /// Also takes two values, as JSON, to be equal when `same` says so. A sketch needs this, to
    /// say when two estimates are within each other's bounds.
    pub fn same_when(self, same: impl Fn(&Value, &Value) -> bool + 'static) -> Self {
        Self { same_when: Some(Box::new(same)), ..self }
    }

    /// Also measures [`Costs`](crate::Costs).
    pub fn with_costs(self) -> Self {
        Self { with_costs: true, ..self }
    }

    /// Checks, for a test.
    ///
    /// # Panics
    /// If a law is broken, or the check cannot begin.
    #[track_caller]
    pub fn assert(self) {
        match self.check() {
            Ok(report) => assert!(report.lawful, "{report}"),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn check(mut self) -> Result<Report, LawsError> {
        let about = self.subject.about().clone();
        let (pool, mut lost) = match probe(&mut *self.subject, &self.name, self.source)? {
            Probed::Takes(pool) => (pool, None),
            Probed::Lost(pool, lost) => (pool, Some(lost)),
        };
        let baseline = Baseline::take(&mut *self.subject, &pool)
            .map_err(|how| lost.get_or_insert(how).clone());
        let same_when = self.same_when.as_deref();
        let mut search = Search {
            same_when,
            lost: lost.is_some(),
            ..Search::new(&mut *self.subject, &pool, self.seed)
        };
        let mut merging_cases = 0;
        let laws = Law::binding(&about).map(|law| {
            let status = match lost.take() {
                Some(Lost(how)) => {
                    broken(Counterexample { parts: [].into(), evidence: Evidence::Stopped(how) })
                }
                None => status(&mut search, law, &mut merging_cases),
            };
            Finding { law, status }
        });
        let mut report = Report {
            name: self.name,
            runtime: about.runtime,
            seed: self.seed,
            elements: pool.describe(),
            lawful: false,
            laws: laws.collect(),
            properties: None,
            costs: None,
            notes: about.notes.clone(),
        };
        report.lawful = report.broken().count() == 0;
        let unchecked =
            |why| Err(LawsError::BadInput(format!("cannot check {}: {why}", report.name)));
        let differs = report.broken().any(|(_, it)| matches!(it.evidence, Evidence::Differ { .. }));
        if differs && baseline.is_ok_and(|it| !it.repeats(search.subject, &pool)) {
            let advice = " Leave out what varies with --read.";
            let advice = if about.runtime == Runtime::Python { advice } else { "" };
            return unchecked(format!("{}.{advice}", Baseline::VARIES));
        }
        if report.lawful && merging_cases < FEWEST_MERGING_CASES {
            let (why, advice) = (search.refusal.unwrap_or_default(), probe::advice(about.runtime));
            return unchecked(format!(
                "it took too few inputs to exercise a merge: {why}\n{advice}"
            ));
        }
        if report.lawful {
            describe(&mut search, self.with_costs, &mut report);
        }
        report.notes.extend(notes(&search));
        Ok(report)
    }
}

fn broken(counterexample: Counterexample) -> Status {
    Status::Broken { counterexample: Box::new(counterexample) }
}

fn status(search: &mut Search, law: Law, merging_cases: &mut u64) -> Status {
    let about = search.subject.about();
    if let Some(reason) = law.exemption(about.runtime) {
        return Status::NotApplicable { reason };
    }
    if search.lost {
        return Status::NotChecked;
    }
    let equality = if law == Law::Commutativity { Likeness::Exact } else { about.equality };
    let searched = search.run(law, equality, true);
    if law == Law::Split {
        *merging_cases = searched.merging_cases;
    }
    let holds = Status::Holds { cases: searched.cases, most_elements: searched.most_elements };
    searched.counterexample.map_or(holds, broken)
}

fn describe(search: &mut Search, with_costs: bool, report: &mut Report) {
    let declared = search.subject.about().commutative;
    let mut obeys = |law| {
        let found = search.run(law, Likeness::Rounding, false).counterexample;
        if let Some(Counterexample { evidence: Evidence::Stopped(how), .. }) = &found {
            report.notes.push(format!("While checking whether {}, {how}", law.statement()));
        }
        found.is_none()
    };
    let order_matters = !declared && !obeys(Law::Commutativity);
    let idempotent = obeys(Law::Idempotence);
    let (equality, runtime) = (search.loosest, report.runtime);
    let order_example = (order_matters && runtime != Runtime::Rust)
        .then(|| search.run(Law::Commutativity, Likeness::Reordered, true).counterexample);
    let mut unmeasured = |what, why| report.notes.push(format!("{what} was not measured: {why}"));
    let growth = cost::growth(search.subject, search.pool);
    let growth = growth.map_err(|why| unmeasured("Growth", why)).ok();
    let heartbeat_race = (runtime == Runtime::Jvm).then(|| {
        let race = heartbeat::race(search.subject, search.pool);
        race.map_err(|why| unmeasured("Safety under heartbeats", why)).ok()?
    });
    if with_costs {
        let costs = cost::costs(search.subject, search.pool);
        report.costs = costs.map_err(|why| unmeasured("Cost", why)).ok();
    }
    report.properties = Some(Properties {
        order_matters,
        idempotent,
        order_example: order_example.flatten(),
        heartbeat_race: heartbeat_race.flatten(),
        equality,
        state_growth: growth.as_ref().map(|growth| growth.state),
        add_slowdown: growth.and_then(|growth| growth.add_slowdown),
    });
}

fn notes(search: &Search) -> impl Iterator<Item = String> {
    let guess = (search.pool.term.guessed && !search.pool.term.seen).then(|| {
        format!(
            "That tasks add {} is a guess. If they add something else, give --elements or --term.",
            search.pool.term.text
        )
    });
    let refusal = search.refusal.as_ref().map(|error| {
        format!("Some generated inputs were left out, because even in one piece {error}")
    });
    let printed = search
        .subject
        .printed()
        .map(|(lines, first)| format!("It printed as it ran (lines: {lines}). The first: {first}"));
    let slow = search.lost.then(|| "If an operation is only slow, raise --timeout.".into());
    [guess, refusal, printed, slow].into_iter().flatten()
}
