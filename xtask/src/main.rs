//! Project tasks, run as `cargo xtask TASK`.

mod bench;
mod repro;
mod snapshots;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use experiments::Result;

/// Project tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the papers' experiments; write their figures, data and one HTML report
    Repro(repro::Options),
    /// Check the snapshots of the convergence curves, or review or accept changes to them
    Snapshots {
        #[arg(value_enum, default_value = "check")]
        action: snapshots::Action,
    },
    /// Run a benchmark
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

/// The root of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap_or(Path::new(".."))
}

fn main() -> ExitCode {
    let outcome: Result<()> = match Task::parse() {
        Task::Repro(options) => repro::run(options),
        Task::Snapshots { action } => snapshots::run(action),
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
