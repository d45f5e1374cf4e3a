//! Reports of made-up results, driven in real browsers by the scripts in `tests/browser`.

use std::{fs, path::Path, process::Command};

use castally_results::report::html;

use crate::{applications::searched, sample::*};

const INJECTION: &str = "</style></title></svg><img src=x onerror=window.injected=1>\"'\\";

#[test]
#[ignore = "needs chromium, firefox-esr, pdftotext, and `npm ci` in tests/browser"]
fn reports_print_sort_and_work_by_keyboard_and_on_a_phone() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("made-up-reports");
    let mut large = five_axes(417, &["local"]);
    large.points.iter_mut().for_each(|point| point.notes.push(INJECTION.into()));
    assert!(large.points.len() > 10_000);
    fs::create_dir_all(&folder).unwrap();
    for (name, results) in [
        ("sweep", five_axes(2, &["local"])),
        ("sweep-large", large),
        ("stream", stream()),
        ("hostile", full_of(INJECTION)),
        ("application", searched(300)),
    ] {
        fs::write(folder.join(name).with_extension("html"), html(&results)).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/reports.js");
    let status =
        Command::new("node").arg(script).arg(folder).args(["chromium", "firefox"]).status();
    assert!(status.expect("node is on PATH").success());
}
