//! Spark's log. A copy without secrets is kept once a message has pointed to it.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use castally_redact::redact;
use castally_spark::cache_folder;

use crate::backend::BackendError;

const OUT_OF_MEMORY: &str = "java.lang.OutOfMemoryError";

pub struct Log {
    /// As Spark writes it, in the application's private folder. The driver removes that folder as
    /// it ends, so the log is read through this handle.
    file: File,
    path: PathBuf,
    /// Where the lines of the current request begin.
    start: u64,
    copies: PathBuf,
    copy: Option<PathBuf>,
}

impl Log {
    pub fn create(scratch: &Path) -> Result<Self, BackendError> {
        let (path, copies) = (scratch.join("spark.log"), cache_folder()?.join("logs"));
        fs::create_dir_all(&copies).map_err(unwritable)?;
        let file = File::create(&path).and_then(|_| File::open(&path)).map_err(unwritable)?;
        Ok(Self { file, path, start: 0, copies, copy: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn writer(&self) -> io::Result<File> {
        File::options().append(true).open(&self.path)
    }

    pub fn skip_to_end(&mut self) {
        self.start = self.file.metadata().map_or(self.start, |file| file.len());
    }

    /// The line that best says why the driver died: the first error, or else the last line.
    pub fn cause(&self) -> Option<String> {
        let signs = ["Exception in thread", "Error:", " ERROR ", "Error occurred"];
        let is_error = |line: &String| signs.iter().any(|sign| line.contains(sign));
        let error = self.out_of_memory().or_else(|| self.lines(self.start).find(is_error));
        error.or_else(|| self.lines(self.start).last().filter(|line| !line.contains(" WARN ")))
    }

    /// `message` without secrets, with what to do about it and where the log is.
    pub fn report(&mut self, message: &str) -> String {
        let mut report = message.trim_end_matches('.').to_owned();
        if let Some(error) = self.out_of_memory() {
            if !report.contains(OUT_OF_MEMORY) {
                report += &format!(" ({error})");
            }
            report += ". Spark ran out of memory: raise spark.driver.memory or \
                       spark.executor.memory in [spark.conf]";
        }
        let report = redact(&report);
        match self.keep() {
            Ok(copy) => format!("{report}. Spark's log is {}", copy.display()),
            Err(error) => format!("{report}. Spark's log could not be kept: {error}"),
        }
    }

    fn keep(&mut self) -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        let mut file = builder.prefix("spark-").suffix(".log").tempfile_in(&self.copies)?;
        let mut writer = BufWriter::new(&mut file);
        self.lines(0).try_for_each(|line| writeln!(writer, "{}", redact(&line)))?;
        writer.into_inner()?;
        let copy = self.copy.get_or_insert_with(|| file.path().into()).clone();
        file.persist(&copy)?;
        Ok(copy)
    }

    fn out_of_memory(&self) -> Option<String> {
        self.lines(self.start).find_map(|line| Some(line[line.find(OUT_OF_MEMORY)?..].to_owned()))
    }

    fn lines(&self, start: u64) -> impl Iterator<Item = String> {
        let mut file = &self.file;
        let file = file.seek(SeekFrom::Start(start)).map(|_| file);
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        lines.map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned())
    }
}

pub fn unwritable(error: io::Error) -> BackendError {
    BackendError::Unavailable(format!("cannot write Spark's temporary files: {error}"))
}
