//! The built-in kinds against independent answers. The laws crate checks how they merge.

use std::{borrow::Borrow, collections::BTreeMap};

use castally_engine::{Accumulate, Random, kinds::*};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use xsum::{Xsum, XsumSmall};

fn filled<A: Accumulate>(zero: &A, items: &[impl Borrow<A::Item>]) -> A {
    let mut state = zero.zero();
    items.iter().for_each(|item| state.add(item.borrow()));
    state
}

fn encoded(state: &impl Accumulate) -> Vec<u8> {
    postcard::to_stdvec(state).unwrap()
}

/// As in a job: a delta for every `size` items, sent and merged.
fn merged<A: Accumulate>(zero: A, items: &[impl Borrow<A::Item>], size: usize) -> A {
    let mut total = zero.zero();
    for part in items.chunks(size) {
        total.merge(&postcard::from_bytes(&encoded(&filled(&zero, part))).unwrap());
    }
    total
}

fn counts(keys: &[String]) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    keys.iter().for_each(|key| *counts.entry(key.clone()).or_default() += 1);
    counts
}

fn skewed_keys(len: usize, distinct: usize) -> Vec<String> {
    let mut random = Random::new(7);
    (0..len).map(|_| format!("k{}", (random.fraction().powi(4) * distinct as f64) as u64)).collect()
}

/// xsum 0.1 misrounds some negative totals, -1.0 among them, so it only ever gives a positive one.
fn exact_sum(numbers: &[f64]) -> f64 {
    let sum = |sign: f64| {
        let mut exact = XsumSmall::new();
        numbers.iter().for_each(|number| exact.add(sign * number));
        exact.sum()
    };
    if sum(1.0) < 0.0 { -sum(-1.0) } else { sum(1.0) }
}

fn finite_floats() -> impl Strategy<Value = Vec<f64>> {
    let any_size = any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |x| x.is_finite());
    let near_ties = (-3..4, -110..2).prop_map(|(n, power)| f64::from(n) * 2f64.powi(power));
    let subnormal = (0..1u64 << 54).prop_map(f64::from_bits);
    prop_oneof![vec(any_size, 0..40), vec(near_ties, 0..8), vec(subnormal, 0..8)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_float_sum_is_the_correctly_rounded_exact_sum(numbers in finite_floats(), size in 1..9usize) {
        let expected = Some(exact_sum(&numbers)).filter(|sum| sum.is_finite());
        prop_assert_eq!(merged(FloatSum::default(), &numbers, size).value().ok(), expected);
    }

    #[test]
    fn keys_of_every_length_stay_apart(keys in vec("[a\0]{0,18}|[aé🦀]{0,9}|a{250,260}", 0..80), size in 1..30usize) {
        let mut total = merged(CountByKey::default(), &keys, size);
        prop_assert_eq!(total.value().unwrap(), counts(&keys));
        total = postcard::from_bytes(&encoded(&total)).unwrap();
        keys.iter().for_each(|key| total.add(key));
        prop_assert_eq!(total.value().unwrap(), counts(&[&keys[..], &keys].concat()));
    }
}

#[test]
fn a_float_sum_rounds_ties_to_even_and_survives_a_partial_overflow() {
    let sum = |numbers: &[f64]| filled(&FloatSum::default(), numbers).value().ok();
    let half = f64::EPSILON / 2.0;
    assert_eq!(sum(&[1.0, half]), Some(1.0));
    assert_eq!(sum(&[1.0, half, 5e-324]), Some(1.0f64.next_up()));
    assert_eq!(sum(&[f64::MAX, f64::MAX, -f64::MAX]), Some(f64::MAX));
    assert_eq!(sum(&[f64::MAX, f64::MAX]), None);
    assert_eq!(sum(&[1.0, f64::NAN]), None);
}

#[test]
fn a_sum_overflows_on_read_and_never_wraps() {
    let mut sum = merged(Sum::default(), &[i64::MAX, 8000], 1);
    assert!(sum.value().unwrap_err().0.contains("9223372036854783807"));
    sum.add(&-8000);
    assert_eq!(sum.value(), Ok(i64::MAX));
}

#[test]
fn stats_keep_a_small_variance_beside_a_large_mean() {
    let numbers = [4.0, 7.0, 13.0, 16.0].map(|x| 1e9 + x);
    let summary = merged(Stats::default(), &numbers, 3).value().unwrap();
    assert_eq!((summary.count, summary.mean), (4, Some(1e9 + 10.0)));
    assert!((summary.variance.unwrap() - 22.5).abs() < 1e-5);
    assert_eq!(Stats::default().value().unwrap().mean, None);
}

#[test]
fn extremes_of_negative_numbers_are_not_zero() {
    assert_eq!(merged(Max::<i64>::default(), &[-5, -3, -9], 2).value(), Ok(Some(-3)));
    assert_eq!(merged(Min::<f64>::default(), &[5.0, 3.5, 9.0], 2).value(), Ok(Some(3.5)));
}

#[test]
fn a_histogram_bucket_includes_its_upper_bound() {
    let numbers = [-1.0, 1.0, 1.5, 10.0, 10.1, f64::NAN];
    let mut histogram = merged(Histogram::new([10.0, 1.0]), &numbers, 4);
    let buckets: Vec<_> =
        histogram.value().unwrap().iter().map(|it| (it.up_to, it.count)).collect();
    assert_eq!(buckets, [(Some(1.0), 2), (Some(10.0), 2), (None, 2)]);
    histogram.merge(&Histogram::new([1.0]));
    assert!(histogram.value().is_err());
}

#[test]
fn top_k_finds_a_key_that_leads_no_partition_and_breaks_ties_by_key() {
    let keys = ["y", "y", "z", "x", "x", "z", "w", "w", "z"];
    let top = merged(TopK::new(2), &keys, 3).value().unwrap();
    assert_eq!(top, [("z".into(), 3), ("w".into(), 2)]);
}

#[test]
fn sketches_keep_their_stated_bounds_in_bounded_memory() {
    let keys = skewed_keys(120_000, 200_000);
    let exact = counts(&keys);

    let hitters = merged(HeavyHitters::new(5), &keys, 30_000);
    let Hitters { total, top, .. } = hitters.value().unwrap();
    assert_eq!((total, top.len(), top[0].key.as_str()), (120_000, 5, "k0"));
    for Hitter { key, at_least, at_most } in top {
        assert!((at_least..=at_most).contains(&exact[&key]));
        assert!((1..=120).contains(&(at_most - at_least)), "it must have purged, and little");
    }
    assert!(hitters.footprint() < 1 << 20);

    let distinct = merged(Distinct::default(), &keys, 1000);
    let estimate = distinct.value().unwrap();
    assert!((estimate.at_least..=estimate.at_most).contains(&(exact.len() as u64)));
    assert_eq!(filled(&distinct, &keys).value(), Ok(estimate));
    assert!(encoded(&distinct).len() < 17_000);
}

#[test]
fn a_large_table_loses_none_of_the_adds_that_wait_for_a_batch() {
    let mut keys = skewed_keys(60_001, 1 << 20);
    keys.iter_mut().step_by(7).for_each(|key| key.push_str(" and a long tail"));
    let (zero, exact) = (CountByKey::default(), counts(&keys));
    assert_eq!(filled(&zero, &keys).value().unwrap(), exact);
    assert_eq!(merged(zero.clone(), &keys, 25_000).value().unwrap(), exact);

    let mut unsent = zero.clone();
    keys.chunks(25_000).for_each(|part| unsent.merge(&filled(&zero, part)));
    assert_eq!(unsent.value().unwrap(), exact);
}

#[test]
fn an_encoding_does_not_depend_on_the_hash_seed() {
    let keys = skewed_keys(5000, 5000);
    let [first, second] = [(); 2].map(|()| encoded(&merged(CountByKey::default(), &keys, 700)));
    assert_eq!(first, second);
}

#[test]
fn the_footprint_of_a_growing_kind_covers_its_keys() {
    fn check(zero: impl Accumulate<Item = str>) {
        let keys: Vec<_> = (0..100).map(|key| format!("{key:01000}")).collect();
        assert!((100_000..200_000).contains(&merged(zero, &keys, 30).footprint()));
    }
    check(List::<str>::default());
    check(Set::default());
    check(TopK::new(1));
}

#[test]
fn a_damaged_state_never_panics() {
    fn check<A: Accumulate>(zero: A, items: &[impl Borrow<A::Item>]) {
        let sound = filled(&zero, items);
        let (bytes, mut random) = (encoded(&sound), Random::new(1));
        assert!(postcard::from_bytes::<A>(&bytes[..bytes.len() - 1]).is_err());
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            for _ in 0..=random.below(3) {
                let reach = bytes.len().min([48, usize::MAX][random.below(2)]);
                damaged[random.below(reach)] = [0, 0xff, random.bits() as u8][random.below(3)];
            }
            if let Ok(mut state) = postcard::from_bytes::<A>(&damaged) {
                sound.clone().merge(&state);
                state.merge(&sound);
                let _ = (state.value(), state.footprint(), encoded(&state));
            }
        }
    }
    let keys = ["a", "10.0.0.1", "é", "a key too long to be packed", "a"];
    let numbers = [1.5, -1e300, 3e-9];
    check(Count::default(), &[(); 300]);
    check(Sum::default(), &[i64::MIN]);
    check(FloatSum::default(), &numbers);
    check(Max::<f64>::default(), &numbers);
    check(Stats::default(), &numbers);
    check(Histogram::new([1.0, 2.0]), &numbers);
    check(List::<str>::default(), &keys);
    check(Set::default(), &keys);
    check(TopK::new(2), &keys);
    check(HeavyHitters::new(2), &keys);
    check(Distinct::default(), &keys);
    check(Distinct::default(), &skewed_keys(4000, 1 << 30));
}
