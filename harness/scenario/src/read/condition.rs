//! Parses conditions: `hit`, `response_ms > 5000`, `email == ''`, `path ~ ^/api`.

use crate::{Comparison, Condition, Operand, error::Problem, file::Node, suggest};

const WORDS: [Condition; 4] =
    [Condition::Always, Condition::Hit, Condition::Miss, Condition::Malformed];

const FORMS: &str = "write always, hit, miss, malformed, or one comparison such as \
                     \"response_ms > 5000\", \"email == ''\" or \"path ~ ^/api\"";

/// Splits `text` around its first comparison.
pub(super) fn split(text: &str) -> Option<(&str, Comparison, &str)> {
    text.char_indices().find_map(|(at, _)| {
        let comparison =
            Comparison::ALL.into_iter().find(|it| text[at..].starts_with(it.symbol()))?;
        Some((text[..at].trim(), comparison, text[at + comparison.symbol().len()..].trim()))
    })
}

pub(crate) fn parse(text: &str, node: &Node) -> Result<Condition, Problem> {
    let wrong = |help: &str| node.problem(format!("`{text}` is not a condition"), help);
    let Some((column, comparison, operand)) = split(text) else {
        let words = WORDS.map(|word| word.to_string());
        let word = WORDS.into_iter().find(|word| word.to_string() == text.trim());
        return word.ok_or_else(|| {
            match suggest::nearest(text, words.iter().map(String::as_str)) {
                _ if text.contains('=') => wrong("equality is written `==`"),
                Some(word) => wrong(&format!("did you mean `{word}`?")),
                None => wrong(FORMS),
            }
        });
    };
    if column.is_empty() || operand.is_empty() || column.ends_with(['=', '!']) {
        return Err(wrong(FORMS));
    }
    let quoted =
        ['\'', '"'].into_iter().find_map(|quote| operand.strip_prefix(quote)?.strip_suffix(quote));
    let is_pattern = comparison == Comparison::Matches;
    let joins = [" and ", " or ", " AND ", " OR ", " && ", " || "];
    let joins_another =
        |join| operand.split_once(join).is_some_and(|(_, rest)| split(rest).is_some());
    if joins.into_iter().any(joins_another) {
        return Err(wrong("it takes one comparison; for two, put a `filter:` step before it"));
    }
    let number = operand.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
    let operand = match (quoted, number) {
        (Some(text), _) => Operand::Text(text.into()),
        _ if is_pattern => Operand::Text(operand.into()),
        (None, Some(number)) => Operand::Number(number),
        _ if operand.starts_with(['\'', '"', '=', '<', '>', '~']) => return Err(wrong(FORMS)),
        _ if matches!(comparison, Comparison::Equal | Comparison::NotEqual) => {
            Operand::Text(operand.into())
        }
        _ => return Err(wrong(&format!("write a plain number, or quote text: '{operand}'"))),
    };
    if let (true, Operand::Text(pattern)) = (is_pattern, &operand) {
        regex::Regex::new(pattern).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            node.problem(format!("`{pattern}` is not a regular expression"), reason)
        })?;
    }
    Ok(Condition::Compare { column: column.into(), comparison, operand })
}
