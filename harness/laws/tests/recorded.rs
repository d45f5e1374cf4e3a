//! Accumulators as a probe saves them, checked with the terms that were really added.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use castally_laws::{Interpreter, Law, Recorded, RecordedVerdict};
use castally_spark::{Installation, sources::Sources};
use tempfile::TempDir;

const SAVE: &str = "
import pickle, sys
from accumulators import *
param, zero, terms = eval(sys.argv[1])
pickle.dump((param, zero), open('accumulator.pickle', 'wb'))
for index, term in enumerate(terms):
    pickle.dump(term, open(f'term-{index}.pickle', 'wb'))
";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn saved_by(command: &mut Command) -> TempDir {
    let folder = TempDir::new().unwrap();
    assert!(command.current_dir(&folder).status().unwrap().success());
    folder
}

/// Saves and checks `param, zero, terms`.
fn check(recorded: &Recorded, expression: &str) -> RecordedVerdict {
    let mut save = Command::new("python3");
    save.args(["-B", "-c", SAVE, expression]).env("PYTHONPATH", fixtures());
    recorded.check(saved_by(&mut save).path())
}

fn python(prefix: &[OsString]) -> Recorded {
    let sys_path = vec![fixtures().display().to_string()];
    let interpreter = Interpreter::Python { python: "python3".into(), sys_path };
    Recorded::new(interpreter, prefix, &env::temp_dir()).unwrap()
}

#[test]
fn lawful_classes_hold_despite_rounding_and_the_order_of_lists() {
    let recorded = python(&[]);
    for (saved, idempotent) in [
        ("Sum(), 0, [1]", false),
        ("Sum(), 0.0, [0.1, 1e16, 0.7, -1e16]", false),
        ("ConsumesItsArgument(), [], [['a'], ['b', 'c'], ['a']]", false),
        ("SlowestByPath(), {}, [{'/': 5}, {'/': 9}, {'/cart': 1}]", true),
    ] {
        assert_eq!(check(&recorded, saved), RecordedVerdict::Held { idempotent }, "{saved}");
    }
}

#[test]
fn a_broken_law_comes_with_a_shrunk_example_of_real_terms() {
    let example = "when task A adds [\"/cart\"] and task B adds [\"/cart\"], \"added in sequence\" \
                   gives {\"/cart\":2}, but \"(zero + A) + B\" gives {\"/cart\":1}";
    assert_eq!(
        check(&python(&[]), "OverwritingMap(), {}, ['/cart', '/help']"),
        RecordedVerdict::Broken { law: Law::Split, example: example.into(), only_order: false }
    );
}

#[test]
fn a_merge_that_only_depends_on_order_is_told_apart() {
    let verdict = check(&python(&[]), "LastWins(), {}, [{'a': 1}, {'a': 2}]");
    assert!(matches!(verdict, RecordedVerdict::Broken { only_order: true, .. }), "{verdict:?}");
}

#[test]
fn what_cannot_be_exercised_neither_holds_nor_stops_the_next_class() {
    let recorded = python(&[]);
    for (saved, reason) in [
        ("Sum(), 0, []", "nothing was added"),
        ("Sum(), 0, [0, 0]", "never changed"),
        ("Throws(), {}, ['a']", "merge threw KeyError"),
        ("Exits(), {}, ['a']", "exit status: 7"),
        ("RandomSample(), [], [[1], [2], [3], [4]]", "another value each time"),
    ] {
        let verdict = check(&recorded, saved);
        let told =
            matches!(&verdict, RecordedVerdict::NotExercised { why } if why.contains(reason));
        assert!(told, "{saved}: {verdict:?}");
    }
}

#[test]
fn the_process_starts_behind_the_prefix() {
    let verdict = check(&python(&["false".into()]), "Sum(), 0, [1]");
    assert!(matches!(verdict, RecordedVerdict::NotExercised { .. }), "{verdict:?}");
}

#[test]
#[ignore = "needs Spark"]
fn jvm_classes_are_checked_with_the_applications_class_path() {
    let spark = Installation::find(None).unwrap();
    let source = fs::read_to_string(fixtures().join("Accumulators.java")).unwrap();
    let files = &[("Accumulators.java", &*source)];
    let jar = spark.compile(Sources { name: "laws-fixtures", files }).unwrap();
    let class_path = env::join_paths([spark.jars().join("*"), jar]).unwrap();
    let mut jars = fs::read_dir(spark.jars()).unwrap().map(|entry| entry.unwrap().path());
    let spark_core = jars.find(|jar| jar.to_string_lossy().contains("spark-core_")).unwrap();

    let jvm = Interpreter::Jvm { java: spark.java(), class_path: class_path.clone(), spark_core };
    let recorded = Recorded::new(jvm, &["env".into()], &env::temp_dir()).unwrap();
    let check = |class: &str| {
        let mut save = Command::new(spark.java());
        save.arg("-cp").arg(&class_path).args(["Accumulators", class, "/cart", "/help"]);
        recorded.check(saved_by(&mut save).path())
    };
    assert_eq!(check("CountByKey"), RecordedVerdict::Held { idempotent: false });
    let verdict = check("OverwritingMap");
    assert!(matches!(verdict, RecordedVerdict::Broken { law: Law::Split, .. }), "{verdict:?}");
}
