//! The laws, each written once for every language.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{
    Runtime,
    case::{Case, Part},
    script::Script,
    under_test::{About, Slot},
};

const MOST_PARTS: usize = 6;

/// Something that an accumulator must, or may, obey.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Law {
    Identity,
    Associativity,
    Split,
    Argument,
    Copy,
    Reset,
    Serialization,
    /// Binds only on the JVM.
    IsZero,
    /// Binds only a Rust kind that declares `MergeOrder::Any`.
    Commutativity,
    /// Never binds.
    Idempotence,
}

impl Law {
    pub(crate) fn binding(about: &About) -> impl Iterator<Item = Self> + use<> {
        use Law::*;
        let always = [Identity, Associativity, Split, Argument, Copy, Reset, Serialization];
        let on_the_jvm = (about.runtime == Runtime::Jvm).then_some(IsZero);
        always.into_iter().chain(on_the_jvm).chain(about.commutative.then_some(Commutativity))
    }

    pub fn statement(self) -> &'static str {
        match self {
            Self::Identity => "zero is an identity",
            Self::Associativity => "merge is associative",
            Self::Split => "any split of the input, merged, equals sequential adds",
            Self::Argument => "merge leaves its argument alone",
            Self::Copy => "a copy is independent",
            Self::Reset => "reset gives zero",
            Self::Serialization => "state survives serialization",
            Self::IsZero => "isZero is true of zero, and of nothing else",
            Self::Commutativity => "any order of merges gives the same value, as declared",
            Self::Idempotence => "merging a delta twice changes nothing",
        }
    }

    /// What goes wrong in a job if it is broken.
    pub fn consequence(self) -> &'static str {
        match self {
            Self::Identity => {
                "Every task starts from zero and is merged, so even one partition is enough."
            }
            Self::Associativity => "The value depends on how the deltas are grouped.",
            Self::Split => "The value depends on how the input is partitioned.",
            Self::Argument => {
                "A delta that is read or merged again is no longer what its task added."
            }
            Self::Copy => "Spark copies and resets the driver's accumulator for every stage.",
            Self::Reset => "Tasks and windows start with something left over, or do not start.",
            Self::Serialization => "Deltas reach the driver changed, or not at all.",
            Self::IsZero => {
                "Spark leaves an update that says it is zero out of heartbeats, the UI and the event log."
            }
            Self::Commutativity => {
                "The value depends on which task ends first. Declare MergeOrder::Partition."
            }
            Self::Idempotence => "A recomputed partition counts again.",
        }
    }

    /// Why the law does not apply, if it does not.
    pub(crate) fn exemption(self, runtime: Runtime) -> Option<&'static str> {
        match self {
            _ if runtime != Runtime::Python => None,
            Self::Associativity => Some("PySpark merges only into the driver's value"),
            Self::Argument => Some("PySpark drops a delta once it is merged"),
            Self::Copy => Some("PySpark has no copy"),
            Self::Reset => Some("PySpark has no reset"),
            _ => None,
        }
    }

    pub(crate) fn parts(self) -> RangeInclusive<usize> {
        match self {
            Self::Identity | Self::IsZero | Self::Idempotence => 1..=1,
            Self::Argument | Self::Copy | Self::Reset | Self::Serialization => 2..=2,
            Self::Associativity => 3..=3,
            Self::Split => 1..=MOST_PARTS,
            Self::Commutativity => 2..=MOST_PARTS,
        }
    }

    /// Goes on with a script in which `whole` holds every part, added in sequence.
    pub(crate) fn write(self, script: &mut Script, whole: Slot, case: &Case, runtime: Runtime) {
        match self {
            Self::Identity => identity(script, whole, case),
            Self::Associativity => associativity(script, case),
            Self::Split => split(script, whole, case, runtime),
            Self::Argument => argument(script, case),
            Self::Copy => copy(script, whole, case),
            Self::Reset => reset(script, case),
            Self::IsZero => is_zero(script, case),
            Self::Serialization => serialization(script, case),
            Self::Commutativity => commutativity(script, case),
            Self::Idempotence => idempotence(script, case),
        }
    }
}

/// What counterexamples call a part.
pub(crate) fn part_name(part: usize) -> char {
    char::from(b'A' + part as u8)
}

fn identity(script: &mut Script, whole: Slot, case: &Case) {
    let a = case.part(0);
    let alone = script.read(whole, "A");
    script.merge_task(whole, Part::EMPTY);
    script.expect(&alone, whole, "A + zero");

    let fresh = script.fresh();
    script.merge_task(fresh, a);
    script.expect(&alone, fresh, "zero + A");

    // In a second job, the zero is made from a driver that already holds something.
    let zero = script.zero(whole);
    script.expect(&alone, whole, "A, after a zero was made from it");
    script.merge(whole, zero);
    script.expect(&alone, whole, "A + a zero made from A");
}

fn associativity(script: &mut Script, case: &Case) {
    let [a, b, c] = [0, 1, 2].map(|part| script.task(case.part(part)));
    script.merge(a, b);
    script.merge(a, c);
    let from_the_left = script.read(a, "(A + B) + C");

    let [a, b, c] = [0, 1, 2].map(|part| script.task(case.part(part)));
    script.merge(b, c);
    script.merge(a, b);
    script.expect(&from_the_left, a, "A + (B + C)");
}

fn split(script: &mut Script, whole: Slot, case: &Case, runtime: Runtime) {
    let sequential = script.read(whole, "added in sequence");
    let mut nodes = vec![(script.fresh(), "zero".to_owned())];
    for index in 0..case.parts.len() {
        nodes.push((script.task(case.part(index)), part_name(index).into()));
    }
    let in_any_tree = Law::Associativity.exemption(runtime).is_none();
    let mut joins = case.joins.iter().filter(|_| in_any_tree);
    while nodes.len() > 1 {
        let left = joins.next().map_or(0, |join| join % (nodes.len() - 1));
        let (right, right_name) = nodes.remove(left + 1);
        script.merge(nodes[left].0, right);
        let sum = format!("{} + {right_name}", nodes[left].1);
        nodes[left].1 = if nodes.len() > 1 { format!("({sum})") } else { sum };
    }
    script.expect(&sequential, nodes[0].0, &nodes[0].1);
}

fn argument(script: &mut Script, case: &Case) {
    let [a, b] = [0, 1].map(|part| script.task(case.part(part)));
    let before = script.read(b, "B");
    script.merge(a, b);
    script.expect(&before, b, "B, after it was merged into A");
    script.add(a, case.part(1));
    script.expect(&before, b, "B, after it was merged into A and A was added to");
}

fn copy(script: &mut Script, whole: Slot, case: &Case) {
    let original = script.driver(case.part(0));
    let before = script.read(original, "A");
    let copy = script.copy(original);
    script.expect(&before, copy, "a copy of A");
    script.add(copy, case.part(1));
    script.expect(&before, original, "A, after B was added to its copy");
    let sequential = script.read(whole, "A, then B added");
    script.expect(&sequential, copy, "a copy of A, then B added");
}

fn reset(script: &mut Script, case: &Case) {
    let (used, zero) = (script.driver(case.part(0)), script.task(Part::EMPTY));
    script.reset(used);
    let empty = script.read(zero, "zero");
    script.expect(&empty, used, "A, reset");
    script.add(zero, case.part(1));
    script.add(used, case.part(1));
    let only_b = script.read(zero, "B");
    script.expect(&only_b, used, "A, reset, then B added");
}

fn is_zero(script: &mut Script, case: &Case) {
    let (zero, delta) = (script.task(Part::EMPTY), script.task(case.part(0)));
    // Spark asserts this whenever it sends an accumulator to tasks.
    script.expect_is_zero(zero, "isZero after copyAndReset");
    let empty = script.read(zero, "zero");
    script.expect_honest_is_zero(&empty, delta, "A");
    script.merge(zero, delta);
    script.expect_honest_is_zero(&empty, zero, "zero + A");
    script.reset(zero);
    script.expect_is_zero(zero, "isZero after reset");
}

fn serialization(script: &mut Script, case: &Case) {
    let (a, b) = (case.part(0), case.part(1));
    let zero = script.task(Part::EMPTY);
    let arrived = script.ship(zero);
    script.add(arrived, b);
    let delta = script.task(b);
    let unsent = script.read(delta, "B");
    script.expect(&unsent, arrived, "zero, serialized, then B added");
    let returned = script.ship(delta);
    script.expect(&unsent, returned, "B, serialized");

    // Only a merge shows the loss of a field that the value leaves out.
    let [direct, shipped] = [a, a].map(|a| script.driver(a));
    script.merge(direct, delta);
    script.merge(shipped, returned);
    let merged = script.read(direct, "A + B");
    script.expect(&merged, shipped, "A + B, with B serialized");
}

fn commutativity(script: &mut Script, case: &Case) {
    let (forward, backward) = (script.fresh(), script.fresh());
    for (early, late) in (0..case.parts.len()).rev().enumerate() {
        script.merge_task(forward, case.part(early));
        script.merge_task(backward, case.part(late));
    }
    let in_order = script.read(forward, "merged in order");
    script.expect(&in_order, backward, "merged in reverse");
}

fn idempotence(script: &mut Script, case: &Case) {
    let driver = script.fresh();
    script.merge_task(driver, case.part(0));
    let once = script.read(driver, "zero + A");
    script.merge_task(driver, Part { attempt: 1, ..case.part(0) });
    script.expect(&once, driver, "zero + A + A");
}
