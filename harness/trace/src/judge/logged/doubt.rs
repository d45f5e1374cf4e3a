//! The reasons for "cannot tell", each with its wording.

use serde::Serialize;

use super::StageRef;
use crate::Cause;

/// Why a log proves neither that an accumulator is right nor that it is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    SharedParent,
    SimilarQuery,
    FunctionTwice,
    UnknownPlan,
    UnknownStep,
    TooLongAgo,
    EventsMissing,
    UnclearReset,
}

impl Doubt {
    /// The miscount that it would be, if it is one.
    pub fn feared(self) -> Option<Cause> {
        match self {
            Self::SharedParent | Self::SimilarQuery => Some(Cause::SecondAction),
            _ => None,
        }
    }

    pub(super) fn in_words(self, stage: &StageRef, earlier: &StageRef, parent: &str) -> String {
        let if_there = "If the add is there or before it, it counted more than once";
        match self {
            Self::SharedParent if stage.id == earlier.id => {
                format!("{stage} added, and may have evaluated {parent} twice. {if_there}")
            }
            Self::SharedParent => {
                format!(
                    "{earlier} and {stage} both added, and may both have evaluated {parent}. {if_there}"
                )
            }
            Self::SimilarQuery => format!(
                "{earlier} and {stage} both added, and their queries may run the same function on \
                 the same rows. If that function adds, it counted more than once"
            ),
            Self::FunctionTwice => format!(
                "the query of {stage} can call a function more than once for a row, as in a \
                 self-join, or when a filter tests the result of a UDF"
            ),
            Self::UnknownPlan => format!(
                "{stage} ran a Dataset whose plan is not in the log, as after .rdd. If the add is \
                 inside that Dataset, it may have run more than once"
            ),
            Self::UnknownStep => format!(
                "{stage} added in a step that is not known to run your code, such as a data \
                 source, and that step may have run more than once"
            ),
            Self::TooLongAgo => format!(
                "{stage} may repeat work from further back in the log than castally remembers"
            ),
            Self::EventsMissing => "some of the application's events are not in the log".into(),
            Self::UnclearReset => {
                "the value may have been reset, or may have merged the same update twice".into()
            }
        }
    }
}
