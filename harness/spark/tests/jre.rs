//! Compiling on a machine whose Java has no `javac`.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use castally_spark::{Installation, sources::Sources};

const SOURCE: &str = "class Uses extends org.apache.spark.util.LongAccumulator {}";

/// Runs in a process of its own, whose environment the next test sets.
fn compile() {
    let sources = Sources { name: "uses", files: &[("Uses.java", SOURCE)] };
    match Installation::find(None).and_then(|spark| spark.compile(sources)) {
        Ok(jar) => println!("built {}", jar.display()),
        Err(error) => println!("{error}"),
    }
}

#[test]
#[ignore = "needs Spark"]
fn a_jre_compiles_if_it_has_the_module_and_otherwise_names_the_fix() {
    if env::var_os("IN_CHILD").is_some() {
        return compile();
    }
    let (spark, folder) = (Installation::find(None).unwrap(), tempfile::tempdir().unwrap());
    let (bin, java) = (folder.path().join("bin"), folder.path().join("bin/java"));
    fs::create_dir(&bin).unwrap();
    let with_java_options = |options: &str| {
        let script = format!("#!/bin/sh\nexec '{}' {options} \"$@\"\n", spark.java().display());
        fs::write(&java, script).unwrap();
        fs::set_permissions(&java, fs::Permissions::from_mode(0o755)).unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--ignored", "--nocapture"]).env("IN_CHILD", "1").env("PATH", &bin);
        child.env("SPARK_HOME", spark.home()).env("XDG_CACHE_HOME", folder.path());
        String::from_utf8(child.env_remove("JAVA_HOME").output().unwrap().stdout).unwrap()
    };
    let without_compiler = "--limit-modules java.se";
    let refused = with_java_options(without_compiler);
    assert!(refused.contains("has no compiler") && refused.contains("on PATH"), "{refused}");
    for options in ["", without_compiler] {
        let printed = with_java_options(options);
        assert!(printed.contains("built "), "{printed}");
    }
}
