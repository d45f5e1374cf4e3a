//! Shrinks a failing case by delta debugging (Zeller and Hildebrandt, 2002).
//!
//! proptest's own trees shrink each element once and alone. A truncation bug needs many keys that
//! change together, and only shrinks well if the edits are tried until none applies.

use std::{
    collections::BTreeSet,
    iter::successors,
    ops::Range,
    time::{Duration, Instant},
};

use proptest::strategy::ValueTree;

use crate::{case::Case, elements::Draw};

/// How many elements the tried cases may hold in all, each counting for at least `LEAST_EFFORT`.
const EFFORT: usize = 200_000;
const LEAST_EFFORT: usize = 60;
/// Only a very slow accumulator runs out of time before it runs out of effort.
const PATIENCE: Duration = Duration::from_secs(20);

/// Each edit makes a case shorter, or else simpler, so shrinking ends.
#[derive(Clone, Debug)]
enum Edit {
    MergeFromTheLeft,
    DropPart(usize),
    JoinWithNext(usize),
    Remove(usize, Range<usize>),
    RemoveEvery(Draw),
    /// Renames the draws to the plainest ones, in the same order.
    Compact,
    Rename(Draw, Draw),
    Sort(usize),
}

pub struct Shrinking {
    /// The simplest case known to fail.
    best: Case,
    trying: Option<Case>,
    fewest_parts: usize,
    edits: Vec<Edit>,
    cursor: usize,
    /// How many edits have not been tried on `best`.
    untried: usize,
    effort: usize,
    started: Instant,
}

impl Shrinking {
    pub fn new(best: Case, fewest_parts: usize) -> Self {
        let (edits, started) = (Vec::new(), Instant::now());
        Self { best, trying: None, fewest_parts, edits, cursor: 0, untried: 0, effort: 0, started }
    }

    fn try_next(&mut self) -> bool {
        while self.untried > 0 && self.effort < EFFORT && self.started.elapsed() < PATIENCE {
            self.cursor %= self.edits.len();
            let edited = apply(&self.edits[self.cursor], self.best.clone());
            self.untried -= 1;
            if edited != self.best {
                self.effort += edited.len().max(LEAST_EFFORT);
                self.trying = Some(edited);
                return true;
            }
            self.cursor += 1;
        }
        false
    }
}

impl ValueTree for Shrinking {
    type Value = Case;

    fn current(&self) -> Case {
        self.trying.as_ref().unwrap_or(&self.best).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(failing) = self.trying.take() {
            self.best = failing;
        }
        self.edits = edits(&self.best, self.fewest_parts);
        self.untried = self.edits.len();
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.trying = None;
        self.cursor += 1;
        self.try_next()
    }
}

/// The boldest first.
fn edits(case: &Case, fewest_parts: usize) -> Vec<Edit> {
    let parts = case.parts.len();
    let mut edits = vec![Edit::MergeFromTheLeft, Edit::Compact];
    if parts > fewest_parts {
        edits.extend((0..parts).map(Edit::DropPart));
        edits.extend((0..parts - 1).map(Edit::JoinWithNext));
    }
    let longest = case.parts.iter().map(Vec::len).max().filter(|&longest| longest > 0);
    for size in successors(longest, |&size| (size > 1).then_some(size.div_ceil(2))) {
        for (index, part) in case.parts.iter().enumerate() {
            let starts = (0..part.len()).step_by(size);
            edits.extend(starts.map(|at| Edit::Remove(index, at..part.len().min(at + size))));
        }
    }
    let distinct: BTreeSet<Draw> = case.draws().collect();
    edits.extend(distinct.iter().copied().map(Edit::RemoveEvery));
    for (place, &draw) in (0..).zip(&distinct) {
        let simpler = BTreeSet::from([
            Draw::plain(0),
            Draw::plain(place),
            Draw { rank: place, ..draw },
            Draw { rank: draw.rank / 2, ..draw },
            Draw { rank: draw.rank - draw.rank.div_ceil(16), ..draw },
        ]);
        edits.extend(simpler.range(..draw).map(|&to| Edit::Rename(draw, to)));
    }
    edits.extend((0..parts).map(Edit::Sort));
    edits
}

fn apply(edit: &Edit, mut case: Case) -> Case {
    match edit {
        Edit::MergeFromTheLeft => case.joins.clear(),
        Edit::DropPart(part) => drop(case.parts.remove(*part)),
        Edit::JoinWithNext(part) => {
            let next = case.parts.remove(part + 1);
            case.parts[*part].extend(next);
        }
        Edit::Remove(part, range) => drop(case.parts[*part].drain(range.clone())),
        Edit::RemoveEvery(gone) => {
            case.parts.iter_mut().for_each(|part| part.retain(|draw| draw != gone));
        }
        Edit::Compact => {
            let distinct = Vec::from_iter(BTreeSet::from_iter(case.draws()));
            for draw in case.parts.iter_mut().flatten() {
                *draw = Draw::plain(distinct.partition_point(|other| other < draw) as u32);
            }
        }
        Edit::Rename(from, to) => {
            case.parts
                .iter_mut()
                .flatten()
                .filter(|draw| *draw == from)
                .for_each(|draw| *draw = *to);
        }
        Edit::Sort(part) => case.parts[*part].sort(),
    }
    case
}
