//! Project tasks, run as `cargo xtask TASK`.

mod bench;
mod repro;
mod snapshots;

use std::process::ExitCode;

use clap::Parser;
use experiments::Result;
use launcher::root;

/// Project tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the Rust tests; then set up .venv, and run ruff, mypy and the Python tests
    Test {
        /// Only the Rust tests, which need no Python
        #[arg(long)]
        rust: bool,
    },
    /// Run the papers' experiments; write their figures, data and one HTML report
    Repro(repro::Options),
    /// Check the snapshots of the convergence curves, or review or accept changes to them
    Snapshots {
        #[arg(value_enum, default_value = "check")]
        action: snapshots::Action,
    },
    /// Package the crates, and run programs outside the workspace that use one of them alone
    Outside,
    /// Run a benchmark
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

fn main() -> ExitCode {
    let outcome: Result<()> = match Task::parse() {
        Task::Test { rust } => launcher::test::run(rust).map_err(Into::into),
        Task::Repro(options) => repro::run(options),
        Task::Snapshots { action } => snapshots::run(action),
        Task::Outside => launcher::outside::run().map_err(Into::into),
        Task::Bench(benchmark) => benchmark.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
