//! The `ferrelm` command. It parses arguments and prints; the work is done by the `ferrelm` crate.

mod commands;
mod failure;
mod files;
mod jsonl;
mod kept;
mod lock;
mod model_args;
mod progress;
mod report;
mod svd;
mod table_args;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::{commands::Command, failure::Failure};

/// Learning without backpropagation: train on a table, or find what two data streams share.
#[derive(Debug, Parser)]
#[command(
    name = "ferrelm",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  ferrelm demo
  ferrelm fit sales.csv --target price -o sales.model
  ferrelm predict sales.model new.csv -o predicted.csv

Exit status: 0 done, 1 bad data or file, 2 bad usage, 3 not converged, 4 drift under --fail."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, display_order = 900, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print no notes and no progress bars
    #[arg(long, short, global = true, display_order = 901)]
    quiet: bool,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    progress::set_quiet(cli.quiet);
    // The main thread works too, so that `--threads 1` is one thread.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, usize::from))
        .use_current_thread()
        .build_global();
    let outcome = pool
        .map_err(|error| Failure::data(format!("cannot start threads: {error}")))
        .and_then(|()| cli.command.run());
    progress::clear();
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
