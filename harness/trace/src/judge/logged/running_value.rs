//! Follows an accumulator's value from one merge to the next, to see what kind it is.
//!
//! A log holds the `toString` of each value, taken later and on another thread. So a text proves
//! nothing, unless it grows at every merge by exactly the update, as a number or a list does.

use super::{Amount, Reading, amount::Logged};

/// How much of a text is kept.
const KEPT_CHARACTERS: usize = 256;

#[derive(Default)]
pub(super) struct RunningValue {
    last: Option<Logged>,
    text: String,
    /// How many merges grew it by their update, and whether any other did not.
    grew: u64,
    strayed: bool,
    pub has_negative_update: bool,
    pub resets: u64,
}

pub(super) enum Change {
    /// It grew by the update, or the driver may have added to it in between.
    Plain,
    Reset,
    /// A sum passed the range of a `Long`, and is off by this much.
    Wrapped(Amount),
}

impl RunningValue {
    /// Whether merging an update twice is sure to change it.
    pub fn accumulates(&self) -> bool {
        self.grew > 0 && !self.strayed
    }

    pub fn is_sum(&self) -> bool {
        self.last.and_then(Logged::amount).is_some() && !self.strayed
    }

    /// Inside a stage the driver is waiting, so only tasks change the value.
    pub fn follow(
        &mut self,
        [update_text, text]: [&str; 2],
        is_mid_stage: bool,
    ) -> (Logged, Change) {
        let (update, value) = (Logged::new(update_text), Logged::new(text));
        self.has_negative_update |= update.measure().float() < 0.0;
        if value.amount().is_none() {
            self.text = text.chars().take(KEPT_CHARACTERS).collect();
        }
        let change = match (self.last.replace(value), update.amount(), value.amount()) {
            (None, ..) => Change::Plain,
            (Some(before), Some(update), Some(value)) if before.amount().is_some() => {
                self.follow_number(before.measure(), update, value, is_mid_stage)
            }
            (Some(before), ..) => self.follow_list(before, [update_text, text], is_mid_stage),
        };
        self.resets += u64::from(matches!(change, Change::Reset));
        (update, change)
    }

    fn follow_number(
        &mut self,
        before: Amount,
        update: Amount,
        value: Amount,
        is_mid_stage: bool,
    ) -> Change {
        let sum = before + update;
        if sum.is_about(value) {
            self.grew += u64::from(before.size() > 0.0 && update.size() > 0.0);
            Change::Plain
        } else if matches!(sum, Amount::Int(sum) if Amount::Int((sum as i64).into()) == value) {
            self.grew += 1;
            Change::Wrapped(value - sum)
        } else if is_mid_stage {
            self.strayed = true;
            Change::Plain
        } else if !self.strayed && (value - update).size() < before.size() {
            // An add on the driver would have left at least what was there.
            Change::Reset
        } else {
            Change::Plain
        }
    }

    fn follow_list(
        &mut self,
        before: Logged,
        [update, value]: [&str; 2],
        is_mid_stage: bool,
    ) -> Change {
        let items = update.strip_prefix('[').filter(|items| items.ends_with(']'));
        let rest = items.and_then(|items| value.strip_suffix(items)?.strip_suffix(", "));
        if rest.is_some_and(|rest| before.measure() == Amount::Int(rest.len() as i128 + 1)) {
            self.grew += 1;
        } else if self.accumulates() && !is_mid_stage && update == value {
            return Change::Reset;
        } else {
            self.strayed = true;
        }
        Change::Plain
    }

    pub fn reading(self) -> Reading {
        self.last.and_then(Logged::amount).map_or(Reading::Text(self.text), Reading::Number)
    }
}
