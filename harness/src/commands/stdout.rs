//! Results on standard output. A reader that has seen enough, such as `head`, is no error.

use std::io::{self, ErrorKind, Write};

use crate::failure::Failure;

/// Styles are dropped where they are not wanted.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    settle(anstream::stdout().write_all(text.as_bytes()))
}

/// For formats in which every byte counts.
pub(super) fn print_exactly(text: &str) -> Result<(), Failure> {
    settle(io::stdout().write_all(text.as_bytes()))
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print_exactly(&(serde_json::to_string_pretty(value).map_err(Failure::could_not_run)? + "\n"))
}

fn settle(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::could_not_run(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
