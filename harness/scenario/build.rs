//! Embeds every scenario under `builtin/`, so that an installed binary has them.
//!
//! In the repository that folder is a link to `scenarios/`, which `cargo package` follows.

use std::{env, error::Error, fs, path::PathBuf};

#[path = "src/file/walk.rs"]
mod walk;

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("builtin");
    println!("cargo::rerun-if-changed=builtin");
    let mut list = String::from("&[\n");
    for path in walk::toml_files(&root)? {
        let name = path.strip_prefix(&root)?.with_extension("");
        let text = fs::read_to_string(&path)?;
        list += &format!("BuiltIn {{ name: {name:?}, text: {text:?} }},\n");
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("built_in.rs"), list + "]")?;
    Ok(())
}
