//! All the tests and the checks of the Python code.

use std::env::consts::EXE_SUFFIX;
use std::io::Result;

use crate::{command, finish, python};

/// A snapshot that differs fails, and leaves no file behind.
const FIXED_SNAPSHOTS: [(&str, &str); 1] = [("INSTA_UPDATE", "no")];

/// The tests that read the public tables are ignored, unless `FERRELM_DATA` says where those are.
fn with_data() -> &'static [&'static str] {
    match std::env::var_os("FERRELM_DATA") {
        Some(_) => &["--", "--include-ignored"],
        None => &[],
    }
}

/// Runs the Rust tests and then, unless `rust_only`, ruff, mypy and pytest.
pub fn run(rust_only: bool) -> Result<()> {
    if rust_only {
        return finish(
            command(env!("CARGO"))
                .args(["test", "--workspace"])
                .args(with_data())
                .envs(FIXED_SNAPSHOTS),
        );
    }
    let python = python::test_environment()?;
    // Both select the same packages and features, and test targets, so every dependency is built once.
    finish(
        python::cargo("test", &python)
            .arg("--workspace")
            .args(with_data())
            .envs(FIXED_SNAPSHOTS),
    )?;
    finish(python::cargo("build", &python).args(["--workspace", "--lib", "--tests"]))?;
    python::link_package(&python, "debug")?;

    let binary = python::built("debug")?.join(format!("ferrelm{EXE_SUFFIX}"));
    let checks: [&[&str]; 4] = [
        &["ruff", "check"],
        &["ruff", "format", "--check"],
        &["mypy"],
        &["pytest", "crates/python", "-n2", "--dist=loadfile"],
    ];
    checks.iter().try_for_each(|check| {
        finish(
            command(&python)
                .arg("-m")
                .args(*check)
                .env("FERRELM_BINARY", &binary),
        )
    })
}
