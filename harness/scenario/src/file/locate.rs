//! Turns what the user named (a file, a folder or a built-in scenario) into text.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Origin, Source, walk};
use crate::{BuiltIn, Size, error::Problem, limits, suggest};

/// A file, the same with `.toml` added, or a built-in scenario.
pub(crate) fn locate(name: &Path) -> Result<Arc<Source>, Problem> {
    locate_from(Path::new(""), name)
}

pub(super) fn locate_from(folder: &Path, name: &Path) -> Result<Arc<Source>, Problem> {
    let path = folder.join(name);
    let is_file = |path: &PathBuf| path.exists() && !path.is_dir();
    if let Some(path) = [path.clone(), path.with_added_extension("toml")].into_iter().find(is_file)
    {
        return read(&path);
    }
    match name.to_str().and_then(BuiltIn::named) {
        Some(built_in) => Ok(built_in.source()),
        None if path.is_dir() => {
            Err(Problem::new(format!("{} is a folder", path.display()), "name one scenario in it"))
        }
        None => Err(not_found(&path)),
    }
}

/// As [`locate`], but a folder, built-in or not, stands for every scenario under it.
pub(crate) fn locate_all(name: &Path) -> Vec<Result<Arc<Source>, Problem>> {
    if name.is_dir() {
        match walk::toml_files(name) {
            Ok(files) if files.is_empty() => {}
            Ok(files) => return files.iter().map(|file| read(file)).collect(),
            Err(error) => return vec![Err(unreadable(name, &error))],
        }
    }
    let in_folder = BuiltIn::ALL.iter().filter(|built_in| {
        Path::new(built_in.name).parent().is_some_and(|folder| folder == name)
            && name != Path::new("")
    });
    let in_folder: Vec<_> = in_folder.map(|built_in| Ok(built_in.source())).collect();
    match locate(name) {
        Err(_) if !in_folder.is_empty() => in_folder,
        Err(_) if name.is_dir() => {
            vec![Err(Problem::new(
                format!("{} holds no .toml file", name.display()),
                "`castally new NAME` writes one",
            ))]
        }
        one => vec![one],
    }
}

fn read(path: &Path) -> Result<Arc<Source>, Problem> {
    let mut text = String::new();
    let most = limits::FILE_BYTES;
    let length = File::open(path).and_then(|file| file.take(most + 1).read_to_string(&mut text));
    if length.map_err(|error| unreadable(path, &error))? as u64 > most {
        let message =
            format!("{} is larger than {}, the limit for a scenario", path.display(), Size(most));
        return Err(Problem::new(
            message,
            "name a data file in a scenario: [input] file = \"...\"",
        ));
    }
    Ok(Source::new(&path.display().to_string(), &text, Origin::File(path.into())))
}

fn unreadable(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(
        format!("cannot read {}: {error}", path.display()),
        "a scenario is a TOML file, saved as UTF-8",
    )
}

pub(super) fn not_found(path: &Path) -> Problem {
    let built_in = || Some(BuiltIn::nearest(path.to_str()?)?.name);
    let help = match suggest::nearest_file(path).or_else(|| built_in().map(String::from)) {
        Some(name) => format!("did you mean `{name}`?"),
        None => {
            "`castally list` shows the built-in scenarios, and `castally new NAME` writes a file"
                .into()
        }
    };
    Problem::new(format!("there is no file or built-in scenario {}", path.display()), help)
}
