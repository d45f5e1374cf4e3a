//! Inputs cut into parts, shaped to expose truncation and ties.

use std::ops::RangeInclusive;

use castally_engine::Random;
use proptest::{
    prelude::any,
    sample::select,
    strategy::{NewTree, Strategy, ValueTree},
    test_runner::TestRunner,
};

use crate::{
    elements::{Draw, Family},
    shrink::Shrinking,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub parts: Vec<Vec<Draw>>,
    /// Which neighbours to merge next, each modulo the number of choices. Without any, the parts
    /// are merged from the left.
    pub joins: Vec<usize>,
}

/// What one attempt of one task adds.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub draws: &'a [Draw],
    pub partition: usize,
    pub attempt: usize,
}

impl<'a> Part<'a> {
    pub const EMPTY: Self = Self::first(&[]);

    pub const fn first(draws: &'a [Draw]) -> Self {
        Self { draws, partition: 0, attempt: 0 }
    }
}

impl Case {
    pub fn part(&self, partition: usize) -> Part<'_> {
        Part { draws: &self.parts[partition], partition, attempt: 0 }
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    pub fn draws(&self) -> impl Iterator<Item = Draw> {
        self.parts.iter().flatten().copied()
    }
}

/// The strategy for cases with this many parts, and elements in all.
#[derive(Clone, Debug)]
pub struct Cases {
    pub parts: RangeInclusive<usize>,
    pub elements: RangeInclusive<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Uniform,
    /// A few keys take most of the adds.
    Skewed,
    /// Skewed, with other favourites in each part, so that local leaders are not global ones.
    SkewedByPart,
    /// Every key equally often.
    Tied,
    /// Each part holds its own range of keys.
    Ascending,
}

const LAYOUTS: &[Layout] =
    &[Layout::Uniform, Layout::Skewed, Layout::SkewedByPart, Layout::Tied, Layout::Ascending];

const MIXES: &[&[Family]] = {
    use Family::{Extreme, Plain, Signed, Varied};
    &[
        &[Plain],
        &[Plain],
        &[Varied],
        &[Plain, Varied],
        &[Signed],
        &[Plain, Varied, Signed],
        &[Plain, Signed, Extreme],
    ]
};

/// Distinct keys for every sixteen elements.
const KEY_DENSITIES: &[usize] = &[1, 4, 8, 16, 64];
/// The distance between neighbouring ranks.
const STRIDES: &[usize] = &[1, 1, 37, 1009];

impl Strategy for Cases {
    type Tree = Shrinking;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let size = (self.parts.clone(), self.elements.clone(), select(KEY_DENSITIES));
        let style = (select(LAYOUTS), select(MIXES), select(STRIDES));
        let ((parts, len, density), (layout, mix, stride), seed) =
            (size, style, any::<u64>()).new_tree(runner)?.current();

        let mut random = Random::new(seed);
        let keys = len * density / 16 + 2;
        let offset = random.below(stride * stride);
        let mut cuts: Vec<_> = (1..parts).map(|_| random.below(len + 1)).chain([0, len]).collect();
        if random.below(4) == 0 && parts > 1 {
            // Two equal cuts make an empty part.
            cuts[0] = cuts[1 + random.below(parts)];
        }
        cuts.sort_unstable();

        let mut draw = |part: usize, index: usize| {
            let skewed = (random.fraction().powi(3) * keys as f64) as usize;
            let key = match layout {
                Layout::Uniform => random.below(keys),
                Layout::Skewed => skewed,
                Layout::SkewedByPart => (skewed + part * keys / parts) % keys,
                Layout::Tied => index % keys,
                Layout::Ascending => index * keys / len,
            };
            Draw { family: mix[key % mix.len()], rank: (offset + key * stride) as u32 }
        };
        let ranges = cuts.windows(2).map(|cut| cut[0]..cut[1]).enumerate();
        let parts: Vec<Vec<_>> =
            ranges.map(|(part, range)| range.map(|index| draw(part, index)).collect()).collect();
        let joins = parts.iter().map(|_| random.below(parts.len())).collect();
        Ok(Shrinking::new(Case { parts, joins }, *self.parts.start()))
    }
}
