//! Finds Java, and compiles embedded sources with it.
//!
//! The compiler is started as a module of `java`, not as `javac`. The JRE packages of Debian and
//! Ubuntu leave out only that launcher, so they can compile too.

use std::{
    env,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use castally_process::output;

use crate::{Unavailable, sources::Sources};

const MANIFEST: &str = "MANIFEST.MF";
const JAVAC: &str = "jdk.compiler/com.sun.tools.javac.Main";
const JAR: &str = "jdk.jartool/sun.tools.jar.Main";

/// The home of a JDK or a JRE.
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
    /// It is in `JAVA_HOME`, else around the `java` on the path, as for `spark-submit`.
    pub fn find() -> Result<Self, Unavailable> {
        let home = variable("JAVA_HOME").or_else(|| around("java"));
        home.filter(|home| home.join("bin/java").is_file()).map(Self).ok_or_else(|| {
            Unavailable(
                "Spark needs Java, and there is no java in JAVA_HOME or on PATH\n\
                 On Debian or Ubuntu, run `sudo apt-get install openjdk-17-jre-headless`."
                    .into(),
            )
        })
    }

    pub fn home(&self) -> &Path {
        &self.0
    }

    /// The jar of the Java among these sources. It is compiled on first use, for Java 11, and kept
    /// in the user's cache folder. After that it needs no compiler.
    pub fn compile(
        &self,
        sources: Sources,
        spark: Option<Libraries>,
    ) -> Result<PathBuf, Unavailable> {
        let core =
            spark.map(|it| (it.core.file_name(), it.core.metadata().map(|it| it.len()).ok()));
        sources.cached(core, ".jar", |folder| self.with_compiler()?.build(folder, sources, spark))
    }

    /// This Java if it can compile, or else the JDK on the path.
    fn with_compiler(&self) -> io::Result<Self> {
        let compiles = |java: &Self| {
            let modules = output(java.command().arg("--list-modules"), &[]).unwrap_or_default();
            let modules = String::from_utf8_lossy(&modules);
            modules.contains("jdk.compiler") && modules.contains("jdk.jartool")
        };
        [self.clone()].into_iter().chain(around("javac").map(Self)).find(compiles).ok_or_else(
            || {
                io::Error::other(format!(
                    "the Java in {} has no compiler, and there is no javac on PATH.\n\
                 Put the bin folder of any JDK from 11 on PATH for one run; Spark still runs on \
                 JAVA_HOME. On Debian or Ubuntu, run `sudo apt-get install \
                 openjdk-17-jdk-headless`, or with conda, `conda install openjdk`.",
                    self.0.display()
                ))
            },
        )
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.0.join("bin/java"));
        command.arg("-XX:TieredStopAtLevel=1");
        command
    }

    fn build(
        &self,
        folder: &Path,
        sources: Sources,
        spark: Option<Libraries>,
    ) -> io::Result<PathBuf> {
        let (classes, built) = (folder.join("classes"), folder.join("built.jar"));
        let files = || sources.files.iter().map(|(file, _)| *file);
        let class_path = spark.map_or(classes.as_os_str(), |it| it.class_path);
        let class_path = env::join_paths(env::split_paths(class_path).flat_map(expand_wildcard));
        let mut javac = self.command();
        javac.args(["-m", JAVAC, "--release", "11", "-proc:none"]);
        javac.args(["-encoding", "UTF-8", "-d"]).arg(&classes);
        javac.arg("-cp").arg(class_path.map_err(io::Error::other)?);
        javac.args(files().filter(|file| file.ends_with(".java")).map(|file| folder.join(file)));
        output(&mut javac, &[])?;
        let mut jar = self.command();
        jar.args(["-m", JAR, "--create", "--file"]).arg(&built);
        if files().any(|file| file == MANIFEST) {
            jar.arg("--manifest").arg(folder.join(MANIFEST));
        }
        output(jar.arg("-C").arg(classes).arg("."), &[])?;
        Ok(built)
    }
}

/// The jars that `folder/*` stands for, which only the `javac` launcher would list.
fn expand_wildcard(entry: PathBuf) -> Vec<PathBuf> {
    let Some(folder) = entry.parent().filter(|_| entry.ends_with("*")) else { return vec![entry] };
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|file| file.extension().is_some_and(|it| it == "jar")).collect()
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
