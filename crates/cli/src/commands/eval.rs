use std::path::PathBuf;

use super::results::ResultArgs;
use crate::{
    failure::Result,
    files::{self, MemoryArg},
    model_args::DecisionArgs,
    table_args::ReadArgs,
};

/// Score a model on a table that has the target
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The baseline predicts the training mean, or the training class shares, for every row.
The plot is a confusion matrix and a reliability curve, or predicted against actual values.

Examples:
  ferrelm eval sales.model test.csv --plot scores.svg
  ferrelm eval loans.model test.csv --positive default --threshold 0.1")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    results: ResultArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let results = self.results.open(&[&self.model, &self.data], &None)?;
        results.of_scores(&self.decision.model(&self.model)?.evaluate(files::data(
            &self.data,
            &self.read,
            &self.memory,
        ))?)
    }
}
