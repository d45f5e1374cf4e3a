//! What every step of a night needs.

use std::path::PathBuf;

use castally_scenario::Sweep;

use super::{
    accepted::AcceptedFile,
    args::{Args, Check},
    checkouts::Checkouts,
};

pub(super) struct Nightly<'a> {
    pub args: &'a Args,
    /// As loaded from the user's tree, with paths from the current folder.
    pub sweeps: Vec<Sweep>,
    pub checkouts: Checkouts,
    pub accepted: AcceptedFile,
    /// An absolute path, like that of this `program`.
    pub out: PathBuf,
    pub program: PathBuf,
}

impl Nightly<'_> {
    pub fn skips(&self, check: Check) -> bool {
        self.args.skip.contains(&check)
    }
}
