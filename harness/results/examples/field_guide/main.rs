//! Writes the field guide from the results of the folklore scenarios.
//!
//! `field_guide GUIDE.md RESULTS.json...`, which `scripts/field-guide` calls. It exits 1 if the
//! guide lacks a result, and 2 if it could not be written.

mod claims;
mod evidence;
mod finding;
mod page;
#[cfg(test)]
mod tests;

use std::{env, error::Error, path::PathBuf, process::ExitCode};

use castally_results::{Results, write_atomically};

fn main() -> ExitCode {
    match write() {
        Ok(gaps) => {
            gaps.iter().for_each(|gap| eprintln!("the guide has a gap: {gap}"));
            ExitCode::from(u8::from(!gaps.is_empty()))
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns what the guide lacks.
fn write() -> Result<Vec<String>, Box<dyn Error>> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let Some((guide, files @ [_, ..])) = paths.split_first() else {
        return Err("usage: field_guide GUIDE.md RESULTS.json...".into());
    };
    if guide.extension().is_none_or(|extension| extension != "md") {
        return Err(format!("{} is to be the guide, so it must end in .md", guide.display()).into());
    }
    let runs = files.iter().map(|file| Results::read(file)).collect::<Result<Vec<_>, _>>()?;
    let entries: Vec<_> = claims::all().map(|claim| page::Entry::of(claim, &runs)).collect();
    write_atomically(guide, page::markdown(&entries, &runs))?;
    Ok(entries.iter().flat_map(page::Entry::gaps).collect())
}
