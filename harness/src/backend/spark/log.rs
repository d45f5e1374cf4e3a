//! Spark's log, which is kept once a message has pointed to it.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use tempfile::NamedTempFile;

use castally_spark::cache_folder;

use super::unwritable;
use crate::backend::BackendError;

const OUT_OF_MEMORY: &str = "java.lang.OutOfMemoryError";

pub struct Log {
    file: NamedTempFile,
    /// Where the lines of the current request begin.
    start: u64,
    secrets: Vec<String>,
}

impl Log {
    pub fn create(secrets: Vec<String>) -> Result<Self, BackendError> {
        let folder = cache_folder()?.join("logs");
        fs::create_dir_all(&folder).map_err(unwritable)?;
        let mut builder = tempfile::Builder::new();
        let file = builder.prefix("spark-").suffix(".log").append(true).tempfile_in(folder);
        Ok(Self { file: file.map_err(unwritable)?, start: 0, secrets })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn writer(&self) -> io::Result<File> {
        self.file.as_file().try_clone()
    }

    pub fn skip_to_end(&mut self) {
        self.start = self.file.as_file().metadata().map_or(self.start, |file| file.len());
    }

    /// The line that best says why the driver died: the first error, or else the last line.
    pub fn cause(&self) -> Option<String> {
        let signs = ["Exception in thread", "Error:", " ERROR ", "Error occurred"];
        let error = self
            .out_of_memory()
            .or_else(|| self.lines().find(|line| signs.iter().any(|sign| line.contains(sign))));
        error.or_else(|| self.lines().last().filter(|line| !line.contains(" WARN ")))
    }

    /// `message` without secrets, with what to do about it and where the log is.
    pub fn report(&mut self, message: &str) -> String {
        self.file.disable_cleanup(true);
        let mut report = message.trim_end_matches('.').to_owned();
        if let Some(error) = self.out_of_memory() {
            if !report.contains(OUT_OF_MEMORY) {
                report += &format!(" ({error})");
            }
            report += ". Spark ran out of memory: raise spark.driver.memory or \
                       spark.executor.memory in [spark.conf]";
        }
        let hide = |text: String, secret: &String| text.replace(secret, "(secret)");
        let report = self.secrets.iter().fold(report, hide);
        format!("{report}. Spark's log is {}", self.path().display())
    }

    fn out_of_memory(&self) -> Option<String> {
        self.lines().find_map(|line| Some(line[line.find(OUT_OF_MEMORY)?..].to_owned()))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let file = self.file.reopen();
        let file = file.and_then(|mut file| file.seek(SeekFrom::Start(self.start)).map(|_| file));
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        lines.map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned())
    }
}
