//! The benchmarks against the boosters, which are scripts that drive the command.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::PathBuf;

use experiments::Result;
use launcher::{command, finish, python};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Options {
    /// For the script, whose --help lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub arguments: Vec<OsString>,
}

/// The interpreter that has the boosters and the tables.
pub(super) fn environment() -> Result<PathBuf> {
    let python = python::environment(
        "target/bench/arena-venv",
        "xtask/bench/requirements-arena.txt",
    )?;
    let data = "-m pip install --quiet --disable-pip-version-check --no-deps -r xtask/bench/requirements-data.txt";
    finish(command(&python).args(data.split(' ')))?;
    Ok(python)
}

/// The binary that `FERRELM` names, or else a release build.
pub(super) fn binary() -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("FERRELM") {
        return Ok(std::path::absolute(binary)?);
    }
    finish(command(env!("CARGO")).args(["build", "--release", "--package", "ferrelm-cli"]))?;
    Ok(python::built("release")?.join(format!("ferrelm{EXE_SUFFIX}")))
}

/// Runs a script of xtask/bench.
pub(crate) fn run(script: &str, Options { arguments }: Options) -> Result<()> {
    let mut python = command(environment()?);
    python.arg(format!("xtask/bench/{script}")).args(arguments);
    Ok(finish(python.env("FERRELM", binary()?))?)
}
