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
  ferrelm eval loans.model test.csv --positive default --threshold 0.1 --by region")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// Give the scores for each value of this column too, which need not be an input
    #[arg(long, value_name = "COL")]
    by: Option<String>,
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
        let model = self.decision.model(&self.model)?;
        let batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        results
            .of_scores(&model.evaluate_on(self.by.iter().try_fold(batches, |it, by| it.by(by))?)?)
    }
}
