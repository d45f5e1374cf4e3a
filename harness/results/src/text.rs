//! Users' text, made safe for where it is shown.

use std::borrow::Cow;

/// The text on one line, with control characters spelt out, so that it can neither drive a
/// terminal nor make XML ill-formed.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c.is_control() || reorders || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// Text that GitHub's Markdown shows as it is, in a paragraph, heading, list item or table cell.
pub fn escape_markdown(text: &str) -> String {
    let text = printable(text);
    let text = text.trim();
    let after_number = text.find(|c: char| !c.is_ascii_digit());
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '-' | '+' | '=' => at == 0,
            // List markers, and the starts of bare links and of emoji.
            '.' | ')' => {
                let numbers_an_item = after_number == Some(at) && !after.starts_with(|c| c != ' ');
                numbers_an_item || before.ends_with("www")
            }
            ':' => !after.starts_with(' '),
            _ => false,
        };
        if special {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A fenced block that holds `code` whatever is in it.
pub fn markdown_code_block(code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", printable_lines(code))
}

/// As [`printable`], but line breaks stay.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters, the last an ellipsis if any were cut.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}
