//! The user's cache folder, which holds what is built from the embedded sources.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use crate::{Unavailable, sources::Sources};

/// The folder for compiled jars and Spark's logs.
pub fn cache_folder() -> Result<PathBuf, Unavailable> {
    let named = env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    let created = base.ok_or(io::ErrorKind::NotFound.into()).and_then(|base| {
        let folder = std::path::absolute(base.join("castally"))?;
        fs::create_dir_all(&folder).map(|()| folder)
    });
    created.map_err(|error| {
        Unavailable(format!(
            "cannot create a cache folder: {error}. Set XDG_CACHE_HOME to a folder you can write."
        ))
    })
}

impl Sources<'_> {
    /// A folder in the cache that holds these files.
    pub fn unpack(&self) -> Result<PathBuf, Unavailable> {
        self.cached((), "", |scratch| Ok(scratch.to_owned()))
    }

    /// What `build` makes in a folder of these files. It is built aside and renamed, so that two
    /// processes may race.
    pub(crate) fn cached(
        &self,
        key: impl Hash,
        ending: &str,
        build: impl FnOnce(&Path) -> io::Result<PathBuf>,
    ) -> Result<PathBuf, Unavailable> {
        let mut hasher = DefaultHasher::new();
        (key, self).hash(&mut hasher);
        let cache = cache_folder()?;
        let path = cache.join(format!("{}-{:016x}{ending}", self.name, hasher.finish()));
        let make = || {
            let scratch = tempfile::tempdir_in(&cache)?;
            for (file, text) in self.files {
                let file = scratch.path().join(file);
                fs::create_dir_all(file.parent().unwrap_or(scratch.path()))?;
                fs::write(file, text)?;
            }
            fs::rename(build(scratch.path())?, &path)
        };
        match path.exists().then_some(()).map_or_else(make, Ok) {
            Err(error) if !path.exists() => {
                Err(Unavailable(format!("cannot build {}: {error}", path.display())))
            }
            _ => Ok(path),
        }
    }
}
