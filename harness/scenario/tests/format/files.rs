//! `extends`, folders, paths and built-in scenarios.

use std::fs;

use castally_scenario::{BuiltIn, Options, load, load_all};
use tempfile::TempDir;

use crate::{labels, options, strings, sweep_with};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn an_heir_overrides_keys_accumulators_and_axes() {
    let base = "name = 'base'\ninput = { file = 'rows.csv', partitions = 3 }\n\
                accumulator = [{ name = 'a', kind = 'top-k', k = 1 }]\n\
                [sweep]\n'cluster.cores' = [1, 2]\nseed = { from = 1, to = 9, step = 1 }";
    let heir = "extends = 'shared/base.toml'\ncluster.cores = 4\n\
                accumulator = [{ name = 'b' }, { name = 'a', k = 2 }]\n\
                sweep.seed = { from = 1, to = 4, factor = 4 }";
    let folder =
        folder(&[("shared/base.toml", base), ("shared/rows.csv", ""), ("heir.toml", heir)]);
    let sweep = load(&folder.path().join("heir"), &options()).unwrap();
    assert_eq!((sweep.name.as_str(), labels(&sweep)), ("heir", strings(&["1", "4"])));
    let scenario = &sweep.points[0].scenario;
    assert_eq!((scenario.cluster.cores, scenario.input.partitions), (4, 3));
    assert_eq!(scenario.input.file, Some(folder.path().join("shared/rows.csv")));
    let kinds: Vec<_> = scenario.accumulators.iter().map(|it| (it.kind.as_str(), it.k)).collect();
    assert_eq!(kinds, [("top-k", Some(2)), ("count", None)]);
}

#[test]
fn a_cycle_of_extends_is_refused() {
    let folder =
        folder(&[("a.toml", "extends = 'x/b.toml'"), ("x/b.toml", "\nextends = '../a.toml'")]);
    let lines = load(&folder.path().join("a.toml"), &options()).unwrap_err().lines();
    assert!(lines[0].contains("b.toml:2: `extends` forms a cycle"), "{lines:?}");
}

#[test]
fn a_mistake_is_reported_in_the_file_that_made_it() {
    let folder = folder(&[
        ("a.toml", "extends = 'b'\ninput.file = 'row.csv'"),
        ("b.toml", "\n\nsed = 1"),
        ("rows.csv", ""),
    ]);
    let lines = load(&folder.path().join("a.toml"), &options()).unwrap_err().lines();
    assert!(
        lines[0].ends_with("a.toml:2: there is no file row.csv; did you mean `rows.csv`?"),
        "{lines:?}"
    );
    assert!(lines[1].ends_with("b.toml:3: unknown key `sed`; did you mean `seed`?"), "{lines:?}");
}

#[test]
fn a_folder_is_every_scenario_under_it() {
    let folder = folder(&[
        ("b.toml", "sweep.seed = [1, 2]"),
        ("a/c.toml", ""),
        (".d.toml", "?"),
        ("e.csv", "?"),
    ]);
    let names = |only: &[&str]| {
        let sweeps =
            load_all(&[folder.path().into()], &Options { only: strings(only), ..options() });
        sweeps.map(|sweeps| sweeps.into_iter().map(|sweep| sweep.name).collect::<Vec<_>>())
    };
    assert_eq!(names(&[]).unwrap(), ["c", "b"]);
    assert_eq!(names(&["seed=2"]).unwrap(), ["b"]);
    assert!(names(&["seed=3"]).is_err());
    fs::write(folder.path().join("c.toml"), "").unwrap();
    assert!(names(&[]).unwrap_err().to_string().contains("are both named `c`"));
}

#[test]
fn a_copy_of_a_built_in_differs_only_in_name() {
    assert!(BuiltIn::named("quickstart").is_some());
    for built_in in BuiltIn::ALL {
        let mut expected = built_in.load(&Options::default()).unwrap().base;
        expected.name = "test".into();
        assert_eq!(sweep_with(&built_in.copy_as("test"), &Options::default()).base, expected);
    }
}
