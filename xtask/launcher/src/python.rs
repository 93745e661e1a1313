//! Python environments with pinned packages, and the Python package within one.

use std::env::{self, consts};
use std::fs;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{command, finish, root};

/// Makes `directory` a virtual environment with the packages of `requirements`, unless it already
/// is one, and returns its interpreter. Relative paths start at the root of the workspace.
///
/// The variable `PYTHON` names the interpreter that it is made from.
pub fn environment(directory: impl AsRef<Path>, requirements: impl AsRef<Path>) -> Result<PathBuf> {
    let (directory, requirements) = (root().join(directory), root().join(requirements));
    let (usual, inside) = if cfg!(windows) {
        ("python", "Scripts/python.exe")
    } else {
        ("python3", "bin/python")
    };
    let (python, installed) = (directory.join(inside), directory.join("installed.txt"));
    let wanted = fs::read(&requirements)?;
    if python.exists() && fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        return Ok(python);
    }
    eprintln!("Setting up {}", directory.display());
    let base = env::var_os("PYTHON").unwrap_or(usual.into());
    let version = "import sys; sys.exit(sys.version_info < (3, 11) and 'This Python is too old.')";
    finish(command(&base).args(["-c", version]))
        .and_then(|()| finish(command(&base).args(["-m", "venv"]).arg(&directory)))
        .map_err(|error| Error::other(format!("{error}\n  help: install Python 3.11 or later with its venv module, or name one in PYTHON")))?;
    let pip = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--disable-pip-version-check",
        "--requirement",
    ];
    finish(command(&python).args(pip).arg(requirements))?;
    fs::write(installed, wanted)?;
    Ok(python)
}

/// The environment in which the Python package is tested and measured.
pub fn test_environment() -> Result<PathBuf> {
    environment(".venv", "crates/python/requirements-test.txt")
}

/// `cargo TASK` with the native module switched on, for the interpreter `python`.
pub fn cargo(task: &str, python: &Path) -> Command {
    let mut cargo = command(env!("CARGO"));
    cargo
        .args([task, "--features", "ferrelm-python/extension"])
        .env("PYO3_PYTHON", python);
    cargo
}

/// The folder of what cargo builds in a profile: `debug` or `release`.
pub fn built(profile: &str) -> Result<PathBuf> {
    let running = env::current_exe()?;
    let target = running
        .ancestors()
        .nth(2)
        .ok_or(Error::other("this program is not in cargo's target folder"))?;
    Ok(target.join(profile))
}

/// Lets `python` import the package from its sources, with the native module built in `profile`.
pub fn link_package(python: &Path, profile: &str) -> Result<()> {
    let sources = root().join("crates/python/python");
    let library = format!("{}ferrelm_native{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let module = sources.join(if cfg!(windows) {
        "ferrelm/_native.pyd"
    } else {
        "ferrelm/_native.abi3.so"
    });
    // Writing over the old file would crash a Python that has it loaded.
    if module.exists() {
        fs::remove_file(&module)?;
    }
    fs::copy(built(profile)?.join(library), module)?;
    let link = "import pathlib, sys, sysconfig; pathlib.Path(sysconfig.get_path('purelib'), 'ferrelm.pth').write_text(sys.argv[1])";
    finish(command(python).args(["-c", link]).arg(sources))
}
