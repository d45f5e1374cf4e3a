//! Whether a JVM accumulator survives being serialized while its task adds (SPARK-37301).

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::{
    case::Part,
    cost,
    elements::{Draw, Pool},
    script::Script,
    under_test::UnderTest,
};

/// The heartbeat is paused at each of its first so many objects.
const PAUSES: usize = 32;
const HELD: u32 = 6;
/// Enough to make a hash table grow.
const ADDED: u32 = 90;

/// An interleaving of two threads that really failed.
#[derive(Clone, Debug, Serialize)]
pub struct HeartbeatRace {
    /// How many objects the heartbeat had written when the task's thread ran.
    pub written: usize,
    /// The class of the object that it was about to write.
    pub writing: String,
    pub failure: String,
}

/// The first interleaving that fails. The error says why none could be tried.
pub fn race(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Option<HeartbeatRace>, String> {
    for written in 0..PAUSES {
        let mut script = Script::new(pool);
        let state = script.task(Part::first(&Draw::plains(0..HELD)));
        let beat = script.heartbeat(state, written, &Draw::plains(HELD..HELD + ADDED));
        let replies = cost::run(subject, &script.operations)?;
        let text = |field| replies[beat.operation].value[field].as_str().map(String::from);
        match (text("writing"), text("failure")) {
            (None, _) => break,
            (_, None) => (),
            (Some(writing), Some(failure)) => {
                return Ok(Some(HeartbeatRace { written, writing, failure }));
            }
        }
    }
    Ok(None)
}

impl Display for HeartbeatRace {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { written, writing, failure } = self;
        write!(
            f,
            "Unsafe under Spark's heartbeat, which serializes it while a task adds (SPARK-37301). \
             One thread wrote {written} objects and stopped at a {writing}, another added to it, \
             and then {failure}. Keep the state in an immutable or a concurrent collection."
        )
    }
}
