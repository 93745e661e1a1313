//! Builds the Python package for release, and runs the benchmarks that use it.

use std::path::PathBuf;

use experiments::Result;
use launcher::{command, finish, python};

use super::{boosters, inputs};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// A call from Python against the same call from Rust
    Overhead,
    /// One row's prediction, beside LightGBM and CatBoost; rewrites the table in docs/speed.md
    Latency,
    /// A model that forgets, beside river and LightGBM; rewrites two tables in docs/streams.md
    Streams,
    /// An updated model against a fit on all the rows; rewrites its table in docs/streams.md
    Updates,
    /// Dask's accuracy, and its memory and traffic as the rows grow; rewrites the tables in docs/dask.md (Linux only)
    Cluster,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure
    #[arg(value_enum, default_values = ["overhead", "latency"])]
    parts: Vec<Part>,
}

/// Builds the package, and gives the interpreter that it is linked to.
pub(super) fn package() -> Result<PathBuf> {
    let interpreter = python::test_environment()?;
    let targets = [
        "--release",
        "--package",
        "ferrelm-python",
        "--lib",
        "--example",
        "rust_call",
    ];
    finish(python::cargo("build", &interpreter).args(targets))?;
    python::link_package(&interpreter, "release")?;
    Ok(interpreter)
}

pub(crate) fn speed(options: boosters::Options) -> Result<()> {
    package()?;
    let mut script = inputs::python("speed.py")?;
    script.env("PYTHONPATH", launcher::root().join("crates/python/python"));
    script.env("FERRELM", boosters::binary()?);
    Ok(finish(script.args(options.arguments))?)
}

pub(crate) fn run(options: Options) -> Result<()> {
    let interpreter = package()?;
    for part in options.parts {
        let rust_call = python::built("release")?.join("examples/rust_call");
        let mut script = match part {
            Part::Overhead => command(&interpreter),
            _ => command(boosters::environment()?),
        };
        script.env("PYTHONPATH", "crates/python/python");
        finish(match part {
            Part::Overhead => script.arg("crates/python/bench/overhead.py").arg(rust_call),
            Part::Latency => script.arg("xtask/bench/latency.py").arg(rust_call),
            Part::Streams => script.arg("xtask/bench/streams.py"),
            Part::Updates => script.arg("xtask/bench/updates.py"),
            Part::Cluster => script.arg("xtask/bench/cluster.py"),
        })?;
        println!();
    }
    Ok(())
}
