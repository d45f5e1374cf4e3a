//! Reading and writing files.

use std::{fs, os::unix::fs::symlink};

use castally_results::*;
use serde_json::Value;

use crate::sample::troubled;

fn read(text: impl AsRef<[u8]>) -> Result<Results, FileError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("nightly.json"), text).unwrap();
    Results::read(&folder.path().join("nightly.json"))
}

#[test]
fn results_come_back_as_written_from_the_file_or_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new").join(RESULTS_FILE);
    troubled().write(&path).unwrap();
    assert_eq!(Results::read(&path).unwrap(), troubled());
    assert_eq!(Results::read(path.parent().unwrap()).unwrap(), troubled());
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}{}", troubled().to_json().replace('\n', "\r\n"));
    assert_eq!(read(text).unwrap(), troubled());
}

#[test]
fn a_file_cut_anywhere_is_refused_as_truncated() {
    let text = troubled().to_json();
    for end in (0..text.len() - 2).step_by(211) {
        let message = read(&text[..end]).unwrap_err().to_string();
        assert!(message.contains("nightly.json is truncated"), "at {end}: {message}");
    }
}

#[test]
fn a_newer_format_is_refused_whatever_its_shape() {
    let same_shape = troubled().to_json().replace("\"format\": 1", "\"format\": 2");
    for text in [&same_shape, r#"{"points": {}, "format": 2}"#] {
        assert!(
            read(text).unwrap_err().to_string().contains("nightly.json is in results format 2")
        );
    }
}

#[test]
fn a_damaged_file_is_refused_with_the_place() {
    let damaged = troubled().to_json().replace("\"fail\"", "\"fial\"");
    for text in [&damaged, "[1, 2]", "{}", "name = 1"] {
        let message = read(text).unwrap_err().to_string();
        assert!(
            message.contains("nightly.json is damaged") && message.contains("line"),
            "{message}"
        );
    }
}

#[test]
fn a_metric_without_samples_does_not_spoil_the_file() {
    let mut results = troubled();
    let nothing = Metric::from_samples(Unit::Seconds, Better::Lower, false, vec![f64::NAN], None);
    results.points[0].metrics.insert("nothing".into(), nothing);
    assert_eq!(read(results.to_json()).unwrap(), troubled());
}

#[test]
fn a_write_replaces_the_file_behind_a_link_and_leaves_an_open_one_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    symlink(&file, &link).unwrap();
    let open = fs::File::open(&file).unwrap();
    write_atomically(&link, "new").unwrap();
    assert_eq!(std::io::read_to_string(open).unwrap(), "old");
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_file_of_the_first_release_opens_whole_and_its_faults_find_their_attempts() {
    fn is_within(old: &Value, new: &Value) -> bool {
        match (old, new) {
            (Value::Object(old), _) => old.iter().all(|(key, it)| is_within(it, &new[key])),
            (Value::Array(old), Value::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
            }
            _ => old == new,
        }
    }
    let text = include_str!("written-by-0.1.0.json");
    let results = read(text).unwrap();
    assert!(is_within(&text.parse().unwrap(), &results.to_json().parse().unwrap()));
    assert_eq!(report::html(&results).matches("\nhit by task-failure-after").count(), 15);
}
