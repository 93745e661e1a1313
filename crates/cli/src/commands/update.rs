use std::path::PathBuf;

use ferrelm::Model;

use super::results::ResultArgs;
use crate::{
    failure::Result,
    files::{self, MemoryArg},
    table_args::ReadArgs,
};

/// Add more rows to a model
#[derive(Debug, clap::Args)]
#[command(after_help = "\
A default model grows rules for what it misses in the new rows. A resumable one becomes that of one fit on all the rows.
Both learn new levels, and their intervals follow the errors on the new rows.

Examples:
  ferrelm fit january.csv -o sales.model
  ferrelm update sales.model february.csv")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The new rows; - is standard input
    data: PathBuf,
    /// The model file to write [default: MODEL itself]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Each new row fades the earlier ones by F, from 0.5 to 1 [default: as the model did]
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    forget: Option<f64>,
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
        let model = files::model(&self.model)?;
        let fit = (self
            .forget
            .into_iter()
            .try_fold(model, Model::with_forget)?)
        .update(data)?;
        results.of_model(fit.model(), Some(&fit))
    }
}
