//! Parses conditions: `hit`, `email == ''`, `status in (500, 503) and not path ~ ^/api`.

use crate::{
    Comparison, Condition, NotANumber, Operand,
    error::Problem,
    file::{Node, Place},
    suggest,
};

const WORDS: [&str; 4] = ["always", "hit", "miss", "malformed"];

const FORMS: &str = "write always, hit, miss, malformed, or comparisons such as \
                     \"response_ms > 5000\", \"email == ''\", \"path ~ ^/api\" and \
                     \"status in (500, 503)\", combined with and, or, not and brackets";

/// The parser and the evaluators call themselves once for each bracket and each `not`.
const MOST_NESTING: usize = 100;

peg::parser! {
    grammar conditions() for str {
        pub rule whole() -> Condition = _ condition:any() _ { condition }

        rule any() -> Condition = parts:all() ++ (_ or() _) { combine(parts, Condition::Or) }
        rule all() -> Condition = parts:single() ++ (_ and() _) { combine(parts, Condition::And) }
        rule single() -> Condition
            = word("not") _ inner:single() { Condition::Not(inner.into()) }
            / "(" _ inner:any() _ ")" { inner }
            / flag:flag() &end() { flag }
            / column:column() _ test:test(&column) &end() { test }

        rule flag() -> Condition
            = word("always") { Condition::Always }
            / word("hit") { Condition::Hit }
            / word("miss") { Condition::Miss }
            / word("malformed") { Condition::Malformed }

        rule test(column: &str) -> Condition
            = word("not") _ test:list(column) { Condition::Not(test.into()) }
            / list(column)
            / "~" _ pattern:(quoted() / pattern()) {
                compare(column, Comparison::Matches, Operand::Text(pattern))
            }
            / comparison:comparison() _ operand:operand() { compare(column, comparison, operand) }

        rule list(column: &str) -> Condition
            = word("in") _ ['(' | '['] _ operands:item() ++ (_ "," _) _ [')' | ']'] {
                Condition::In { column: column.into(), operands }
            }
        rule item() -> Operand
            = text:quoted() { Operand::Text(text) }
            / text:$((![',' | ']'] plain())+) { Operand::Word(text.trim().into()) }

        rule comparison() -> Comparison
            = "<=" { Comparison::AtMost } / ">=" { Comparison::AtLeast }
            / "==" { Comparison::Equal } / "!=" { Comparison::NotEqual }
            / "<" { Comparison::Less } / ">" { Comparison::Greater }

        rule operand() -> Operand
            = text:quoted() { Operand::Text(text) }
            / name:backticked() { Operand::Column(name) }
            / text:$((!end() plain())+) { Operand::Word(text.into()) }

        rule column() -> String
            = backticked()
            / !"(" name:$((!after_column() [_])+) { name.into() }
        rule after_column()
            = _ (comparison() / "~" / "=")
            / space() _ (word("not") _)? word("in") _ ['(' | '[']

        rule backticked() -> String = "`" name:$([^'`']+) "`" { name.into() }
        rule quoted() -> String = between('\'') / between('"')
        // A quote inside is doubled, or stands before a letter as in O'Brien.
        rule between(mark: char) -> String
            = quote(mark) text:(
                quote(mark) quote(mark) { mark } / quote(mark) &letter() { mark } / [it if it != mark]
            )* quote(mark) { text.into_iter().collect() }
        rule quote(mark: char) = [it if it == mark]

        // A pattern without quotes runs up to `and`, `or` or a bracket that it did not open.
        rule pattern() -> String = !['\'' | '"'] text:$((!end() piece())+) { text.into() }
        rule piece() = "\\" [_] / "[" ("\\" [_] / [^']'])* "]" / "(" piece()* ")"? / [^')']

        rule end() = _ (")" / ![_] / "&&" / "||") / space() _ (and() / or())
        rule and() = word("and") / "&&"
        rule or() = word("or") / "||"
        rule word(word: &str) = text:$(letter()+) {? text.eq_ignore_ascii_case(word).then_some(()).ok_or("a word") }
        rule letter() = [it if it.is_alphanumeric() || it == '_']
        rule plain() = [it if !"()'\"`=<>~&|".contains(it)]
        rule space() = [it if it.is_whitespace()]
        rule _ = space()*
    }
}

fn combine(mut parts: Vec<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

fn compare(column: &str, comparison: Comparison, operand: Operand) -> Condition {
    Condition::Compare { column: column.into(), comparison, operand }
}

/// Splits `text` around its first comparison.
pub(super) fn split(text: &str) -> Option<(&str, Comparison, &str)> {
    text.char_indices().find_map(|(at, _)| {
        let comparison =
            Comparison::ALL.into_iter().find(|it| text[at..].starts_with(it.symbol()))?;
        Some((text[..at].trim(), comparison, text[at + comparison.symbol().len()..].trim()))
    })
}

pub(crate) fn parse(text: &str, node: &Node) -> Result<Condition, Problem> {
    let source = Written { text, node };
    if text.matches('(').count() + text.to_lowercase().matches("not ").count() > MOST_NESTING {
        let message = format!("a condition has at most {MOST_NESTING} brackets and `not`s");
        return Err(node.problem(message, "split it into several `filter:` steps"));
    }
    let mut condition = conditions::whole(text).map_err(|error| {
        let rest = &text[error.location.offset..];
        let help = match suggest::nearest(text, WORDS) {
            _ if has_lone_equals_sign(text) => "equality is written `==`".into(),
            _ if text.matches('(').count() != text.matches(')').count() => {
                "a bracket lacks its partner".into()
            }
            Some(word) => format!("did you mean `{word}`?"),
            None => FORMS.into(),
        };
        source.wrong(if rest.is_empty() { text } else { rest }, help)
    })?;
    source.settle(&mut condition)?;
    Ok(condition)
}

fn has_lone_equals_sign(text: &str) -> bool {
    let is_symbol = |it: char| "=<>!".contains(it);
    text.split(|it| !is_symbol(it)).any(|symbols| symbols == "=")
}

/// A condition's text, and the value that holds it.
struct Written<'a> {
    text: &'a str,
    node: &'a Node,
}

impl Written<'_> {
    /// Tells what each operand without quotes is, and checks the patterns.
    fn settle(&self, condition: &mut Condition) -> Result<(), Problem> {
        match condition {
            Condition::Compare {
                comparison: Comparison::Matches,
                operand: Operand::Text(pattern),
                ..
            } => regex::Regex::new(pattern).map(drop).map_err(|error| {
                let reason = error.to_string();
                let reason =
                    reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
                self.place(pattern)
                    .problem(format!("`{pattern}` is not a regular expression"), reason)
            }),
            Condition::Compare {
                comparison: Comparison::Equal | Comparison::NotEqual,
                operand,
                ..
            } => self.settle_word(operand, |word| Some(Operand::Word(word.into()))),
            Condition::Compare { operand, .. } => self.settle_word(operand, |word| {
                let is_name = word.starts_with(|it: char| it.is_alphabetic() || it == '_');
                is_name.then(|| Operand::Column(word.into()))
            }),
            Condition::In { operands, .. } => operands.iter_mut().try_for_each(|operand| {
                self.settle_word(operand, |word| Some(Operand::Text(word.into())))
            }),
            Condition::Not(inner) => self.settle(inner),
            Condition::And(parts) | Condition::Or(parts) => {
                parts.iter_mut().try_for_each(|part| self.settle(part))
            }
            _ => Ok(()),
        }
    }

    /// Makes a word a number if it is one, and else what `otherwise` makes of it.
    fn settle_word(
        &self,
        operand: &mut Operand,
        otherwise: impl Fn(&str) -> Option<Operand>,
    ) -> Result<(), Problem> {
        let Operand::Word(word) = operand else { return Ok(()) };
        let wrong = |advice| self.wrong(word, format!("{advice}, or quote text: '{word}'"));
        let is_name = word.starts_with('_');
        *operand = match word.replace('_', "").parse() {
            Ok(number) if !is_name => Operand::Number(number),
            Err(NotANumber::TooLarge) => return Err(wrong("write a number that fits 64 bits")),
            _ => otherwise(word).ok_or_else(|| wrong("write a plain number"))?,
        };
        Ok(())
    }

    fn wrong(&self, part: &str, help: String) -> Problem {
        self.place(part).problem(format!("`{}` is not a condition", self.text), help)
    }

    /// Where a part of the text stands in the file, or the whole value if escapes hide that.
    fn place(&self, part: &str) -> Place {
        let Place { source, span } = &self.node.place;
        match source.text().get(span.clone()).and_then(|written| written.rfind(part)) {
            Some(at) => source.place(span.start + at..span.start + at + part.len()),
            None => self.node.place.clone(),
        }
    }
}
