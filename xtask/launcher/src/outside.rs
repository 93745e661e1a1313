//! Proves that each algorithm crate works alone, from its package, with and without serde.

use std::fs;
use std::io::Result;
use std::path::Path;

use crate::{command, finish, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each has a program in `tests/outside`.
const ALONE: [&str; 3] = ["elm", "ncelm", "csvd"];

/// Builds and runs the programs under `target/outside`, each as a workspace of its own.
pub fn run() -> Result<()> {
    let folder = root().join("target/outside");
    let packages = ALONE
        .iter()
        .chain(&["linalg-core"])
        .map(|name| format!("ferrelm-{name}"));
    let mut package = command(env!("CARGO"));
    package
        .args(["package", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(&folder);
    finish(package.args(packages.clone().map(|name| format!("--package={name}"))))?;

    let mut patches = String::from("[patch.crates-io]\n");
    for name in packages {
        let archive = format!("package/{name}-{VERSION}.crate");
        // With new times, or cargo would take the sources for those that it built before.
        finish(
            command("tar")
                .args(["-xzmf", &archive])
                .current_dir(&folder),
        )?;
        patches += &format!("{name} = {{ path = \"../{name}-{VERSION}\" }}\n");
    }
    ALONE
        .iter()
        .try_for_each(|name| run_program(&folder, name, &patches))
}

fn run_program(folder: &Path, name: &str, patches: &str) -> Result<()> {
    let program = folder.join(format!("uses-{name}"));
    fs::create_dir_all(program.join("src"))?;
    fs::copy(
        root().join(format!("tests/outside/{name}.rs")),
        program.join("src/main.rs"),
    )?;
    let manifest = format!(
        r#"[package]
name = "uses-{name}"
edition = "2024"

[workspace]

[features]
serde = ["ferrelm-{name}/serde", "dep:serde_json"]

[dependencies]
ferrelm-{name} = "{VERSION}"
serde_json = {{ version = "1", features = ["float_roundtrip"], optional = true }}

{patches}"#
    );
    fs::write(program.join("Cargo.toml"), manifest)?;
    for features in ["", "serde"] {
        let mut cargo = command(env!("CARGO"));
        cargo
            .args(["run", "--quiet", "--features", features, "--target-dir"])
            .arg(folder);
        finish(cargo.current_dir(&program))?;
        println!("{name} works alone, with the features [{features}]");
    }
    Ok(())
}
