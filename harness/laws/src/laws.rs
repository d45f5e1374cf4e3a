//! One check from start to end: find the elements, try each law, then describe what is lawful.

use serde::Serialize;
use serde_json::Value;

use crate::{
    Checkable, Counterexample, ElementType, Evidence, Finding, Jvm, Law, LawsError, Likeness,
    Properties, Python, Report, Status, cost,
    elements::Source,
    native::Native,
    probe::{Probed, probe},
    search::{Comparison, Search},
    under_test::{Lost, UnderTest},
};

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

    /// For a PySpark `AccumulatorParam`. Starts Python and loads the class.
    pub fn python(python: &Python) -> Result<Self, LawsError> {
        python.start().map(Self::new)
    }

    /// For a Spark `AccumulatorV2`. Starts the JVM and loads the class.
    pub fn jvm(jvm: &Jvm) -> Result<Self, LawsError> {
        jvm.start().map(Self::new)
    }

    fn new(subject: impl UnderTest + 'static) -> Self {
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
        let mut search = Search {
            subject: &mut *self.subject,
            pool: &pool,
            same_when: self.same_when.as_deref(),
            seed: self.seed,
            loosest: Likeness::Exact,
            refusal: None,
            lost: lost.is_some(),
        };
        let laws = Law::binding(&about).map(|law| {
            let status = match lost.take() {
                Some(Lost(how)) => {
                    broken(Counterexample { parts: [].into(), evidence: Evidence::Stopped(how) })
                }
                None => status(&mut search, law),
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
            notes: Vec::new(),
        };
        report.lawful = report.broken().count() == 0;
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

fn status(search: &mut Search, law: Law) -> Status {
    let about = search.subject.about();
    if let Some(reason) = law.exemption(about.runtime) {
        return Status::NotApplicable { reason };
    }
    if search.lost {
        return Status::NotChecked;
    }
    let equality = if law == Law::Commutativity { Likeness::Exact } else { about.equality };
    let searched = search.run(law, equality, true);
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
    let mut unmeasured = |what, why| report.notes.push(format!("{what} was not measured: {why}"));
    let growth = cost::growth(search.subject, search.pool);
    let growth = growth.map_err(|why| unmeasured("Growth", why)).ok();
    if with_costs {
        let costs = cost::costs(search.subject, search.pool);
        report.costs = costs.map_err(|why| unmeasured("Cost", why)).ok();
    }
    report.properties = Some(Properties {
        order_matters,
        idempotent,
        equality: search.loosest,
        state_growth: growth.as_ref().map(|growth| growth.state),
        add_slowdown: growth.and_then(|growth| growth.add_slowdown),
    });
}

fn notes(search: &Search) -> impl Iterator<Item = String> {
    let guess = search.pool.guessed.then(|| {
        format!(
            "That tasks add {} is a guess. If they add something else, give --elements or --term.",
            search.pool.term
        )
    });
    let refusal = search.refusal.as_ref().map(|error| {
        format!("Some generated inputs were left out, because even in one piece add threw {error}")
    });
    let printed = search
        .subject
        .printed()
        .map(|(lines, first)| format!("It printed as it ran (lines: {lines}). The first: {first}"));
    [guess, refusal, printed].into_iter().flatten()
}
