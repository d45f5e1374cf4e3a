//! The laws on Rust kinds with known faults.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::{Arc, Mutex},
};

use castally_engine::{Accumulate, Equality, MergeOrder, Unreadable, kinds::Sum};
use castally_laws::{
    Checkable, Counterexample, Evidence, Law, Laws, LawsError, Likeness, StateGrowth, assert_lawful,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Declares a kind around one state, from the bodies of its methods.
macro_rules! kind {
    ($name:ident($state:ty): $item:ty => $value:ty { $($constant:item)* }
     add: $add:expr, merge: $merge:expr, value: $read:expr $(, zero: $zero:expr)?) => {
        #[derive(Clone, Default, Serialize, Deserialize)]
        struct $name($state);

        impl Accumulate for $name {
            type Item = $item;
            type Value = $value;
            $($constant)*

            fn zero(&self) -> Self {
                None$(.or(Some(Self($zero))))?.unwrap_or_default()
            }

            fn add(&mut self, item: &$item) {
                let add: fn(&mut $state, &$item) = $add;
                add(&mut self.0, item);
            }

            fn merge(&mut self, other: &Self) {
                let merge: fn(&mut $state, &$state) = $merge;
                merge(&mut self.0, &other.0);
            }

            fn value(&self) -> Result<$value, Unreadable> {
                let read: fn(&$state) -> $value = $read;
                Ok(read(&self.0))
            }
        }
    };
}

type Counts = BTreeMap<String, u64>;

fn count(counts: &mut Counts, key: &str, more: u64) {
    *counts.entry(key.into()).or_default() += more;
}

fn top_ten(counts: &Counts) -> Vec<(String, u64)> {
    let mut top = Vec::from_iter(counts.clone());
    top.sort_by_key(|entry| std::cmp::Reverse(entry.1));
    top.truncate(10);
    top
}

kind!(TruncatedTopTen(Counts): str => Vec<(String, u64)> {}
    add: |counts, key| count(counts, key, 1),
    merge: |counts, other| top_ten(other).iter().for_each(|(key, n)| count(counts, key, *n)),
    value: top_ten);

kind!(OverwritingMap(Counts): str => Counts {}
    add: |counts, key| count(counts, key, 1),
    merge: |counts, other| counts.extend(other.clone()),
    value: Counts::clone);

kind!(MeanOfMeans((f64, u64)): f64 => f64 { const EQUALITY: Equality = Equality::Rounding; }
    add: |(mean, n), x| { *n += 1; *mean += (x - *mean) / *n as f64 },
    merge: |this, other| match (this.1, other.1) {
        (_, 0) => (),
        (0, _) => *this = *other,
        (n, more) => *this = ((this.0 + other.0) / 2.0, n + more),
    },
    value: |state| state.0);

kind!(ZeroOfOne(i64): i64 => i64 {}
    add: |sum, x| *sum += x, merge: |sum, other| *sum += other, value: |sum| *sum, zero: 1);

kind!(OverflowingSum(i64): i64 => i64 {}
    add: |sum, x| *sum = sum.strict_add(*x),
    merge: |sum, other| *sum = sum.strict_add(*other),
    value: |sum| *sum);

kind!(PlainFloatSum(f64): f64 => f64 {}
    add: |sum, x| *sum += x, merge: |sum, other| *sum += other, value: |sum| *sum);

kind!(LastInAnyOrder(Option<i64>): i64 => Option<i64> { const MERGE_ORDER: MergeOrder = MergeOrder::Any; }
    add: |last, x| *last = Some(*x), merge: |last, other| *last = other.or(*last), value: |last| *last);

kind!(Prepending(Vec<i64>): i64 => Vec<i64> {}
    add: |items, x| items.push(*x),
    merge: |items, other| *items = [&other[..], items].concat(),
    value: Vec::clone);

kind!(Shared(Arc<Mutex<u64>>): () => u64 {}
    add: |count, ()| *count.lock().unwrap() += 1,
    merge: |count, other| *count.lock().unwrap() += std::mem::take(&mut *other.lock().unwrap()),
    value: |count| *count.lock().unwrap());

#[derive(Clone, Default, Serialize, Deserialize)]
struct Unsent {
    #[serde(skip)]
    adds: u64,
}

kind!(Forgetful(Unsent): () => u64 {}
    add: |state, ()| state.adds += 1,
    merge: |state, other| state.adds += other.adds,
    value: |state| state.adds);

kind!(Panics(Counts): str => Counts {}
    add: |counts, key| count(counts, key, 1),
    merge: |counts, other| other.iter().for_each(|(key, n)| *counts.get_mut(key).expect("a known key") += n),
    value: Counts::clone);

kind!(Hashed(HashSet<(i64, i64)>): i64 => HashSet<(i64, i64)> {}
    add: |seen, x| { seen.insert((*x, *x)); },
    merge: |seen, other| seen.extend(other),
    value: HashSet::clone);

kind!(CopyingSet(BTreeSet<i64>): i64 => usize {}
    add: |seen, x| { *seen = seen.clone(); seen.insert(*x); },
    merge: |seen, other| seen.extend(other),
    value: BTreeSet::len);

kind!(Deaf(u64): str => u64 {}
    add: |errors, line| *errors += u64::from(line.contains("ERROR 5")),
    merge: |errors, other| *errors += other,
    value: |errors| *errors);

fn broken(zero: impl Checkable, law: Law, seed: u64) -> Counterexample {
    let report = Laws::of(zero).seed(seed).check().unwrap();
    let found = report.broken().find(|(broken, _)| *broken == law);
    found.unwrap_or_else(|| panic!("{law:?} held:\n{report}")).1.clone()
}

fn size(counterexample: &Counterexample) -> usize {
    counterexample.parts.values().map(Vec::len).sum()
}

#[test]
fn a_truncated_top_ten_is_shrunk_to_about_a_dozen_keys() {
    for seed in 1..=3 {
        let counterexample = broken(TruncatedTopTen::default(), Law::Split, seed);
        assert!((12..=24).contains(&size(&counterexample)), "{counterexample}");
    }
}

#[test]
fn a_mean_of_means_is_shrunk_to_three_numbers() {
    assert_eq!(size(&broken(MeanOfMeans::default(), Law::Split, 1)), 3);
    assert_eq!(size(&broken(MeanOfMeans::default(), Law::Associativity, 1)), 3);
}

#[test]
fn an_overwriting_merge_is_shrunk_to_one_key_in_two_parts() {
    let counterexample = broken(OverwritingMap::default(), Law::Split, 1);
    assert_eq!(json!(counterexample.parts), json!({ "A": ["a"], "B": ["a"] }));
}

#[test]
fn a_zero_that_is_not_neutral_needs_no_elements() {
    assert_eq!(size(&broken(ZeroOfOne::default(), Law::Identity, 1)), 0);
}

#[test]
fn shared_and_unsent_state_are_found() {
    broken(Shared::default(), Law::Copy, 1);
    broken(Shared::default(), Law::Argument, 1);
    broken(Forgetful::default(), Law::Serialization, 1);
}

#[test]
fn a_kind_is_held_to_what_it_declares() {
    broken(LastInAnyOrder::default(), Law::Commutativity, 1);
    for (counterexample, expected) in [
        (broken(PlainFloatSum::default(), Law::Split, 1), Likeness::Rounding),
        (broken(Prepending::default(), Law::Split, 1), Likeness::Reordered),
    ] {
        let Evidence::Differ { likeness, .. } = counterexample.evidence else { panic!() };
        assert_eq!(likeness, expected);
    }
}

#[test]
fn a_panic_is_a_counterexample_with_its_place() {
    let text = broken(Panics::default(), Law::Identity, 1).to_string();
    assert!(
        text.contains("merge threw a panic: a known key (harness/laws/tests/rust.rs:"),
        "{text}"
    );
}

#[test]
fn overflow_on_extremes_and_hash_order_break_no_law() {
    assert_lawful(OverflowingSum::default());
    assert_lawful(Hashed::default());
}

#[test]
fn a_set_that_copies_itself_is_lawful_but_reported() {
    let properties = Laws::of(CopyingSet::default()).check().unwrap().properties.unwrap();
    assert!(properties.add_slowdown.is_some());
    assert!(properties.idempotent && !properties.order_matters);
    assert_eq!(properties.state_growth, Some(StateGrowth::WithDistinctElements));
}

#[test]
fn a_kind_that_no_element_changes_is_refused_and_not_passed() {
    let error = Laws::of(Deaf::default()).check().unwrap_err();
    assert!(
        matches!(&error, LawsError::BadInput(text) if text.contains("never changed")),
        "{error}"
    );
    Laws::of(Deaf::default()).elements(["a", "b", "c", "d", "ERROR 503"]).unwrap().assert();
}

#[test]
fn a_given_element_that_cannot_be_added_is_not_passed_over() {
    let elements = [json!(1), json!(2), json!(3), json!("four")];
    let report = Laws::of(Sum::default()).elements(elements).unwrap().check().unwrap();
    assert!(!report.lawful && report.to_string().contains(r#"A = ["four"]"#), "{report}");
}

#[test]
fn a_seed_replays_its_counterexample() {
    let [first, again] = [9, 9].map(|seed| broken(MeanOfMeans::default(), Law::Split, seed));
    assert_eq!(json!(first), json!(again));
}

#[test]
#[should_panic(expected = "(seed 1)")]
fn the_one_call_panics_with_the_report() {
    assert_lawful(OverwritingMap::default());
}
