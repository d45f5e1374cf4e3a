//! The command that would run the audited application again.

/// `spark-submit` with the class and the file of the logged command.
///
/// Its master, settings and arguments are left out: they name the real cluster and the real data,
/// and may hold secrets. So is a command that would need quotes, as the log does not keep those.
pub(crate) fn submitted(java_command: &str) -> Option<String> {
    let words = Vec::from_iter(
        java_command.strip_prefix("org.apache.spark.deploy.SparkSubmit ")?.split(' '),
    );
    let is_file = |pair: &&[&str]| {
        !pair[0].starts_with('-') && [".jar", ".py"].iter().any(|it| pair[1].ends_with(it))
    };
    let padded = [&[""], &words[..]].concat();
    let place = padded.windows(2).position(|pair| is_file(&pair))?;
    let class = words[..place].windows(2).find(|pair| pair[0] == "--class").unwrap_or_default();
    let shown = [&["spark-submit"], class, &[words[place]]].concat().join(" ");
    let is_plain = shown.chars().all(|it| it.is_ascii_alphanumeric() || " -_./:".contains(it));
    let arguments = if place + 1 < words.len() { " ARGUMENTS" } else { "" };
    is_plain.then(|| castally_redact::redact(&shown) + arguments)
}
