//! Searches for a counterexample to one law, from small inputs to large.

use std::cell::RefCell;

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use serde_json::Value;

use crate::{
    Counterexample, Evidence, Law, Likeness, Side,
    case::{Case, Cases},
    elements::{Pool, Source},
    law::part_name,
    likeness::Scale,
    script::{Claim, Reading, Script},
    under_test::{Lost, Operation, Reply, UnderTest},
};

/// Rounds for every law, as (most elements, cases).
const ROUNDS: [(usize, u32); 3] = [(4, 40), (30, 30), (300, 15)];
/// Further rounds for [`Law::Split`], to pass the size at which a state truncates or compacts.
const LARGE_ROUNDS: [(usize, u32); 4] = [(300, 25), (1200, 10), (4800, 5), (19_200, 3)];
/// A large round begins only if its adds would take no longer than this, even if quadratic.
const LARGE_ROUND_SECONDS: f64 = 2.0;

/// Rounds for a recorded accumulator, which has at most a few dozen terms.
const QUICK_ROUNDS: [(usize, u32); 3] = [(4, 15), (30, 12), (128, 6)];

pub type Comparison = dyn Fn(&Value, &Value) -> bool;

pub struct Search<'a> {
    pub subject: &'a mut dyn UnderTest,
    pub pool: &'a Pool,
    pub same_when: Option<&'a Comparison>,
    pub seed: u64,
    /// The loosest likeness seen where the laws demand equality.
    pub loosest: Likeness,
    /// Why the first input that was left out was left out.
    pub refusal: Option<String>,
    /// Whether the subject hung or exited.
    pub lost: bool,
}

#[derive(Default)]
pub struct Searched {
    pub cases: u64,
    /// How many of them had elements in two parts or more.
    pub merging_cases: u64,
    pub most_elements: usize,
    pub counterexample: Option<Counterexample>,
    /// For each case of the latest round, the seconds of its sequential adds over their number squared.
    paces: Vec<f64>,
}

enum Trial {
    Held(Likeness),
    /// The accumulator does not take this input even in one piece.
    Refused,
    Broken(Evidence),
}

impl<'a> Search<'a> {
    pub fn new(subject: &'a mut dyn UnderTest, pool: &'a Pool, seed: u64) -> Self {
        let loosest = Likeness::Exact;
        Self { subject, pool, same_when: None, seed, loosest, refusal: None, lost: false }
    }

    /// A recorded accumulator is merged only as Spark merges it. It is out of its application, so
    /// an exception proves nothing.
    fn is_recorded(&self) -> bool {
        matches!(self.pool.source, Source::Recorded(_))
    }

    /// Looks for values that are less alike than `equality`. Only a `binding` law is shrunk.
    pub fn run(&mut self, law: Law, equality: Likeness, binding: bool) -> Searched {
        let mut searched = Searched::default();
        let quick = self.is_recorded();
        let large = LARGE_ROUNDS.iter().filter(|_| law == Law::Split && !quick);
        let rounds = if quick { QUICK_ROUNDS } else { ROUNDS };
        for (round, &(most, cases)) in rounds.iter().chain(large).enumerate() {
            let too_slow = foreseen_seconds(&mut searched.paces, most, cases) > LARGE_ROUND_SECONDS;
            if searched.counterexample.is_some() || round >= ROUNDS.len() && too_slow {
                break;
            }
            let mut runner = TestRunner::new(Config {
                cases,
                rng_seed: RngSeed::Fixed(self.seed ^ ((round as u64) << 56)),
                max_shrink_iters: if binding { u32::MAX - 1 } else { 0 },
                failure_persistence: None,
                ..Config::default()
            });
            let strategy = Cases { parts: law.parts(), elements: most / 3 - 1..=most };
            let state = RefCell::new((&mut *self, &mut searched));
            // The last failure that `searched` records is the one that the runner returns.
            let _ = runner.run(&strategy, |mut case| {
                let (search, searched) = &mut *state.borrow_mut();
                if search.is_recorded() {
                    case.joins.clear();
                }
                search.record(law, &case, equality, binding, searched)
            });
        }
        searched
    }

    fn record(
        &mut self,
        law: Law,
        case: &Case,
        equality: Likeness,
        binding: bool,
        searched: &mut Searched,
    ) -> Result<(), TestCaseError> {
        if self.lost {
            return Ok(());
        }
        let trial =
            self.trial(law, case, equality, &mut searched.paces).unwrap_or_else(|Lost(how)| {
                self.lost = true;
                Trial::Broken(Evidence::Stopped(how))
            });
        if searched.counterexample.is_none() && !matches!(trial, Trial::Refused) {
            searched.cases += 1;
            let filled = case.parts.iter().filter(|part| !part.is_empty()).count();
            searched.merging_cases += u64::from(filled > 1);
            searched.most_elements = searched.most_elements.max(case.len());
        }
        match trial {
            Trial::Held(likeness) if binding => self.loosest = self.loosest.max(likeness),
            Trial::Held(_) | Trial::Refused => (),
            Trial::Broken(evidence) => {
                let parts = case.parts.iter().enumerate().map(|(index, part)| {
                    (part_name(index), part.iter().map(|&draw| self.pool.element(draw)).collect())
                });
                searched.counterexample = Some(Counterexample { parts: parts.collect(), evidence });
                return Err(TestCaseError::fail(law.statement()));
            }
        }
        Ok(())
    }

    fn trial(
        &mut self,
        law: Law,
        case: &Case,
        equality: Likeness,
        paces: &mut Vec<f64>,
    ) -> Result<Trial, Lost> {
        let mut script = Script::new(self.pool);
        let whole = script.fresh();
        for part in 0..case.parts.len() {
            script.add(whole, case.part(part));
        }
        let sequential = script.operations.len();
        let mut scale = Scale::default();
        case.draws().for_each(|draw| scale.include(&self.pool.element(draw)));
        law.write(&mut script, whole, case, self.subject.about().runtime);
        let replies = self.subject.run(&script.operations)?;
        let seconds: f64 = replies[..sequential].iter().map(|reply| reply.seconds).sum();
        paces.push(seconds / case.len().max(1).pow(2) as f64);

        let may_overflow = case.draws().any(|draw| self.pool.may_overflow(draw));
        for (index, (operation, reply)) in script.operations.iter().zip(&replies).enumerate() {
            match (&reply.error, operation) {
                (None, _) => (),
                (Some(_), _) if may_overflow => return Ok(Trial::Refused),
                // A state may have no value, as a mean of nothing has none.
                (Some(_), Operation::Value { .. }) => (),
                (Some(error), _) => {
                    let how = format!("{} threw {error}", operation.verb());
                    if self.is_recorded() || index < sequential && self.pool.is_generated() {
                        self.refusal.get_or_insert(how);
                        return Ok(Trial::Refused);
                    }
                    return Ok(Trial::Broken(Evidence::Stopped(how)));
                }
            }
        }
        Ok(self.judge(&script.claims, &replies, scale, equality))
    }

    fn judge(
        &self,
        claims: &[Claim],
        replies: &[Reply],
        scale: Scale,
        equality: Likeness,
    ) -> Trial {
        let side = |reading: &Reading| {
            let Reply { value, error, .. } = &replies[reading.operation];
            Side { how: reading.how.clone(), value: value.clone(), error: error.clone() }
        };
        let mut loosest = Likeness::Exact;
        for claim in claims {
            match claim {
                Claim::True(reading) if replies[reading.operation].value != true => {
                    return Trial::Broken(Evidence::Stopped(format!("{} is false", reading.how)));
                }
                Claim::True(_) => (),
                Claim::ZeroOnlyIfEqual { is_zero, .. }
                    if replies[is_zero.operation].value != true => {}
                Claim::Equal { expected, observed }
                | Claim::ZeroOnlyIfEqual { expected, observed, .. } => {
                    let (a, b) = (&replies[expected.operation], &replies[observed.operation]);
                    let likeness = self.likeness(a, b, scale, equality);
                    if likeness > equality && likeness != Likeness::Bounded {
                        let (expected, observed) = (side(expected), side(observed));
                        return Trial::Broken(Evidence::Differ { expected, observed, likeness });
                    }
                    loosest = loosest.max(likeness);
                }
            }
        }
        Trial::Held(loosest)
    }

    fn likeness(&self, a: &Reply, b: &Reply, scale: Scale, equality: Likeness) -> Likeness {
        match (&a.error, &b.error) {
            (None, None) if self.subject.equal(a, b) => Likeness::Exact,
            (None, None) => match scale.likeness(&a.value, &b.value) {
                close_enough if close_enough <= equality => close_enough,
                _ if self.same_when.is_some_and(|same| same(&a.value, &b.value)) => {
                    Likeness::Bounded
                }
                other => other,
            },
            (Some(_), Some(_)) => Likeness::Exact,
            _ => Likeness::Different,
        }
    }
}

/// From the median pace, so that a busy machine tries the same inputs as an idle one. Each element
/// is added twice: in sequence, and in its part.
fn foreseen_seconds(paces: &mut Vec<f64>, most: usize, cases: u32) -> f64 {
    paces.sort_by(f64::total_cmp);
    let median = paces.get(paces.len() / 2).copied().unwrap_or(0.0);
    paces.clear();
    let typical = most as f64 * 2.0 / 3.0;
    2.0 * f64::from(cases) * median * typical * typical
}
