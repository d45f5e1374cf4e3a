//! The forms in which logs are stored: compressed, rolled, cut off and damaged.

use std::io::Write;

use super::*;

const TWO_ACTIONS: &str = "overcounted 16000 -> 8000 [SecondAction]";

/// The lines of the first two jobs, which count one uncached step twice.
fn two_jobs() -> Vec<String> {
    let text = text_of("spark-3.5.zst");
    let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
    let mut ends = (0..lines.len()).filter(|&index| lines[index].contains("ListenerJobEnd"));
    lines.truncate(ends.nth(1).unwrap() + 1);
    lines
}

fn zstd_frames(lines: &[String]) -> Vec<u8> {
    lines.iter().flat_map(|line| zstd::encode_all(line.as_bytes(), 1).unwrap()).collect()
}

fn forms() -> [(&'static str, Vec<u8>); 6] {
    let (lines, text) = (two_jobs(), two_jobs().concat());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let edited = format!("\u{feff}{}", text.replace('\n', "\r\n\n").replace("\":", "\" : "));
    [
        ("plain", text.into()),
        ("edited", edited.into()),
        ("gzip", gzip.finish().unwrap()),
        ("zstd", zstd_frames(&lines)),
        ("lz4", std::fs::read(stored("two-jobs.lz4")).unwrap()),
        ("snappy", std::fs::read(stored("two-jobs.snappy")).unwrap()),
    ]
}

#[test]
fn every_codec_gives_the_same_audit() {
    for (form, bytes) in forms() {
        let audit = audit_bytes(bytes).unwrap();
        assert_eq!(outline(named(&audit, "two_actions")), TWO_ACTIONS, "{form}");
        assert_eq!((audit.work.jobs, audit.work.attempts), (2, 16), "{form}");
    }
}

#[test]
fn a_log_that_is_cut_anywhere_gives_what_came_before() {
    for (form, bytes) in forms() {
        let cuts = (bytes.len() * 2 / 3..bytes.len()).step_by(bytes.len() / 40);
        let audits = cuts.map(|cut| audit_bytes(&bytes[..cut]).expect(form));
        let attempts: Vec<_> = audits
            .inspect(|audit| assert!(!audit.finished && cannot_show(audit, "cut off")))
            .map(|audit| audit.work.attempts)
            .collect();
        assert!(
            attempts.is_sorted() && attempts[0] > 0 && attempts[0] < 16,
            "{form}: {attempts:?}"
        );
    }
}

#[test]
fn damage_never_panics() {
    for (_, bytes) in forms() {
        for index in (0..bytes.len()).step_by(bytes.len() / 60) {
            let mut damaged = bytes.clone();
            damaged[index] ^= 0x19;
            let _either_is_fine = audit_bytes(damaged);
        }
    }
}

#[test]
fn a_rolling_log_is_read_in_the_order_of_its_numbers() {
    let lines = two_jobs();
    let parts = lines.chunks(lines.len() / 11).zip(1..);
    let parts: Vec<_> =
        parts.map(|(lines, n)| (format!("events_{n}_app.zstd"), zstd_frames(lines))).collect();
    let mut files: Vec<_> = parts.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
    files.extend([("appstatus_app.inprogress", &b""[..]), (".events_1_app.zstd.crc", b"crc")]);
    let audit = audit_files(&files).unwrap();
    assert_eq!(outline(named(&audit, "two_actions")), TWO_ACTIONS);
    assert!(!cannot_show(&audit, "missing"));

    files.remove(2);
    assert!(cannot_show(&audit_files(&files).unwrap(), "missing parts 3"));
    files.push(("events_3_app.zstd.compact", &parts[0].1));
    let compacted = audit_files(&files).unwrap();
    assert!(cannot_show(&compacted, "compacted") && !cannot_show(&compacted, "missing"));
}

#[test]
fn a_long_event_that_does_not_matter_is_skipped_and_one_that_does_is_read() {
    let padding = format!("\",\"Padding\":\"{}\",", "x".repeat(1 << 20));
    let log = two_jobs().concat().replacen("JobStart\",", &format!("JobStart{padding}"), 1);
    let log = log.replacen("TaskEnd\",", &format!("TaskEnd{padding}"), 1);
    assert_eq!(outline(named(&audit_bytes(log).unwrap(), "two_actions")), TWO_ACTIONS);
}

#[test]
fn what_is_no_log_is_refused_with_its_cause() {
    let error = |files: &[(&str, &[u8])]| audit_files(files).unwrap_err().to_string();
    let mut lines = two_jobs();
    lines[20] = format!("{}\n", &lines[20][..50]);
    assert!(error(&[("app", lines.concat().as_bytes())]).contains("app, line 21: this is not"));
    assert!(error(&[("driver.log", b"INFO SparkContext\n")]).contains("line 1"));
    assert!(error(&[("rows.jsonl", b"{\"ip\":1}\n")]).contains("no \"Event\""));
    assert!(error(&[("app", b"")]).contains("no Spark events"));
    assert!(error(&[("app.lzf", b"ZV\x01")]).contains("compression.codec"));
    assert!(error(&[("app-1", b""), ("app-2", b"")]).contains("holds 2 logs"));
}
