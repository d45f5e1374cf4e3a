//! The history's file: creates it whole, and refuses one that is not a sound history.

use std::{fs, io, path::Path, time::Duration};

use rusqlite::{Connection, ErrorCode, OpenFlags};

/// The version of the schema that this release reads and writes.
const SCHEMA: i64 = 1;
/// "CSTL", in the header field that SQLite keeps for telling applications' files apart.
const APPLICATION_ID: i64 = 0x4353_544c;
/// How long to wait for another writer.
const PATIENCE: Duration = Duration::from_secs(60);

/// What is wrong with a history, or with what was asked of it.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("no such file; `castally history add` starts a history")]
    Absent,
    #[error("the file is empty, so it is no history or a truncated one; remove it to start anew")]
    Empty,
    #[error("not a castally history")]
    Foreign,
    #[error("the history has schema {0}, and this castally reads {SCHEMA}; upgrade castally")]
    Newer(i64),
    #[error("the history is damaged or truncated ({0})")]
    Damaged(String),
    #[error("{0}")]
    Conflict(String),
    /// The disk is full, or another writer does not let go: nothing is wrong with the input.
    #[error("{0}")]
    Inaccessible(String),
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Inaccessible(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Inaccessible(error.to_string())
    }
}

/// Builds an empty history beside `path` and links it into place, unless a file is there by
/// then. No one ever sees half a history, so an empty or partial file is always a damaged one.
pub(super) fn create(path: &Path) -> Result<(), Problem> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir_in(folder)?;
    let draft = scratch.path().join("history");
    Connection::open(&draft)?.execute_batch(&format!(
        "BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA}; {} COMMIT;",
        include_str!("schema.sql")
    ))?;
    match tempfile::TempPath::try_from_path(draft)?.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => {
            Err(failed.error.into())
        }
        _ => Ok(()),
    }
}

/// Opens a history and checks all of it, without writing to it.
pub(super) fn open(path: &Path) -> Result<Connection, Problem> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Problem::Absent),
        Ok(file) if !file.is_file() => return Err(Problem::Foreign),
        Ok(file) if file.len() == 0 => return Err(Problem::Empty),
        other => other?,
    };
    // An absolute path is never taken for a URI or for `:memory:`.
    let absolute = std::path::absolute(path)?;
    let mut connection = Connection::open_with_flags(absolute, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(PATIENCE)?;

    let snapshot = connection.transaction()?;
    let number = |pragma| snapshot.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
    if number("application_id")? != APPLICATION_ID {
        return Err(Problem::Foreign);
    }
    match number("user_version")? {
        SCHEMA => {}
        newer if newer > SCHEMA => return Err(Problem::Newer(newer)),
        other => return Err(Problem::Damaged(format!("there is no schema {other}"))),
    }
    // SQLite fills a last page that is cut short with zeros, and may not notice.
    if fs::metadata(path)?.len() % number("page_size")?.unsigned_abs() != 0 {
        return Err(Problem::Damaged("it ends within a page".into()));
    }
    let finding: String = snapshot.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if finding != "ok" {
        return Err(Problem::Damaged(finding.lines().last().unwrap_or_default().into()));
    }
    drop(snapshot);
    Ok(connection)
}
