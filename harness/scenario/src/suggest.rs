//! Finds what a misspelt word was meant to be.

use std::path::Path;

/// The candidate closest to `word`, if any is close.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let by_edits = strsim::normalized_damerau_levenshtein(&word, &candidate);
        let is_part = word.len().min(candidate.len()) > 2
            && (candidate.contains(&word) || word.contains(&candidate));
        if is_part { by_edits.max(0.6 + by_edits / 4.0) } else { by_edits }
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 >= 0.6).then_some(best.1)
}

/// Advice for an unknown `word`: the nearest candidate, or else all of them.
pub(crate) fn advice<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => choices(candidates),
    }
}

/// Offers the candidates, or the first of many.
pub(crate) fn choices<'a>(candidates: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 40;
    match &candidates.into_iter().take(MOST + 1).collect::<Vec<_>>()[..] {
        [] => "there is none to choose from".into(),
        many if many.len() > MOST => format!("choose from `{}`, ...", many[..MOST].join("`, `")),
        few => format!("choose from `{}`", few.join("`, `")),
    }
}

/// The name of the file beside the missing `path` that is closest to its own.
pub(crate) fn nearest_file(path: &Path) -> Option<String> {
    let folder = std::path::absolute(path).ok()?.parent()?.read_dir().ok()?;
    let mut names: Vec<String> =
        folder.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    nearest(path.file_name()?.to_str()?, names.iter().map(String::as_str)).map(String::from)
}
