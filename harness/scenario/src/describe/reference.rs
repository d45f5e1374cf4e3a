//! The reference page of the manual, in Markdown.

use crate::{
    Size,
    data::{CellType, LOG_COLUMNS},
    keys::{self, Form, KeyInfo, SectionInfo},
    limits,
};

const INTRODUCTION: &str = "\
# Scenario reference

Every key of a scenario file. [Writing scenarios](scenarios.md) explains units, steps, conditions,
`[sweep]` and `extends`. `castally schema --markdown` writes this page, so change the source and
not the page.
";

pub fn reference() -> String {
    let mut page = String::from(INTRODUCTION);
    page.extend(keys::sections().map(section));

    page += "\n## Columns of the generated log\n\n| Column | Holds | Contents |\n|---|---|---|\n";
    for column in LOG_COLUMNS {
        let holds = match column.holds {
            CellType::Int => "whole numbers",
            CellType::Float | CellType::Decimal(_) => "numbers",
            CellType::Text | CellType::Unit => "text",
        };
        page += &format!("| `{}` | {holds} | {} |\n", column.name, column.description);
    }

    page += "\n## Other limits\n\n| What | At most |\n|---|---|\n";
    let limits = [
        ("Points in a sweep, before exclusions", limits::POINTS.to_string()),
        ("Accumulators", limits::ACCUMULATORS.to_string()),
        ("Blocks in a table", limits::BLOCKS.to_string()),
        ("Tasks in a sample", limits::TASKS.to_string()),
        ("Executors that are real processes on one machine", limits::PROCESSES.to_string()),
        ("A scenario file", Size(limits::FILE_BYTES).to_string()),
    ];
    page.extend(limits.map(|(what, most)| format!("| {what} | {most} |\n")));
    page
}

fn section(section: &SectionInfo) -> String {
    let title = if section.name.is_empty() {
        "Top level".into()
    } else {
        format!("`{}`", section.header())
    };
    let mut text = format!(
        "\n## {title}\n\n{}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
        section.doc
    );
    for key in &section.keys {
        let default = match &key.default {
            Some(toml::Value::String(word))
                if word.is_empty() || (word == "none" && matches!(key.form, Form::Or(..))) =>
            {
                String::new()
            }
            Some(default) => format!("`{default}`"),
            None => String::new(),
        };
        text += &format!("| `{}` | {} | {default} | {} |\n", key.name, value(key), key.doc);
    }
    for key in &section.keys {
        let described: Vec<_> =
            words(&key.form).iter().filter(|(_, meaning)| !meaning.is_empty()).collect();
        if !described.is_empty() {
            text += &format!("\n| `{}` | Meaning |\n|---|---|\n", key.name);
            text.extend(
                described.iter().map(|(word, meaning)| format!("| `{word}` | {meaning} |\n")),
            );
        }
    }
    text
}

fn words(form: &Form) -> &[(String, String)] {
    match form {
        Form::Choice(words) => words,
        Form::Or(form, _) => words(form),
        _ => &[],
    }
}

fn value(key: &KeyInfo) -> String {
    let limits = key
        .limits
        .map(|(least, most)| format!(", {} to {}", key.form.show(least), key.form.show(most)));
    name(&key.form, &limits.unwrap_or_default())
}

fn name(form: &Form, limits: &str) -> String {
    let name = match form {
        Form::Whole => "whole number",
        Form::Number => "number",
        Form::Size => "size",
        Form::Span => "duration",
        Form::Rate => "rate",
        Form::LinkRate => "link rate",
        Form::Flag => "`true`, `false`",
        Form::Text => "text",
        Form::Path => "path",
        Form::Condition => "condition",
        Form::Settings => "table",
        Form::Branches => "list of tables",
        Form::Choice(words) if words.iter().all(|(_, meaning)| !meaning.is_empty()) => "see below",
        Form::Choice(words) => {
            return words
                .iter()
                .map(|(word, _)| format!("`{word}`"))
                .collect::<Vec<_>>()
                .join(", ");
        }
        Form::List(item) => return format!("list: {}", name(item, limits)),
        Form::Or(form, "none") => return name(form, limits),
        Form::Or(form, word) => return format!("{}, or `{word}`", name(form, limits)),
    };
    format!("{name}{limits}")
}
