//! Finds Spark.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    Jdk, Libraries, Unavailable,
    jdk::{around, variable},
    sources::Sources,
};

const INSTALL: &str = "Install both with `pip install pyspark` and, on Debian or Ubuntu, \
                       `sudo apt-get install openjdk-17-jre-headless`.";

const FIND_PYSPARK: &str =
    "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])";

/// A Spark distribution and the Java that runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    home: PathBuf,
    /// The file name of Spark's core jar, which holds the Scala and Spark versions.
    core: String,
    jdk: Jdk,
}

impl Installation {
    /// Spark is in `home`, else in `SPARK_HOME`, else around the `spark-submit` on the path, else
    /// in pip's pyspark.
    pub fn find(home: Option<&Path>) -> Result<Self, Unavailable> {
        let (home, core) = Self::locate(home)?;
        Ok(Self { home, core, jdk: Jdk::find()? })
    }

    /// What `spark-submit` would put on Python's path. It needs no Java.
    pub fn python_path() -> Result<Vec<PathBuf>, Unavailable> {
        let python = Self::locate(None)?.0.join("python");
        let libraries = fs::read_dir(python.join("lib")).into_iter().flatten().flatten();
        let archives = libraries.map(|entry| entry.path());
        let archives = archives.filter(|path| path.extension().is_some_and(|it| it == "zip"));
        Ok([python].into_iter().chain(archives).collect())
    }

    fn locate(home: Option<&Path>) -> Result<(PathBuf, String), Unavailable> {
        let missing = |what: String| Unavailable(format!("{what}\n{INSTALL}"));
        let named = home
            .map(|home| ("spark.home", home.to_owned()))
            .or_else(|| Some(("SPARK_HOME", variable("SPARK_HOME")?)));
        let found = match named {
            Some((source, home)) => distribution(&home).ok_or_else(|| {
                format!("{source} is {}, which has no jars/spark-core_*.jar", home.display())
            }),
            None => around("spark-submit")
                .and_then(|home| distribution(&home))
                .or_else(|| distribution(&pyspark()?))
                .ok_or_else(|| "Spark is not in SPARK_HOME, on PATH or in pip's pyspark".into()),
        };
        found.map_err(missing)
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn java_home(&self) -> &Path {
        self.jdk.home()
    }

    /// The `java` program.
    pub fn java(&self) -> PathBuf {
        self.java_home().join("bin/java")
    }

    /// The folder of Spark's jars. On a class path, write `jars().join("*")`.
    pub fn jars(&self) -> PathBuf {
        self.home.join("jars")
    }

    /// The jar of the Java among these sources, compiled against this Spark.
    pub fn compile(&self, sources: Sources) -> Result<PathBuf, Unavailable> {
        let (core, class_path) = (self.jars().join(&self.core), self.jars().join("*"));
        self.jdk.compile(sources, Some(Libraries { core: &core, class_path: class_path.as_ref() }))
    }
}

fn pyspark() -> Option<PathBuf> {
    let found =
        castally_process::output(Command::new("python3").args(["-c", FIND_PYSPARK]), b"").ok()?;
    Some(String::from_utf8_lossy(&found).trim_end().into())
}

/// The absolute home and the name of the core jar, if `home` holds Spark.
fn distribution(home: &Path) -> Option<(PathBuf, String)> {
    let core = fs::read_dir(home.join("jars"))
        .ok()?
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .find(|name| name.starts_with("spark-core_"))?;
    Some((home.canonicalize().ok()?, core))
}
