//! `cargo xtask apps`.

use std::{
    env, iter,
    path::{Path, PathBuf},
};

use crate::workspace::{Fallible, Workspace, run, run_each};

const SPARK_VERSIONS: [&str; 2] = ["3.5.6", "4.3.0"];

/// Test every application under tests/apps, on Spark 3.5 and on Spark 4
#[derive(clap::Args)]
pub struct Args {
    /// Virtual environments that hold pyspark [default: one for each version, made under target/]
    #[arg(value_name = "VENV")]
    environments: Vec<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        if self.environments.is_empty() {
            return run_each(&SPARK_VERSIONS, |spark| test(workspace, &install(workspace, spark)?));
        }
        run_each(&self.environments, |given| test(workspace, &std::path::absolute(given)?))
    }
}

/// Makes a virtual environment with this version of Spark, or brings it up to date.
fn install(workspace: &Workspace, spark: &str) -> Fallible<PathBuf> {
    let environment = workspace.target(&format!("spark-{spark}"));
    run(workspace.command("python3").args(["-m", "venv"]).arg(&environment))?;
    let mut pip = workspace.command(environment.join("bin/pip"));
    // The extra `sql` has pandas and pyarrow, in the versions that this Spark supports.
    run(pip.args(["install", "--quiet", &format!("pyspark[sql]=={spark}"), "pytest"]))?;
    Ok(environment)
}

fn test(workspace: &Workspace, environment: &Path) -> Fallible<()> {
    let programs = environment.join("bin");
    let mut python = workspace.command(programs.join("python"));
    let found = python.args(["-c", "import pyspark; print(pyspark.__path__[0])"]).output();
    let found = found.ok().filter(|output| output.status.success());
    let found = found.ok_or("it is not a virtual environment that holds pyspark")?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    run(workspace
        .command("cargo")
        .args(["test", "--locked", "--test", "end_to_end", "--", "--ignored", "apps::"])
        .env("CASTALLY_ALL_APPS", "1")
        .env("SPARK_HOME", String::from_utf8(found.stdout)?.trim_end())
        .env("PATH", env::join_paths(iter::once(programs).chain(env::split_paths(&inherited)))?))
}
