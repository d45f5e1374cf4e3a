//! A piece of scenario text, and places in it.

use std::{
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use miette::NamedSource;

use crate::BuiltIn;

#[derive(Debug)]
pub(crate) struct Source {
    pub code: NamedSource<String>,
    pub origin: Origin,
    masked: OnceLock<NamedSource<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The path as the user would write it.
    File(PathBuf),
    BuiltIn(BuiltIn),
    /// Text from a program or the command line, whose paths start from this folder.
    Text(PathBuf),
}

impl Source {
    pub fn new(name: &str, text: &str, origin: Origin) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let code = NamedSource::new(name, text.replace("\r\n", "\n"));
        Arc::new(Self { code, origin, masked: OnceLock::new() })
    }

    /// What an error may show of the text.
    pub fn masked(&self) -> &NamedSource<String> {
        let mask = || NamedSource::new(self.code.name(), castally_redact::mask(self.text()));
        self.masked.get_or_init(mask)
    }

    pub fn text(&self) -> &str {
        self.code.inner()
    }

    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        Place { source: Arc::clone(self), span }
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        match &self.origin {
            Origin::File(path) => path.parent().unwrap_or(path),
            Origin::BuiltIn(_) => Path::new(""),
            Origin::Text(folder) => folder,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Place {
    /// Orders places by file, then by position.
    pub fn position(&self) -> (&str, usize) {
        (self.source.code.name(), self.span.start)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = self.source.text().bytes().take(self.span.start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        write!(formatter, "{}:{line}", self.source.code.name())
    }
}
