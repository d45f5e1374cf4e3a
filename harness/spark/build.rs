//! Embeds the Java and Python sources, so that an installed binary has them.

use std::{env, error::Error, fs, io, path::Path};

/// Each folder, and the constant that lists its files.
const FOLDERS: [(&str, &str); 5] =
    [("agent", "AGENT"), ("probe", "PROBE"), ("job", "JOB"), ("laws", "LAWS"), ("plan", "PLAN")];

fn main() -> Result<(), Box<dyn Error>> {
    let mut code = String::new();
    for (folder, constant) in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        let mut files = Vec::new();
        list(Path::new(folder), &mut files)?;
        files.sort();
        code += &format!("pub const {constant}: Sources = Sources {{ name: {folder:?}, files: &[");
        for file in files {
            let (name, text) = (&file[folder.len() + 1..], fs::read_to_string(&file)?);
            code += &format!("({name:?}, {text:?}),\n");
        }
        code += "] };\n";
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sources.rs"), code)?)
}

fn list(folder: &Path, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, files)?;
        } else if path.extension().is_some_and(|it| it == "java" || it == "py" || it == "MF") {
            files.push(path.display().to_string());
        }
    }
    Ok(())
}
