//! The Java and Python in the folders beside `src/`, as the build embedded them.

/// The files of one folder.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Sources<'a> {
    pub name: &'a str,
    /// Each file's path inside the folder, and its text.
    pub files: &'a [(&'a str, &'a str)],
}

impl<'a> Sources<'a> {
    /// The text of one file.
    pub fn text(&self, path: &str) -> &'a str {
        let found = self.files.iter().find(|(name, _)| *name == path);
        found.expect("the build embeds every source").1
    }
}

include!(concat!(env!("OUT_DIR"), "/sources.rs"));
