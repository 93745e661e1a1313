use clap::CommandFactory;

use crate::{Cli, failure::Result, files::Output};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  source <(ferrelm completions bash)
  ferrelm completions fish > ~/.config/fish/completions/ferrelm.fish")]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ferrelm", &mut script);
        Output::Standard.finish(script)
    }
}
