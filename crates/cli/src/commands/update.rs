use std::path::PathBuf;

use super::results::ResultArgs;
use crate::{
    failure::Result,
    files::{self, MemoryArg},
    table_args::ReadArgs,
};

/// Add more rows to a model that was fitted with --resumable
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The result is that of one fit on all the rows, with the model's scaling, settings and hidden layers.
The calibration of probabilities and the width of intervals stay those of the first fit.

Examples:
  ferrelm fit january.csv --resumable -o sales.model
  ferrelm update sales.model february.csv")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The new rows; - is standard input
    data: PathBuf,
    /// The model file to write [default: MODEL itself]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    #[command(flatten)]
    results: ResultArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model, &self.data], &[self.results.plot()])?;
        let results = self.results.open(
            &[&self.data],
            &self.output.clone().or(Some(self.model.clone())),
        )?;
        let data = files::data(&self.data, &self.read, &self.memory);
        let fit = files::model(&self.model)?.update(data)?;
        results.of_model(fit.model(), Some(&fit))
    }
}
