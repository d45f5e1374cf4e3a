//! Where a fault struck and which window a reading is of, read back from the words in results.

use crate::{Attempt, FiredFault, Reading};

/// The kinds of fault that are chosen as an attempt is launched, and strike as it ends.
const AT_AN_ATTEMPTS_END: [&str; 5] =
    ["task-", "straggler", "duplicate-result", "late-result", "merge-panic"];

impl FiredFault {
    /// The index of the attempt that it hit. A window that runs again repeats the numbers of its
    /// attempts, so the nearest in time is taken.
    pub(crate) fn attempt_among(&self, attempts: &[Attempt]) -> Option<usize> {
        if !AT_AN_ATTEMPTS_END.iter().any(|kind| self.kind.starts_with(kind)) {
            return None;
        }
        let number = |noun| number_after(&self.moment, noun);
        let named = [number("job")?, number("stage")?, number("partition")?, number("attempt")?];
        let candidates = attempts.iter().enumerate();
        let candidates =
            candidates.filter(|(_, it)| [it.job, it.stage, it.partition, it.attempt] == named);
        let distance = |it: &Attempt| (it.start - self.at).abs();
        candidates.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).map(|(index, _)| index)
    }

    /// The window in which the driver crashed.
    pub(crate) fn window(&self) -> Option<u32> {
        number_after(&self.moment, "window")
    }
}

impl Reading {
    pub(crate) fn window(&self) -> Option<u32> {
        self.after.strip_prefix("window ")?.parse().ok()
    }
}

/// The 3 of `partition` in `job 0, partition 3`.
fn number_after(words: &str, noun: &str) -> Option<u32> {
    words.split(", ").find_map(|part| part.strip_prefix(noun)?.trim().parse().ok())
}
