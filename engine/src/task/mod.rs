//! Task bodies. They get all their input from the executor and hand all their output back, so
//! they run unchanged on a worker thread and inside the simulator.

mod context;
mod operator;
mod stream;
mod work;

pub use context::{Task, TaskError};
pub(crate) use {
    operator::Operator,
    work::{Replica, TaskWork, Verdict, Worked},
};
