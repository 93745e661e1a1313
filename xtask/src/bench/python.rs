//! Builds the Python package for release, and runs the scripts in `crates/python/bench`.

use experiments::Result;
use launcher::{command, finish, python};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// A call from Python against the same call from Rust
    Overhead,
    /// One row's prediction, beside LightGBM and CatBoost; rewrites the table in docs/speed.md
    Latency,
    /// Peak memory of Dask's workers as the rows grow (Linux only)
    WorkerMemory,
    /// The bytes that a fit on Dask sends, and an estimate for a large cluster
    Traffic,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure
    #[arg(value_enum, default_values = ["overhead", "latency", "worker-memory", "traffic"])]
    parts: Vec<Part>,
}

pub(crate) fn run(options: Options) -> Result<()> {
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
    for part in options.parts {
        let rust_call = python::built("release")?.join("examples/rust_call");
        let mut script = match part {
            Part::Latency => command(super::boosters::environment()?),
            _ => command(&interpreter),
        };
        finish(match part {
            Part::Overhead => script.arg("crates/python/bench/overhead.py").arg(rust_call),
            Part::Latency => script
                .arg("xtask/bench/latency.py")
                .arg(rust_call)
                .env("PYTHONPATH", "crates/python/python"),
            Part::WorkerMemory => script.arg("crates/python/bench/worker_memory.py"),
            Part::Traffic => script.arg("crates/python/bench/traffic.py"),
        })?;
        println!();
    }
    Ok(())
}
