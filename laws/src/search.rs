//! Searches for a counterexample to one law, from small inputs to large.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use serde_json::Value;

use crate::{
    Counterexample, Evidence, Law, Likeness, Side,
    case::{Case, Cases},
    elements::Pool,
    law::part_name,
    likeness::Scale,
    script::{Claim, Reading, Script},
    subject::{Lost, Operation, Reply, Subject},
};

/// Rounds for every law, as (most elements, cases).
const ROUNDS: [(usize, u32); 3] = [(4, 40), (30, 30), (300, 15)];
/// Further rounds for [`Law::Split`], to pass the size at which a state truncates or compacts.
const LARGE_ROUNDS: [(usize, u32); 4] = [(300, 25), (1200, 10), (4800, 5), (19_200, 3)];
/// A large round begins only if it would end within this time even with a quadratic `add`.
const LARGE_ROUND_TIME: Duration = Duration::from_secs(3);
/// No round begins once a law has taken this long.
const LAW_TIME: Duration = Duration::from_secs(1);
const SHRINK_MILLISECONDS: u32 = 3000;

pub type Comparison = dyn Fn(&Value, &Value) -> bool;

pub struct Search<'a> {
    pub subject: &'a mut dyn Subject,
    pub pool: &'a Pool,
    pub same_when: Option<&'a Comparison>,
    pub seed: u64,
    /// The loosest likeness seen where the laws demand equality.
    pub loosest: Likeness,
    /// What the first sequential add to throw threw.
    pub refusal: Option<String>,
    /// Whether the subject hung or exited.
    pub lost: bool,
}

#[derive(Default)]
pub struct Searched {
    pub cases: u64,
    pub most_elements: usize,
    pub counterexample: Option<Counterexample>,
}

enum Trial {
    Held(Likeness),
    /// The accumulator does not take this input even in one piece.
    Refused,
    Broken(Evidence),
}

impl Search<'_> {
    /// Looks for values that are less alike than `equality`. Only a `binding` law is shrunk.
    pub fn run(&mut self, law: Law, equality: Likeness, binding: bool) -> Searched {
        let mut searched = Searched::default();
        let large = LARGE_ROUNDS.iter().filter(|_| law == Law::Split);
        let (started, mut time_per_square) = (Instant::now(), 0.0);
        for (round, &(most, cases)) in ROUNDS.iter().chain(large).enumerate() {
            let squares = f64::from(cases) * (most * most) as f64;
            let foreseen = Duration::from_secs_f64(time_per_square * squares);
            let too_slow = started.elapsed() > LAW_TIME || foreseen > LARGE_ROUND_TIME;
            if searched.counterexample.is_some() || round >= ROUNDS.len() && too_slow {
                break;
            }
            let mut runner = TestRunner::new(Config {
                cases,
                rng_seed: RngSeed::Fixed(self.seed ^ ((round as u64) << 56)),
                max_shrink_iters: if binding { u32::MAX - 1 } else { 0 },
                max_shrink_time: SHRINK_MILLISECONDS,
                failure_persistence: None,
                ..Config::default()
            });
            let strategy = Cases { parts: law.parts(), elements: most / 3 - 1..=most };
            let round_started = Instant::now();
            let state = RefCell::new((&mut *self, &mut searched));
            // The last failure that `searched` records is the one that the runner returns.
            let _ = runner.run(&strategy, |case| {
                let (search, searched) = &mut *state.borrow_mut();
                search.record(law, &case, equality, binding, searched)
            });
            time_per_square = round_started.elapsed().as_secs_f64() / squares;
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
        let trial = self.trial(law, case, equality).unwrap_or_else(|Lost(how)| {
            self.lost = true;
            Trial::Broken(Evidence::Stopped(how))
        });
        if searched.counterexample.is_none() && !matches!(trial, Trial::Refused) {
            searched.cases += 1;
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

    fn trial(&mut self, law: Law, case: &Case, equality: Likeness) -> Result<Trial, Lost> {
        let mut script = Script::new(self.pool);
        let whole = script.driver(&Vec::from_iter(case.draws()));
        let sequential = script.operations.len();
        let mut scale = Scale::default();
        if let Some(Operation::Add { elements, .. }) = script.operations.last() {
            elements.iter().for_each(|element| scale.include(element));
        }
        law.write(&mut script, whole, case, self.subject.about().runtime);
        let replies = self.subject.run(&script.operations)?;

        let may_overflow = case.draws().any(|draw| self.pool.may_overflow(draw));
        for (index, (operation, reply)) in script.operations.iter().zip(&replies).enumerate() {
            match (&reply.error, operation) {
                (None, _) => (),
                (Some(_), _) if may_overflow => return Ok(Trial::Refused),
                // A state may have no value, as a mean of nothing has none.
                (Some(_), Operation::Value { .. }) => (),
                (Some(error), _) if index < sequential && self.pool.is_generated() => {
                    self.refusal.get_or_insert_with(|| error.clone());
                    return Ok(Trial::Refused);
                }
                (Some(error), _) => {
                    let how = format!("{} threw {error}", operation.verb());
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
                Claim::Equal { expected, observed } => {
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
