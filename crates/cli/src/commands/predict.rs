use std::path::PathBuf;

use ferrelm::{Model, elm::largest, table::Task};

use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    table_args::ReadArgs,
    terminal,
};

/// Predict for each row of a table, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Columns are matched by name, and the target need not be there.

Examples:
  ferrelm predict sales.model new.csv --keep id -o predicted.csv
  ferrelm predict sales.model new.csv --interval 0.9
  cat new.csv | ferrelm predict churn.model - --proba")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// Write the probability of each class
    #[arg(long, group = "what")]
    proba: bool,
    /// Write the raw output of the ensemble, before any rescaling
    #[arg(long, group = "what")]
    scores: bool,
    /// For regression, add bounds that cover this share of true values, such as 0.9
    #[arg(long, group = "what", value_name = "LEVEL")]
    interval: Option<f64>,
    /// Columns of DATA to copy before the predictions
    #[arg(long, value_name = "COL,...")]
    keep: Vec<String>,
    #[command(flatten)]
    csv: CsvArgs,
    #[command(flatten)]
    memory: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model, &self.data], &[&self.csv.output])?;
        let model = files::model(&self.model)?;
        let (predictor, has_classes) = (model.predictor(), model.task() == Task::Classify);
        if has_classes && self.interval.is_some() {
            return Err(Failure::usage(
                "--interval is for regression, and this model predicts classes",
            )
            .help("pass --proba"));
        } else if !has_classes && self.proba {
            return Err(Failure::usage(
                "--proba is for classification, and this model predicts numbers",
            )
            .help("pass --interval 0.9"));
        }
        let half_widths = self
            .interval
            .map(|level| predictor.half_widths(level))
            .transpose()?
            .unwrap_or_default();
        let as_labels = has_classes && !self.proba && !self.scores;
        let names = self.output_names(&model);

        let mut batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        let kept = batches.header().find_all(&self.keep)?;
        kept.iter().for_each(|&col| batches.keep_spelling(col));
        self.csv.write(|csv| {
            for name in kept.iter().map(|&col| &batches.header().names()[col]) {
                csv.text(&if names.contains(name) {
                    format!("{name}_actual")
                } else {
                    name.clone()
                })?;
            }
            names.iter().try_for_each(|name| csv.text(name))?;
            csv.end_row()?;
            let notes = batches.try_for_each(|batch| {
                let outputs = if self.scores {
                    predictor.scores(&batch.x)
                } else {
                    predictor.predict(&batch.x)
                }?;
                for (row, values) in batch.rows.zip(outputs.iter_rows()) {
                    kept.iter()
                        .try_for_each(|&col| csv.text(&batch.frame.text(row, col)))?;
                    if as_labels {
                        csv.text(&model.labels()[largest(values)])?;
                    }
                    for (j, &value) in values.iter().enumerate().filter(|_| !as_labels) {
                        csv.number(value)?;
                        half_widths
                            .get(j)
                            .into_iter()
                            .flat_map(|half| [value - half, value + half])
                            .try_for_each(|bound| csv.number(bound))?;
                    }
                    csv.end_row()?;
                }
                // So that a live pipe gets each answer when it is ready.
                Ok::<_, Failure>(csv.flush()?)
            })?;
            terminal::notes(notes);
            Ok(())
        })
    }

    fn output_names(&self, model: &Model) -> Vec<String> {
        if model.task() == Task::Classify && (self.proba || self.scores) {
            return model.labels().to_vec();
        }
        let suffixes: &[&str] = if self.interval.is_some() {
            &["", "_lower", "_upper"]
        } else {
            &[""]
        };
        model
            .encoder()
            .targets()
            .flat_map(|target| {
                suffixes
                    .iter()
                    .map(|suffix| format!("{}{suffix}", target.name()))
            })
            .collect()
    }
}
