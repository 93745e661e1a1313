use std::path::PathBuf;

use crate::{
    failure::Result,
    files::{self, MemoryArg, Output},
    model_args::DecisionArgs,
    table_args::ReadArgs,
    terminal,
};

/// Write one HTML page on how a model does on a table
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The page needs no other file and no network. It has the scores against a baseline, their curves,
the effects of the columns, where the model does worst, drift, and how each column was read.
Without the target it has no scores, and shows the predictions, the effects and drift.

Examples:
  ferrelm report sales.model test.csv -o sales.html
  ferrelm report loans.model test.csv --positive default --threshold 0.1 -o loans.html")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table, of rows that the model was not trained on; - is standard input
    data: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE.html", required = true)]
    output: Option<PathBuf>,
    /// Give the scores for each value of this column too, which need not be an input
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model, &self.data], &[&self.output])?;
        let output = Output::optional(&self.output, "html")?.unwrap_or(Output::Standard);
        let data = files::data(&self.data, &self.read, &self.memory);
        let model = self.decision.model(&self.model)?;
        let batches = self
            .by
            .iter()
            .try_fold(model.batches(data)?, |it, by| it.by(by))?;
        let report = model.report_on(batches, &ferrelm::Silent)?;
        terminal::notes(report.notes());
        terminal::notes(report.training_rows_warning());
        output.finish(report.html())
    }
}
