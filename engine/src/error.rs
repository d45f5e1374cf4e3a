//! What can go wrong, as the driver's program sees it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::BroadcastId;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the cluster could not start an executor: {0}")]
    Start(String),
    #[error("invalid setting: {0}")]
    Setting(String),
    #[error("`{0}` is not in the registry that the cluster was started with")]
    Unregistered(String),
    #[error("could not encode or decode: {0}")]
    Codec(String),
    #[error("a handle from another cluster was used")]
    ForeignHandle,
    #[error("{0:?} was read after it was destroyed")]
    BroadcastDestroyed(BroadcastId),
    #[error(
        "partition {partition} of stage {stage} failed {failures} times; the last time: {reason}"
    )]
    TaskFailed { stage: u32, partition: u32, failures: u32, reason: String },
    #[error("the merge of accumulator `{accumulator}` failed: {reason}")]
    Merge { accumulator: String, reason: String },
    #[error(
        "accumulator `{accumulator}` outgrew its limit of {limit} bytes{}",
        .alternative.map_or(String::new(), |kind| format!("; use {kind} instead"))
    )]
    TooLarge { accumulator: String, limit: u64, alternative: Option<&'static str> },
    #[error("accumulator `{accumulator}` has no value: {reason}")]
    Unreadable { accumulator: String, reason: String },
    #[error("accumulator `{0}` cannot be reset while a job adds to it")]
    ResetDuringJob(String),
    #[error("the deadline passed")]
    TimedOut,
    #[error("the cluster has stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn codec(error: impl std::fmt::Display) -> Self {
        Self::Codec(error.to_string())
    }
}

/// Runs a user's code, and turns its panic into a message.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("with no message"))
    })
}

/// Unwinds like a panic, without the report on standard error that thousands of trials would repeat.
pub(crate) fn injected_panic() -> ! {
    std::panic::resume_unwind(Box::new("injected fault"))
}
