//! The two ways to write a quote inside a quoted value: doubled, or as Spark does, after a backslash.
//!
//! The CSV reader accepts any quoting, so only a strict look at the bytes tells which a file uses.

use std::io::BufRead;

use super::{delimited, parts::Part};
use crate::{Escape, data::DataError};

/// Follows the quotes of a delimited file, as one way of escaping reads them.
pub(super) struct Scanner {
    separator: u8,
    backslash: bool,
    state: State,
    /// How often the bytes were not what a writer of this way would write.
    faults: u64,
    /// How many characters a backslash has escaped.
    escapes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    FieldStart,
    Unquoted,
    Quoted,
    AfterBackslash,
    AfterQuote,
}

impl Scanner {
    pub fn new(separator: u8, escape: Escape) -> Self {
        let backslash = escape == Escape::Backslash;
        Self { separator, backslash, state: State::FieldStart, faults: 0, escapes: 0 }
    }

    fn take(&mut self, byte: u8) {
        use State::*;
        self.state = match (self.state, byte) {
            (AfterBackslash, _) => {
                *if matches!(byte, b'"' | b'\\') { &mut self.escapes } else { &mut self.faults } +=
                    1;
                Quoted
            }
            (Quoted, b'"') => AfterQuote,
            (Quoted, b'\\') if self.backslash => AfterBackslash,
            (Quoted, _) | (FieldStart, b'"') => Quoted,
            _ if byte == self.separator || matches!(byte, b'\r' | b'\n') => FieldStart,
            (AfterQuote, b'"') => {
                self.faults += u64::from(self.backslash);
                Quoted
            }
            (AfterQuote, _) => {
                self.faults += u64::from(byte != b' ');
                Unquoted
            }
            _ => Unquoted,
        };
    }

    /// The faults so far, if the bytes end here.
    fn faults(&self) -> u64 {
        self.faults + u64::from(matches!(self.state, State::Quoted | State::AfterBackslash))
    }

    /// Whether each quote that opens in a row is closed where its value ends.
    pub fn accepts(mut self, row: &[u8]) -> bool {
        row.iter().for_each(|&byte| self.take(byte));
        self.faults() == 0
    }

    /// For each field of a row, whether all of it stands in quotes.
    pub fn quoted_fields(mut self, row: &[u8]) -> Vec<bool> {
        let mut fields = Vec::new();
        let blank_lines = row.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        for &byte in row[blank_lines..].iter().chain(b"\n") {
            let before = self.state;
            self.take(byte);
            fields.extend((self.state == State::FieldStart).then_some(before == State::AfterQuote));
        }
        fields
    }
}

/// The one way of escaping that fits every part of a file.
pub(super) fn escape_of(parts: &[Part], columns: &[&str]) -> Result<Escape, DataError> {
    let mut has_backslash = false;
    for part in parts {
        each_chunk(part, |chunk| has_backslash = has_backslash || chunk.contains(&b'\\'))?;
    }
    let (mut doubling_faults, mut backslash_faults, mut first_escape) = (0, 0, None);
    for part in parts.iter().filter(|_| has_backslash) {
        let separator = delimited::separator(part, columns)?;
        let [mut doubling, mut backslash] =
            [Escape::Quote, Escape::Backslash].map(|escape| Scanner::new(separator, escape));
        let mut line = 1;
        each_chunk(part, |chunk| {
            for &byte in chunk {
                doubling.take(byte);
                backslash.take(byte);
                line += u64::from(byte == b'\n' && backslash.escapes == 0);
            }
        })?;
        first_escape = first_escape.or((backslash.escapes > 0).then_some((part, line)));
        doubling_faults += doubling.faults();
        backslash_faults += backslash.faults();
    }
    match (first_escape, doubling_faults, backslash_faults) {
        (None, ..) | (_, 0, 1..) => Ok(Escape::Quote),
        (_, 1.., 0) => Ok(Escape::Backslash),
        (Some((part, line)), ..) => {
            Err(DataError::new("a backslash in a quoted value may be an escape, or may be itself")
                .fix("beside `file`, set escape = \"backslash\" if Spark wrote the file with its default options, or else escape = \"quote\"")
                .at(format!("{}, line {line}", part.path.display())))
        }
    }
}

fn each_chunk(part: &Part, mut visit: impl FnMut(&[u8])) -> Result<(), DataError> {
    if part.is_empty {
        return Ok(());
    }
    let mut text = part.open_text()?;
    loop {
        let chunk = text.fill_buf().map_err(|error| part.error(error))?;
        let length @ 1.. = chunk.len() else { return Ok(()) };
        visit(chunk);
        text.consume(length);
    }
}
