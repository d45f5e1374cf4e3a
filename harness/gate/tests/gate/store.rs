//! The history's file.

use std::fs;

use castally_gate::{Policy, history::History};
use castally_results::Verdict;

use crate::support::{add, history_of, night, nights, point};

fn runs_in(history: &mut History) -> usize {
    history.review(None, &Policy::default()).unwrap().runs
}

#[test]
fn adding_a_run_again_adds_only_what_it_has_measured_since() {
    let mut run = night(0, 0.03);
    run.points.push(point(2, 0.03));
    run.points[1].verdict = Verdict::Skipped;
    let (mut history, _folder) = history_of(&[]);
    let mut counts = |run: &_| {
        let added = history.add([(run, "abc")], None).unwrap().remove(0);
        (added.points_added, added.points_known, added.points_skipped)
    };
    assert_eq!([counts(&run), counts(&run)], [(1, 0, 1), (0, 1, 1)]);
    run.points[1].verdict = Verdict::Pass;
    assert_eq!(counts(&run), (1, 1, 0));
    assert_eq!(runs_in(&mut history), 1);
}

#[test]
fn a_refused_run_takes_its_batch_with_it() {
    let runs = nights(&[(2, 0.03)]);
    let (mut history, _folder) = history_of(&runs[..1]);
    let refused = history.add([(&runs[1], "b"), (&runs[0], "another")], Some("ci")).unwrap_err();
    assert!(refused.to_string().contains("already there, for commit run-0"), "{refused}");
    assert_eq!(runs_in(&mut history), 1);
}

#[test]
fn writers_that_start_together_on_no_file_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/history.db");
    let runs = nights(&[(16, 0.03)]);
    std::thread::scope(|scope| {
        for share in runs.chunks(4) {
            let add_alone = |run| add(&mut History::open_or_create(&path).unwrap(), run);
            scope.spawn(move || share.chunks(1).for_each(add_alone));
        }
    });
    assert_eq!(runs_in(&mut History::open(&path).unwrap()), 16);
    assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
}

#[test]
fn a_file_that_is_no_sound_history_is_refused_by_name_and_left_untouched() {
    let (_, folder) = history_of(&nights(&[(300, 0.03)]));
    let sound = fs::read(folder.path().join("history.db")).unwrap();
    let patched = |at: usize, with: &[u8]| {
        let mut bytes = sound.clone();
        bytes[at..at + with.len()].copy_from_slice(with);
        bytes
    };
    // The header has the schema's version at byte 60, and the application's id at byte 68.
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (b"commit,seconds\nabc,0.03\n".repeat(40), "not a castally history"),
        (patched(68, &[0; 4]), "not a castally history"),
        (patched(60, &[0, 0, 0, 2]), "schema 2"),
        (sound[..sound.len() / 2].into(), "truncated"),
        (sound[..sound.len() - 4096].into(), "truncated"),
        (sound[..sound.len() - 1].into(), "truncated"),
        (patched(sound.len() - 4096, &[0xff; 4096]), "damaged"),
    ] {
        let path = folder.path().join("bad.db");
        fs::write(&path, &bytes).unwrap();
        let refusal = History::open_or_create(&path).err().expect(cause).to_string();
        assert!(refusal.contains("bad.db") && refusal.contains(cause), "{cause}: {refusal}");
        assert!(fs::read(&path).unwrap() == bytes, "{cause}");
    }
}
