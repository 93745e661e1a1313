use std::path::PathBuf;

use ferrelm::Model;

use super::results::ResultArgs;
use crate::{
    failure::Result,
    files::{self, MemoryArg},
    model_args::{DecisionArgs, ModelArgs},
    table_args::{ColumnArgs, ReadArgs, given},
};

/// Train a model on a table
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ferrelm fit sales.csv --target price -o sales.model
  ferrelm fit visits.csv --group patient --time date -o visits.model
  ferrelm fit policies.csv --target claims --loss poisson --exposure years -o claims.model
  ferrelm fit loans.csv --positive bad --increasing debt --special -9 --model additive -o loans.model
  ferrelm fit huge.csv.gz --memory 512MB --resumable -o huge.model
  ferrelm fit qsar.csv --preset paper --solver picard --diagnose --plot steps.svg")]
pub(crate) struct Args {
    /// The table; - is standard input
    data: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Fit a model whose updates and merges are exact, since it keeps the sums of its rows
    #[arg(long)]
    resumable: bool,
    /// Follow a stream: each row fades the earlier ones by F, such as 0.999. It implies --resumable
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    forget: Option<f64>,
    /// Take the columns, scaling, settings and hidden layers of this model, so that the two can be merged
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["ModelArgs", "ColumnArgs", "diagnose"])]
    like: Option<PathBuf>,
    /// Report whether the paper's iteration converges here: spectral radius, contraction ratios and bounds
    #[arg(long)]
    diagnose: bool,
    #[command(flatten)]
    decision: DecisionArgs,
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
        let inputs: Vec<_> = std::iter::once(&*self.data)
            .chain(self.like.as_deref())
            .collect();
        let results = self.results.open(&inputs, &self.output)?;
        let data = files::data(&self.data, &self.read, &self.memory);
        let fit = match &self.like {
            Some(path) => {
                let like = (self.forget.into_iter())
                    .try_fold(self.decision.model(path)?, Model::with_forget)?;
                match self.resumable || self.forget.is_some() {
                    true => like.fit_shard(data)?,
                    false => like.fit_like(data)?,
                }
            }
            None => {
                let learner = self
                    .model
                    .learner()
                    .resumable(self.resumable)
                    .diagnose(self.diagnose);
                self.decision
                    .for_fits(Model::params())
                    .learner(given!(learner, self, forget))
                    .columns(self.columns.options())
                    .fit(data)?
            }
        };
        results.of_model(fit.model(), Some(&fit))
    }
}
