//! Keeps secrets out of what castally stores and prints.
//!
//! A secret is what Spark's default `spark.redaction.regex` hides, a few more kinds of key, and
//! the password in a URL. Use [`redact_setting`] for a name and its value, [`redact_words`] for a
//! command, and [`redact`] for any other text.
//!
//! ```
//! let shown = castally_redact::redact("connecting to jdbc:mysql://ann:hunter2@db/sales");
//! assert_eq!(shown, "connecting to jdbc:mysql://ann:(redacted)@db/sales");
//! ```

mod patterns;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeSet,
    ops::Range,
    sync::{PoisonError, RwLock},
};

pub use patterns::is_secret;

/// What stands in the place of a secret.
pub const REDACTED: &str = "(redacted)";

/// A shorter value, such as `false` or `spark`, turns up in text by chance.
const SHORTEST_REMEMBERED: usize = 6;

/// The secrets that this process has been given, so that they are hidden without their names too.
static REMEMBERED: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// Free text, such as a log, a message or a command line, with its secrets replaced.
///
/// It finds `name=value`, `"name": "value"`, `--name value` and URLs with a password. It also finds
/// every value that [`redact_setting`] or [`redact_words`] has hidden in this process.
pub fn redact(text: &str) -> String {
    replace(text, |_| REDACTED.into())
}

/// Like [`redact`], but every other byte stays in its place, for an error that points into the text.
pub fn mask(text: &str) -> String {
    replace(text, |secret| secret.bytes().map(|it| if it == b'\n' { '\n' } else { '*' }).collect())
}

/// The value of a setting as it may be shown. As in Spark, all of it is hidden if either the name
/// or the value looks like a secret.
pub fn redact_setting(name: &str, value: &str) -> String {
    if !is_secret(name) && !is_secret(value) {
        return value.into();
    }
    remember(value);
    remember_parts(value);
    REDACTED.into()
}

/// The words of a command as they may be shown.
pub fn redact_words(words: &[impl AsRef<str>]) -> Vec<String> {
    let mut previous = "";
    let shown = words.iter().map(AsRef::as_ref).map(|word| {
        let option = std::mem::replace(&mut previous, word);
        let takes_a_secret = option.starts_with('-') && !option.contains('=') && is_secret(option);
        if takes_a_secret && !word.starts_with("--") {
            redact_setting(option, word)
        } else {
            redact_word(word)
        }
    });
    shown.collect()
}

/// A word ends only at its end, so a value in it may hold spaces and quotes.
fn redact_word(word: &str) -> String {
    match word.split_once('=').filter(|(name, _)| patterns::is_name(name)) {
        Some((name, value)) if is_secret(name) || patterns::is_spark_setting(name) => {
            format!("{name}={}", redact_setting(name, value))
        }
        Some((name, value)) => format!("{name}={}", redact_word(value)),
        None => {
            remember_parts(word);
            redact(word)
        }
    }
}

fn remember(secret: &str) {
    let secret = secret.trim_matches(['"', '\'']);
    let mut remembered = REMEMBERED.write().unwrap_or_else(PoisonError::into_inner);
    // By line, as logs are read.
    let lines = secret.lines().filter(|it| it.len() >= SHORTEST_REMEMBERED && *it != REDACTED);
    remembered.extend(lines.map(String::from));
}

fn remember_parts(text: &str) {
    patterns::find(text).into_iter().for_each(|part| remember(&text[part]));
}

fn replace(text: &str, stand_in: impl Fn(&str) -> String) -> String {
    let (mut shown, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets(text) {
        shown += &text[done..secret.start];
        done = secret.end;
        shown += &stand_in(&text[secret]);
    }
    shown + &text[done..]
}

/// Where the secrets are, in order and without overlaps.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = patterns::find(text);
    for secret in REMEMBERED.read().unwrap_or_else(PoisonError::into_inner).iter() {
        found.extend(text.match_indices(secret).map(|(start, _)| start..start + secret.len()));
    }
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    found
}
