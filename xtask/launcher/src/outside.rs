//! Proves that what is released works outside the checkout: each algorithm crate alone, from its
//! package, the examples of the manual, and the command and the Python package, each installed from its package and from git.

use std::env::consts::EXE_SUFFIX;
use std::io::{Error, Result};
use std::path::Path;
use std::{env, fs, process};

use crate::{command, finish, python, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each has a program in `tests/outside`.
const ALONE: [&str; 3] = ["elm", "ncelm", "csvd"];
const PUBLISHED: [&str; 13] = [
    "ferrelm-linalg-core",
    "ferrelm-loss",
    "ferrelm-forest",
    "ferrelm-elm",
    "ferrelm-ncelm",
    "ferrelm-csvd",
    "ferrelm-records",
    "ferrelm-learn",
    "ferrelm-table",
    "ferrelm-plot",
    "ferrelm",
    "ferrelm-experiments",
    "ferrelm-cli",
];

/// Works in a temporary folder, which is left behind only if something fails.
pub fn run() -> Result<()> {
    let folder = env::temp_dir().join(format!("ferrelm-outside-{}", process::id()));
    fs::create_dir(&folder)?;
    unpack(&folder)?;
    for name in ALONE {
        run_program(&folder, name)?;
    }
    run_manual(&folder)?;
    let package = format!("ferrelm-cli-{VERSION}");
    install(&folder, &["--debug", "--path", &package])?;
    println!("the command works, installed from its package");

    fs::remove_dir_all(folder.join(".cargo"))?;
    let url = format!("file://{}", root().display());
    install(&folder, &["--locked", "--git", &url, "ferrelm-cli"])?;
    println!("the command works, installed from the last commit");

    let python = python::environment(folder.join("venv"), "crates/python/requirements-lowest.txt")?;
    let sources = root().join("crates/python").display().to_string();
    pip(
        &python,
        &folder,
        &["wheel", "--wheel-dir", "wheels", &sources],
    )?;
    install_python(
        &python,
        &folder,
        &["--no-index", "--find-links", "wheels", "ferrelm"],
    )?;
    println!("the Python package works, installed from its wheel");
    install_python(
        &python,
        &folder,
        &[&format!("git+{url}#subdirectory=crates/python")],
    )?;
    println!("the Python package works, installed from the last commit");
    fs::remove_dir_all(folder)
}

/// Unpacks every package into `folder`, and lets them stand in for the registry's there.
fn unpack(folder: &Path) -> Result<()> {
    let mut package = command(env!("CARGO"));
    package
        .args(["package", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(folder);
    finish(package.args(PUBLISHED.map(|name| format!("--package={name}"))))?;

    let mut patches = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        let archive = format!("package/{name}-{VERSION}.crate");
        finish(command("tar").args(["-xzf", &archive]).current_dir(folder))?;
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            // Each crate has a README of its own, and the workspace's licences.
            let packed = fs::read(folder.join(format!("{name}-{VERSION}/{file}")));
            let original = fs::read(root().join(file))?;
            if !packed.is_ok_and(|packed| file == "README.md" || packed == original) {
                return Err(Error::other(format!("{archive} lacks {file}")));
            }
        }
        patches += &format!("{name} = {{ path = \"{name}-{VERSION}\" }}\n");
    }
    fs::create_dir(folder.join(".cargo"))?;
    fs::write(folder.join(".cargo/config.toml"), patches)
}

/// Installs the command from `source`, and has it learn a table.
fn install(folder: &Path, source: &[&str]) -> Result<()> {
    let mut cargo = command(env!("CARGO"));
    cargo.args([
        "install",
        "--quiet",
        "--force",
        "--root",
        ".",
        "--target-dir",
        "target",
    ]);
    finish(cargo.args(source).current_dir(folder))?;

    let row = |i: u32| {
        format!(
            "{},{}\n",
            i % 20,
            if i % 20 < 10 { "small" } else { "large" }
        )
    };
    let rows: String = (0..200).map(row).collect();
    fs::write(folder.join("train.csv"), format!("size,kind\n{rows}"))?;
    fs::write(folder.join("new.csv"), "size\n2\n17\n")?;
    for line in [
        "fit train.csv --quiet -o sizes.model",
        "predict sizes.model new.csv --quiet -o predicted.csv",
    ] {
        let mut ferrelm = command(folder.join(format!("bin/ferrelm{EXE_SUFFIX}")));
        finish(ferrelm.args(line.split(' ')).current_dir(folder))?;
    }
    let predicted = fs::read_to_string(folder.join("predicted.csv"))?;
    if predicted.lines().skip(1).eq(["small", "large"]) {
        Ok(())
    } else {
        Err(Error::other(format!("it predicted {predicted:?}")))
    }
}

fn pip(python: &Path, folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut pip = command(python);
    pip.args(["-m", "pip"])
        .args(arguments)
        .args(["--quiet", "--no-deps"]);
    finish(
        pip.env("CARGO_TARGET_DIR", folder.join("target"))
            .current_dir(folder),
    )
}

/// Installs the Python package from `source`, and has it fit a table and open the command's model.
fn install_python(python: &Path, folder: &Path, source: &[&str]) -> Result<()> {
    const CHECK: &str = "import ferrelm, pandas
rows, new = map(pandas.read_csv, ['train.csv', 'new.csv'])
for model in ferrelm.NCELMClassifier().fit(rows[['size']], rows.kind), ferrelm.load('sizes.model'):
    assert list(model.predict(new)) == ['small', 'large']";
    pip(
        python,
        folder,
        &[&["install", "--force-reinstall"], source].concat(),
    )?;
    // Isolated, so that no PYTHONPATH leads back to the checkout.
    finish(
        command(python)
            .args(["-I", "-c", CHECK])
            .current_dir(folder),
    )
}

fn run_program(folder: &Path, name: &str) -> Result<()> {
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

[features]
rayon = ["ferrelm-{name}/rayon"]
serde = ["ferrelm-{name}/serde", "dep:serde_json"]

[dependencies]
ferrelm-{name} = {{ version = "{VERSION}", default-features = false }}
serde_json = {{ version = "1", features = ["float_roundtrip"], optional = true }}
"#
    );
    fs::write(program.join("Cargo.toml"), manifest)?;
    for features in ["", "rayon,serde"] {
        cargo_run(folder, &program, ["--features", features])?;
        println!("{name} works alone, with the features [{features}]");
    }
    Ok(())
}

/// Runs each example of the manual's page on the crates, as a program of its own.
fn run_manual(folder: &Path) -> Result<()> {
    let program = folder.join("manual");
    fs::create_dir_all(program.join("src/bin"))?;
    let manifest = format!(
        r#"[package]
name = "manual"
edition = "2024"

[dependencies]
ferrelm = "{VERSION}"
ferrelm-csvd = "{VERSION}"
ferrelm-elm = {{ version = "{VERSION}", features = ["ndarray"] }}
ferrelm-experiments = "{VERSION}"
ferrelm-ncelm = {{ version = "{VERSION}", features = ["linfa"] }}
linfa = "0.9"
ndarray = "0.17"
linfa-ndarray = {{ package = "ndarray", version = "0.16" }}
"#
    );
    fs::write(program.join("Cargo.toml"), manifest)?;
    let page = fs::read_to_string(root().join("docs/library.md"))?;
    let examples = page.split("```rust\n").skip(1);
    for (number, example) in examples
        .filter_map(|rest| rest.split("```").next())
        .enumerate()
    {
        let name = format!("example{number}");
        fs::write(program.join(format!("src/bin/{name}.rs")), example)?;
        cargo_run(folder, &program, ["--bin", &name])?;
        println!("{name} of docs/library.md works");
    }
    Ok(())
}

fn cargo_run(folder: &Path, program: &Path, arguments: [&str; 2]) -> Result<()> {
    let mut cargo = command(env!("CARGO"));
    cargo
        .args(["run", "--quiet"])
        .args(arguments)
        .arg("--target-dir")
        .arg(folder.join("target"));
    finish(cargo.current_dir(program))
}
