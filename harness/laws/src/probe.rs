//! Finds what an accumulator takes, by adding a few elements in each way that it might.

use serde_json::Value;

use crate::{
    ElementType, LawsError, Runtime,
    elements::{Draw, Family, Pool, Source},
    script::Script,
    under_test::{Lost, Operation, UnderTest},
};

/// How many failed ways an error lists.
const MOST_LISTED: usize = 3;

pub enum Probed {
    Takes(Pool),
    Lost(Pool, Lost),
}

enum Acceptance {
    Good,
    /// It takes a string as a collection of letters, so a wrapped one would be better.
    LetterByLetter,
    /// Every law would hold for want of anything to check.
    NoEffect,
    Throws(String),
}

/// The first way in which adds succeed and change the value.
pub fn probe(
    subject: &mut dyn UnderTest,
    name: &str,
    source: Option<Source>,
) -> Result<Probed, LawsError> {
    let about = subject.about().clone();
    let sources = match source {
        Some(source) => vec![source],
        None if about.element_types.is_empty() => vec![Source::Given(vec![Value::Null])],
        None => about.element_types.iter().copied().map(Source::Generated).collect(),
    };
    let (mut second_best, mut failures) = (None, Vec::new());
    for (index, term) in about.terms.iter().enumerate() {
        for source in &sources {
            let pool = Pool { source: source.clone(), term: term.clone(), guessed: index > 0 };
            let failure = match fit(subject, &pool) {
                Err(lost) => return Ok(Probed::Lost(pool, lost)),
                Ok(Acceptance::Good) => return Ok(Probed::Takes(pool)),
                Ok(Acceptance::LetterByLetter) => {
                    second_best.get_or_insert(pool);
                    continue;
                }
                Ok(Acceptance::NoEffect) => "the value never changed".into(),
                Ok(Acceptance::Throws(how)) => how,
            };
            failures.push(format!("  {}: {failure}\n", pool.describe()));
        }
    }
    failures.truncate(MOST_LISTED);
    let advice = match about.runtime {
        Runtime::Rust => "Give it elements of its own, with --elements or `Laws::elements`.",
        Runtime::Jvm => "Give it elements of its own with --elements FILE.",
        Runtime::Python => {
            "Give it elements of its own with --elements FILE, or say what a task adds for an \
             element x, as in --term '{x: 1}'."
        }
    };
    let failed = || format!("cannot add to {name}:\n{}{advice}", failures.concat());
    second_best.map(Probed::Takes).ok_or_else(|| LawsError::BadInput(failed()))
}

fn fit(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Acceptance, Lost> {
    let mut script = Script::new(pool);
    let state = script.fresh();
    let empty = script.read(state, "").operation;
    script.add(state, &[0, 1, 2].map(Draw::plain));
    let few = script.read(state, "").operation;
    // "a" then "b", and "ab".
    let [apart, together] = [&[0, 1][..], &[27]].map(|ranks| {
        let state = script.driver(&Vec::from_iter(ranks.iter().copied().map(Draw::plain)));
        script.read(state, "").operation
    });
    let replies = subject.run(&script.operations)?;
    let thrown = (empty + 1..=few).chain([0]).find_map(|index| {
        let error = replies[index].error.as_ref()?;
        Some(format!("{} threw {error}", script.operations[index].verb()))
    });
    if let Some(how) = thrown {
        return Ok(Acceptance::Throws(how));
    }
    let reading = |index: usize| (&replies[index].value, replies[index].error.is_some());
    if reading(empty) == reading(few) {
        return changes_at_all(subject, pool);
    }
    let of_strings = matches!(pool.source, Source::Generated(ElementType::String));
    let spelled = of_strings && pool.term == "x" && reading(apart) == reading(together);
    Ok(if spelled { Acceptance::LetterByLetter } else { Acceptance::Good })
}

/// For an accumulator that heeds only some elements, such as those above a threshold.
fn changes_at_all(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Acceptance, Lost> {
    let draws: Vec<Draw> = match &pool.source {
        Source::Given(elements) => (0..elements.len() as u32).map(Draw::plain).collect(),
        Source::Generated(_) => {
            let ranks = (0..300).chain((1..100).map(|step| step * 9973));
            let families = [Family::Plain, Family::Varied, Family::Signed];
            ranks.flat_map(|rank| families.map(|family| Draw { family, rank })).collect()
        }
    };
    let mut script = Script::new(pool);
    let state = script.fresh();
    let empty = script.read(state, "").operation;
    for chunk in draws.chunks(100) {
        script.add(state, chunk);
        script.read(state, "");
    }
    let replies = subject.run(&script.operations)?;
    let changed = script.operations.iter().zip(&replies).any(|(operation, reply)| {
        matches!(operation, Operation::Value { .. }) && reply.value != replies[empty].value
    });
    Ok(if changed { Acceptance::Good } else { Acceptance::NoEffect })
}
