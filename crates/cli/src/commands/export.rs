use std::path::PathBuf;

use crate::{
    failure::Result,
    files::{self, Output},
    model_args::DecisionArgs,
    terminal,
};

/// Write a model as ONNX, from the raw columns to the prediction
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Each input column is an input of shape [rows, 1] under its own name: doubles with NaN for missing,
strings with \"\" for missing, and dates as doubles in seconds since 1970. The outputs are
prediction, or label and probabilities. A model that reads free text is refused.

Examples:
  ferrelm export sales.model -o sales.onnx
  ferrelm export loans.model --threshold 0.1 -o loans.onnx")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE.onnx", required = true)]
    output: Option<PathBuf>,
    #[command(flatten)]
    decision: DecisionArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model], &[&self.output])?;
        let output = Output::optional(&self.output, "onnx")?.unwrap_or(Output::Standard);
        let model = self.decision.model(&self.model)?;
        terminal::notes(model.disclosure());
        output.finish(model.to_onnx()?)
    }
}
