//! Finds a JDK, and compiles embedded Java with it.

use std::{
    env,
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Unavailable, sources::Sources};

const MANIFEST: &str = "MANIFEST.MF";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk(PathBuf);

/// The Spark to compile against.
#[derive(Clone, Copy, Debug)]
pub struct Libraries<'a> {
    /// The jar that holds Spark's core, which tells one Spark from another.
    pub core: &'a Path,
    pub class_path: &'a OsStr,
}

impl Jdk {
    /// It is in `JAVA_HOME`, else around the `javac` on the path.
    pub fn find() -> Result<Self, Unavailable> {
        let home = variable("JAVA_HOME").or_else(|| around("javac"));
        home.filter(|home| home.join("bin/javac").is_file()).map(Self).ok_or_else(|| {
            Unavailable(
                "Spark needs a JDK, and there is no javac in JAVA_HOME or on PATH\n\
                 On Debian or Ubuntu, run `sudo apt-get install openjdk-17-jdk-headless`."
                    .into(),
            )
        })
    }

    pub fn home(&self) -> &Path {
        &self.0
    }

    /// The jar of the Java among these sources. It is compiled on first use, for Java 11, and kept
    /// in the user's cache folder.
    pub fn compile(
        &self,
        sources: Sources,
        spark: Option<Libraries>,
    ) -> Result<PathBuf, Unavailable> {
        let core =
            spark.map(|it| (it.core.file_name(), it.core.metadata().map(|it| it.len()).ok()));
        sources.cached(core, ".jar", |folder| self.build(folder, sources, spark))
    }

    fn build(
        &self,
        folder: &Path,
        sources: Sources,
        spark: Option<Libraries>,
    ) -> io::Result<PathBuf> {
        let tool = |name: &str| {
            let mut command = Command::new(self.0.join("bin").join(name));
            command.arg("-J-XX:TieredStopAtLevel=1");
            command
        };
        let (classes, built) = (folder.join("classes"), folder.join("built.jar"));
        let files = || sources.files.iter().map(|(file, _)| *file);
        let mut javac = tool("javac");
        javac.args(["--release", "11", "-proc:none", "-encoding", "UTF-8", "-d"]).arg(&classes);
        javac.arg("-cp").arg(spark.map_or(classes.as_os_str(), |it| it.class_path));
        javac.args(files().filter(|file| file.ends_with(".java")).map(|file| folder.join(file)));
        castally_process::output(&mut javac, &[])?;
        let mut jar = tool("jar");
        jar.args(["--create", "--file"]).arg(&built);
        if files().any(|file| file == MANIFEST) {
            jar.arg("--manifest").arg(folder.join(MANIFEST));
        }
        castally_process::output(jar.arg("-C").arg(classes).arg("."), &[])?;
        Ok(built)
    }
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder whose `bin` holds the `program` that is on the path.
pub(crate) fn around(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let found = env::split_paths(&path).find_map(|bin| bin.join(program).canonicalize().ok())?;
    Some(found.parent()?.parent()?.to_owned())
}
