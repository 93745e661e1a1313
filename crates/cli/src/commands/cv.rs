use std::path::PathBuf;

use ferrelm::{Folds, Model};

use super::results::ResultArgs;
use crate::{
    failure::Result,
    files::{self, MemoryArg},
    model_args::ModelArgs,
    table_args::{ColumnArgs, ReadArgs},
};

/// Estimate the scores on new rows, by cross-validation
#[derive(Debug, clap::Args)]
#[command(after_help = "\
A row's fold is its index within its class (for regression, its index) modulo the number of folds. Everything is \
learned inside each fold, and scores are pooled over all held-out rows.

Examples:
  ferrelm cv sales.csv --target price
  ferrelm cv qsar.csv --preset paper --folds 10 --shuffle --json")]
pub(crate) struct Args {
    /// The table; - is standard input
    data: PathBuf,
    /// The number of folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    folds: usize,
    /// Deal the rows in a random order, drawn from --seed
    #[arg(long)]
    shuffle: bool,
    #[command(flatten)]
    results: ResultArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let results = self.results.open(&[&self.data], &None)?;
        let folds = if self.shuffle {
            Folds::new(self.folds).shuffled(self.model.seed)
        } else {
            Folds::new(self.folds)
        };
        let params = Model::params()
            .learner(self.model.learner())
            .columns(self.columns.options());
        results.of_scores(
            &params.cross_validate(files::data(&self.data, &self.read, &self.memory), folds)?,
            Some(self.folds),
        )
    }
}
