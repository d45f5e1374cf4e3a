//! The two parts that castally plays when it is started from inside a run.

use std::{env, ffi::OsString, path::Path, process};

use castally_spark::{
    Jdk, Libraries,
    sources::{PROBE, Sources},
};

use crate::sandbox::{SUPERVISE, supervise};

/// The agent asks for this, with Spark's core jar, the class path, and whether SQL is on it.
const BUILD_PROBE: &str = "--build-probe";

/// If this process was started as a helper, plays its part and exits.
pub fn serve_if_helper() {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let ended = match &arguments[..] {
        [role, rest @ ..] if role == SUPERVISE => supervise(rest).map_err(|it| it.to_string()),
        [role, core, class_path, has_sql] if role == BUILD_PROBE => {
            build_probe(core, class_path, has_sql == "true")
        }
        _ => return,
    };
    process::exit(ended.unwrap_or_else(|error| {
        eprintln!("{error}");
        127
    }));
}

fn build_probe(core: &OsString, class_path: &OsString, has_sql: bool) -> Result<i32, String> {
    let build = || {
        let jdk = Jdk::find()?;
        let mut class_path = class_path.clone();
        class_path.push(":");
        class_path.push(jdk.compile(castally_spark::sources::AGENT, None)?);
        let wanted = PROBE.files.iter().filter(|(path, _)| has_sql || !path.contains("/sql/"));
        let sources = Sources { files: &Vec::from_iter(wanted.copied()), ..PROBE };
        jdk.compile(sources, Some(Libraries { core: Path::new(core), class_path: &class_path }))
    };
    let jar = build().map_err(|error| {
        let spark = Path::new(core).file_name().unwrap_or_default().display();
        format!("the probe, which is for Spark 3.5 and 4, does not fit {spark}: {error}")
    })?;
    println!("{}", jar.display());
    Ok(0)
}
