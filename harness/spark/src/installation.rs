//! Finds Spark and a JDK, and compiles embedded Java against them.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use castally_process::output;

use crate::{Unavailable, sources::Sources};

const INSTALL: &str = "Install both with `pip install pyspark` and, on Debian or Ubuntu, \
                       `sudo apt-get install openjdk-17-jdk-headless`.";

const FIND_PYSPARK: &str =
    "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])";

/// A Spark distribution and the JDK that runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    home: PathBuf,
    /// The file name of Spark's core jar, which holds the Scala and Spark versions.
    core: String,
    jdk: PathBuf,
}

impl Installation {
    /// Spark is in `home`, else in `SPARK_HOME`, else around the `spark-submit` on the path, else
    /// in pip's pyspark. The JDK is in `JAVA_HOME`, else around the `javac` on the path.
    pub fn find(home: Option<&Path>) -> Result<Self, Unavailable> {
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
        let (home, core) = found.map_err(missing)?;
        let jdk = variable("JAVA_HOME").or_else(|| around("javac"));
        let jdk = jdk.filter(|jdk| jdk.join("bin/javac").is_file()).ok_or_else(|| {
            missing("Spark needs a JDK, and there is no javac in JAVA_HOME or on PATH".into())
        })?;
        Ok(Self { home, core, jdk })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn java_home(&self) -> &Path {
        &self.jdk
    }

    /// The `java` program.
    pub fn java(&self) -> PathBuf {
        self.jdk.join("bin/java")
    }

    /// The folder of Spark's jars. On a class path, write `jars().join("*")`.
    pub fn jars(&self) -> PathBuf {
        self.home.join("jars")
    }

    /// The jar of the Java among these sources. It is compiled on first use, for Java 11, and kept
    /// in the user's cache folder.
    pub fn compile(&self, sources: Sources) -> Result<PathBuf, Unavailable> {
        let mut hasher = DefaultHasher::new();
        (&self.core, sources).hash(&mut hasher);
        let cache = cache_folder()?;
        let jar = cache.join(format!("{}-{:016x}.jar", sources.name, hasher.finish()));
        if !jar.is_file() {
            self.build(&cache, &jar, sources)
                .map_err(|error| Unavailable(format!("cannot build {}: {error}", jar.display())))?;
        }
        Ok(jar)
    }

    /// Builds aside and renames, so that two processes may race.
    fn build(&self, cache: &Path, jar: &Path, sources: Sources) -> io::Result<()> {
        let scratch = tempfile::tempdir_in(cache)?;
        let tool = |name: &str| {
            let mut command = Command::new(self.jdk.join("bin").join(name));
            command.current_dir(scratch.path()).arg("-J-XX:TieredStopAtLevel=1");
            command
        };
        let mut javac = tool("javac");
        javac.args(["--release", "11", "-proc:none", "-encoding", "UTF-8", "-d", "classes"]);
        javac.arg("-cp").arg(self.jars().join("*"));
        for (file, source) in sources.files.iter().filter(|(file, _)| file.ends_with(".java")) {
            let path = scratch.path().join(file);
            fs::create_dir_all(path.parent().unwrap_or(scratch.path()))?;
            fs::write(path, source)?;
            javac.arg(file);
        }
        output(&mut javac, b"")?;
        output(tool("jar").args(["cf", "built.jar", "-C", "classes", "."]), b"")?;
        fs::rename(scratch.path().join("built.jar"), jar)
    }
}

/// The folder for compiled jars and Spark's logs.
pub fn cache_folder() -> Result<PathBuf, Unavailable> {
    let base = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let created = base.ok_or(io::ErrorKind::NotFound.into()).and_then(|base| {
        let folder = std::path::absolute(base.join("castally"))?;
        fs::create_dir_all(&folder).map(|()| folder)
    });
    created.map_err(|error| {
        Unavailable(format!(
            "cannot create a cache folder: {error}. Set XDG_CACHE_HOME to a folder you can write."
        ))
    })
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder whose `bin` holds the `program` that is on the path.
fn around(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let found = env::split_paths(&path).find_map(|bin| bin.join(program).canonicalize().ok())?;
    Some(found.parent()?.parent()?.to_owned())
}

fn pyspark() -> Option<PathBuf> {
    let found = output(Command::new("python3").args(["-c", FIND_PYSPARK]), b"").ok()?;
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
