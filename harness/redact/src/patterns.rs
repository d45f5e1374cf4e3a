//! What a secret looks like.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// Spark's default is `(?i)secret|password|token|access[.]?key`.
const WORDS: &str =
    r"(?i-u:secret|passw|pwd|token|credential|(?:access|account|api|private)[._-]?key|\.sas\.)";

/// The password in a URL and in Oracle's form of one, and the signature in a URL of Azure.
const IN_URLS: [&str; 3] = [
    r#"://[^/: \t\n"']*:([^ \t\n"']+)@"#,
    r#"jdbc:oracle:[a-z]+:[^/@ \t\n]+/([^ \t\n]+)@"#,
    r#"[?&]sig=([^& \t\n"']+)"#,
];

const NAME: &str = "[A-Za-z0-9_.-]*";

/// Text in any of TOML's quotes, which may be left open, or a list, or a bare word.
const VALUE: &str = concat!(
    r#"(?:"""((?s:.*?))(?:"""|\z)|'''((?s:.*?))(?:'''|\z)|"((?:[^"\\\n]|\\.)*)|'([^'\n]*)"#,
    r#"|\[([^\]]*)\]|([^ \t\r\n]+))"#
);

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// Whether `text`, the name or the value of a setting, looks like a secret or holds one.
pub fn is_secret(text: &str) -> bool {
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!("{WORDS}|{}", IN_URLS.join("|"))));
    SECRET.is_match(text)
}

/// Whether `text` can stand before the `=` of a setting or an option.
pub fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-\"'".contains(&byte))
}

pub fn is_spark_setting(name: &str) -> bool {
    name.trim_start_matches(['"', '\'']).starts_with("spark.")
}

/// Where the secrets in `text` are. The places may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let forms = [
            // name=value, "name" = "value" and "name": "value"
            format!(r#"{WORDS}{NAME}(?:\\?["']?[ \t]*=>?|\\?["'][ \t]*:)[ \t]*{VALUE}"#),
            // --name value, also in a list of words
            format!(r#"(?:^|[ \t\n"'])--?{NAME}{WORDS}{NAME}(?:["'],[ \t\n]*|[ \t]+){VALUE}"#),
            // A line of spark-defaults.conf
            format!(r"(?m)^spark\.{NAME}{WORDS}{NAME}[ \t]+([^= \t\n].*)"),
        ];
        forms.iter().map(String::as_str).chain(IN_URLS).map(compile).collect()
    });
    static SPARK_SETTING: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r#"spark\.{NAME}["']?[ \t]*=[ \t]*{VALUE}"#)));

    if !is_secret(text) {
        return Vec::new();
    }
    let named = SECRETS.iter().flat_map(|form| values(form, text));
    let by_value = values(&SPARK_SETTING, text).filter(|value| is_secret(&text[value.clone()]));
    named.chain(by_value).filter(|value| !value.is_empty()).collect()
}

/// The one group that took part in each match.
fn values<'a>(form: &'a Regex, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    form.captures_iter(text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}
