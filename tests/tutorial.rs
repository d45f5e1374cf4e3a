//! Every command of the tutorial, as it stands on the page.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::support::{Sandbox, repository};

#[test]
fn the_tutorial_leads_to_both_reports() {
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let sandbox = Sandbox::new();
    fs::copy(repository("harness/audit/tests/logs/spark-4.3.zst"), sandbox.path("app.log"))
        .unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_castally")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());

    for block in page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()) {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", block])
            .env("PATH", &path)
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        let expected = i32::from(block.contains("# exits 1"));
        assert_eq!(
            output.status.code(),
            Some(expected),
            "{block}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    for (run, cents) in [("orders", 1349), ("twice", 2698)] {
        let results: Value =
            serde_json::from_str(&sandbox.read(&format!("{run}/results.json"))).unwrap();
        assert_eq!(results["points"][1]["accumulators"]["blocked_cents"]["observed"], cents);
        assert!(page.contains(&cents.to_string()));
    }
    assert!(sandbox.read("orders/report.html").contains("blocked_cents"));
    assert!(sandbox.read("capacity/report.html").contains("predicted"));
}
