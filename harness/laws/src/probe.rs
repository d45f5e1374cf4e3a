//! Finds what an accumulator takes, by adding a few elements in each way that it might.

use serde_json::Value;

use crate::{
    ElementType, LawsError, Runtime,
    case::Part,
    elements::{Draw, Family, Pool, Source},
    script::Script,
    under_test::{Lost, Operation, Reply, UnderTest},
};

/// How many failed ways an error lists.
const MOST_LISTED: usize = 4;
/// The numbers of distinct elements to fall back on, for a class that indexes an array with them.
const FEW: [u32; 4] = [30, 9, 6, 3];

pub enum Probed {
    Takes(Pool),
    Lost(Pool, Lost),
}

pub enum Acceptance {
    Good,
    /// It takes a string as a collection of letters, so a wrapped one would be better.
    LetterByLetter,
    /// Every law would hold for want of anything to check.
    NoEffect,
    AddThrows(String),
    /// Either the term is wrong or the merge is.
    MergeThrows(String),
}

/// The first way in which adds change the value, and what they make can be merged.
pub fn probe(
    subject: &mut dyn UnderTest,
    name: &str,
    source: Option<Source>,
) -> Result<Probed, LawsError> {
    let about = subject.about().clone();
    let pools = about.terms.iter().flat_map(|term| {
        let sources = match &source {
            Some(source) => vec![source.clone()],
            None if about.runtime == Runtime::Rust && term.elements.is_empty() => {
                vec![Source::Given(vec![Value::Null])]
            }
            None => term.elements.iter().copied().map(Source::Generated).collect(),
        };
        sources.into_iter().map(|source| Pool { source, term: term.clone(), distinct: None })
    });
    let (mut spelled, mut unmergeable) = (None, None);
    // Those that got as far as a merge say the most, so they come first.
    let (mut late_failures, mut failures) = (Vec::new(), Vec::new());
    for pool in pools {
        let failure = |how: &str| format!("\n  {}: {how}", pool.describe());
        match fit(subject, &pool) {
            Err(lost) => return Ok(Probed::Lost(pool, lost)),
            Ok(Acceptance::Good) => return Ok(narrowed(subject, pool)),
            Ok(Acceptance::LetterByLetter) => drop(spelled.get_or_insert(pool)),
            Ok(Acceptance::NoEffect) => failures.push(failure("the value never changed")),
            Ok(Acceptance::AddThrows(how)) => failures.push(failure(&how)),
            // A failed cast means that Scala had erased another type.
            Ok(Acceptance::MergeThrows(how)) if pool.term.seen && !how.contains("ClassCast") => {
                unmergeable.get_or_insert(pool);
            }
            Ok(Acceptance::MergeThrows(how)) => late_failures.push(failure(&how)),
        }
    }
    let listed: String = late_failures.into_iter().chain(failures).take(MOST_LISTED).collect();
    let advice = advice(about.runtime);
    let failed = || format!("cannot add to {name}, so no law was checked:{listed}\n{advice}");
    spelled.or(unmergeable).map(Probed::Takes).ok_or_else(|| LawsError::BadInput(failed()))
}

/// The options that tell the checker what a class takes.
pub fn advice(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::Rust => "Give it elements of its own, with --elements or `Laws::elements`.",
        Runtime::Jvm => "Give it elements of its own with --elements FILE.",
        Runtime::Python => {
            "Give it elements of its own with --elements FILE, or say what a task adds for an \
             element x, as in --term '{x: 1}'."
        }
    }
}

pub fn fit(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Acceptance, Lost> {
    // Pairs share keys, within a task and between the two.
    let draws = Draw::plains(0..if pool.term.pair { 6 } else { 3 });
    let mut script = Script::new(pool);
    let state = script.fresh();
    let empty = script.read(state, "").operation;
    script.add(state, Part::first(&draws));
    let few = script.read(state, "").operation;
    let driver = script.fresh();
    for partition in 0..2 {
        script.merge_task(driver, Part { partition, ..Part::first(&draws[partition..]) });
    }
    let merged = script.read(driver, "").operation;
    // "a" then "b", and "ab".
    let [apart, together] = [Draw::plains(0..2), Draw::plains(27..28)].map(|draws| {
        let state = script.driver(Part::first(&draws));
        script.read(state, "").operation
    });
    let replies = subject.run(&script.operations)?;
    let thrown = |index: usize| {
        let error = replies[index].error.as_ref()?;
        Some(format!("{} threw {error}", script.operations[index].verb()))
    };
    if let Some(how) = thrown(0).or_else(|| (empty + 1..=few).find_map(thrown)) {
        return Ok(Acceptance::AddThrows(how));
    }
    let reading = |index: usize| (&replies[index].value, replies[index].error.is_some());
    if reading(empty) == reading(few) && !changes_at_all(subject, pool)? {
        return Ok(Acceptance::NoEffect);
    }
    if let Some(how) = (few..=merged).find_map(thrown) {
        return Ok(Acceptance::MergeThrows(how));
    }
    let of_strings = matches!(pool.source, Source::Generated(ElementType::String));
    let spelled = of_strings && pool.term.text == "x" && reading(apart) == reading(together);
    Ok(if spelled && reading(empty) != reading(few) {
        Acceptance::LetterByLetter
    } else {
        Acceptance::Good
    })
}

/// Keeps to small elements if large ones throw, or most cases would be left out.
fn narrowed(subject: &mut dyn UnderTest, pool: Pool) -> Probed {
    if !pool.is_generated() {
        return Probed::Takes(pool);
    }
    let mut script = Script::new(&pool);
    let inputs = [Draw::plains(1000..1003)].into_iter().chain(FEW.map(|few| Draw::plains(0..few)));
    inputs.for_each(|draws| _ = script.driver(Part::first(&draws)));
    let taken = |replies: Vec<Reply>| replies.chunks(2).position(|add| add[1].error.is_none());
    match subject.run(&script.operations).map(taken) {
        Err(lost) => Probed::Lost(pool, lost),
        Ok(None | Some(0)) => Probed::Takes(pool),
        Ok(Some(index)) => Probed::Takes(Pool { distinct: Some(FEW[index - 1]), ..pool }),
    }
}

/// For an accumulator that heeds only some elements, such as those above a threshold.
fn changes_at_all(subject: &mut dyn UnderTest, pool: &Pool) -> Result<bool, Lost> {
    let draws: Vec<Draw> = match &pool.source {
        Source::Given(elements) | Source::Recorded(elements) => {
            Draw::plains(0..elements.len() as u32)
        }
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
        script.add(state, Part::first(chunk));
        script.read(state, "");
    }
    let replies = subject.run(&script.operations)?;
    Ok(script.operations.iter().zip(&replies).any(|(operation, reply)| {
        matches!(operation, Operation::Value { .. }) && reply.value != replies[empty].value
    }))
}
