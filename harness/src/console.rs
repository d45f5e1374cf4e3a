//! Messages on standard error.

use std::io::Write;

/// Takes the place of the standard macro in this crate. That one panics when the reader has gone,
/// as with `castally run 2>&1 | head`, and would print secrets.
macro_rules! eprintln {
    ($($format:tt)*) => {
        $crate::console::say(&format!($($format)*))
    };
}

pub fn say(message: &str) {
    let line = castally_redact::redact(message) + "\n";
    let _ = anstream::stderr().write_all(line.as_bytes());
}
