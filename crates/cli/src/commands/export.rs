use std::path::PathBuf;

use crate::{
    failure::Result,
    files::{self, CsvArgs, Output},
    model_args::DecisionArgs,
    terminal,
};

/// Write a model as ONNX, from the raw columns to the prediction; or an additive model as tables
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Each input column is an input of shape [rows, 1] under its own name: doubles with NaN for missing,
strings with \"\" for missing, and dates as doubles in seconds since 1970. The outputs are
prediction, or label and probabilities. A model that reads free text is refused.

Examples:
  ferrelm export sales.model -o sales.onnx
  ferrelm export loans.model --threshold 0.1 -o loans.onnx
  ferrelm export additive.model --tables -o scorecard.csv")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Option<PathBuf>,
    /// Write an additive model as CSV: a score for each range or level of each term
    #[arg(long)]
    tables: bool,
    /// Write text that starts with = + - or @ as it is, with no apostrophe before it
    #[arg(long, requires = "tables")]
    verbatim: bool,
    #[command(flatten)]
    decision: DecisionArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model], &[&self.output])?;
        let model = self.decision.model(&self.model)?;
        if self.tables {
            let csv = CsvArgs {
                output: self.output.clone(),
                verbatim: self.verbatim,
            };
            return csv.write(|csv| {
                for line in model.to_tables()? {
                    line.iter().try_for_each(|field| csv.text(field))?;
                    csv.end_row()?;
                }
                Ok(())
            });
        }
        let output = Output::optional(&self.output, "onnx")?.unwrap_or(Output::Standard);
        terminal::notes(model.disclosure());
        output.finish(model.to_onnx()?)
    }
}
