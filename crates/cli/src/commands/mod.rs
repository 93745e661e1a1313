//! One module for each command.

mod completions;
mod inspect;
mod inspect_table;

use crate::failure::Result;

#[derive(Debug, clap::Subcommand)]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one, for the life of the process"
)]
pub(crate) enum Command {
    Inspect(inspect::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(&self) -> Result {
        match self {
            Self::Inspect(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
