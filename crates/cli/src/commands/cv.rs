use std::path::PathBuf;

use ferrelm::{CrossValidation, Evaluation, Folds, Model, table::Task};

use super::results::ResultArgs;
use crate::kept::Kept;
use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    model_args::{DecisionArgs, ModelArgs},
    table_args::{ColumnArgs, ReadArgs},
};

/// Estimate the scores on new rows, by cross-validation
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The rows of each class are shuffled and dealt in turn, and copies of a row go with it. With --group, whole \
groups are dealt. With --time, the rows are cut into one more span than there are folds, and each span but the first \
is scored by a model of those before it. Everything is learned inside each fold, and scores are pooled over all held-out rows.

Examples:
  ferrelm cv sales.csv --target price
  ferrelm cv wages.csv --group person -o out-of-fold.csv --keep person
  ferrelm cv rentals.csv --time date
  ferrelm cv qsar.csv --preset paper --folds 10 --json")]
pub(crate) struct Args {
    /// The table; - is standard input
    data: PathBuf,
    /// The number of folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    folds: usize,
    /// Deal the rows in a random order, drawn from --seed [default]
    #[arg(long, overrides_with = "no_shuffle")]
    shuffle: bool,
    /// A row's fold is its index within its class (for regression, its index) modulo the number of folds
    #[arg(long)]
    no_shuffle: bool,
    /// Write each row's fold and out-of-fold prediction as CSV
    #[arg(short, long, value_name = "FILE", visible_alias = "predictions")]
    output: Option<PathBuf>,
    /// Columns of DATA to copy before those predictions
    #[arg(long, value_name = "COL,...", requires = "output")]
    keep: Vec<String>,
    /// Write text that starts with = + - or @ as it is, with no apostrophe before it
    #[arg(long, requires = "output")]
    verbatim: bool,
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
    columns: ColumnArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        let results = self
            .results
            .open_beside(&[&self.data], &None, &self.output)?;
        let folds = if self.no_shuffle {
            Folds::new(self.folds).unshuffled()
        } else {
            Folds::new(self.folds).shuffled(self.model.seed)
        };
        let params = self
            .decision
            .for_fits(Model::params())
            .learner(self.model.learner())
            .columns(self.columns.options());
        let data = files::data(&self.data, &self.read, &self.memory);
        let validation = self
            .by
            .iter()
            .try_fold(params.cross_validation(data, folds)?, |it, by| it.by(by))?;
        results.of_scores(&match self.output {
            Some(_) => self.write_predictions(validation)?,
            None => validation.run(|_| Ok::<_, Failure>(()))?,
        })
    }

    /// A row for each row: the kept columns, the fold from 1, the prediction, and any probabilities.
    fn write_predictions(&self, mut validation: CrossValidation) -> Result<Evaluation> {
        let kept = Kept::find(validation.header(), &self.keep)?;
        kept.columns().for_each(|col| validation.keep_spelling(col));
        let encoder = validation.encoder();
        let mut names = vec!["fold".to_owned()];
        names.extend(encoder.targets().map(|target| target.name().into()));
        if encoder.task() == Task::Classify {
            let target = names[1].clone();
            names.extend(
                encoder
                    .labels()
                    .iter()
                    .map(|label| format!("{target}_{label}")),
            );
        }
        let csv = CsvArgs {
            output: self.output.clone(),
            verbatim: self.verbatim,
        };
        csv.write(|csv| {
            kept.write_header(csv, validation.header(), &names)?;
            validation.run(|row| {
                kept.write(csv, row.frame, row.row)?;
                match row.scored {
                    None => names.iter().try_for_each(|_| csv.text(""))?,
                    Some((fold, prediction)) => {
                        csv.number((fold + 1) as f64)?;
                        prediction.label().map(|it| csv.text(it)).transpose()?;
                        (prediction.values().iter()).try_for_each(|&value| csv.number(value))?;
                    }
                }
                Ok(csv.end_row()?)
            })
        })
    }
}
