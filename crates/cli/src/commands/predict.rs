use std::path::PathBuf;

use ferrelm::{Model, ModelKind, Output, table::Task};

use crate::kept::Kept;
use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    model_args::DecisionArgs,
    svd::{StartArg, Wanted},
    table_args::ReadArgs,
    terminal,
};

/// Predict for each row of a table, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Columns are matched by name, and the target need not be there. An svd model predicts y from x.

Examples:
  ferrelm predict sales.model new.csv --keep id -o predicted.csv
  ferrelm predict sales.model new.csv --interval 0.9
  ferrelm predict sales.model new.csv --quantiles 0.1,0.5,0.9
  ferrelm predict loans.model new.csv --threshold 0.1
  cat new.csv | ferrelm predict churn.model - --proba")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// Write the probability of each class
    #[arg(long, group = "what", conflicts_with = "threshold")]
    proba: bool,
    /// Write the raw output of the ensemble, before any rescaling
    #[arg(long, group = "what", conflicts_with_all = ["threshold", "quantiles"])]
    scores: bool,
    /// For regression, add bounds that cover this share of true values, such as 0.9
    #[arg(long, group = "what", value_name = "LEVEL")]
    interval: Option<f64>,
    /// For regression, add each row's quantiles, such as 0.1,0.9
    #[arg(
        long,
        value_name = "Q,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    quantiles: Vec<f64>,
    /// Columns of DATA to copy before the predictions
    #[arg(long, value_name = "COL,...")]
    keep: Vec<String>,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    start: StartArg,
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
        let file = files::model_file(&self.model)?;
        // An svd model that is asked for more is refused below.
        let asks_more =
            self.proba || self.scores || self.interval.is_some() || !self.quantiles.is_empty();
        if file.kind() == ModelKind::Svd && !asks_more && !self.decision.is_given() {
            let (input, options) = (files::input(&self.data), self.read.options());
            let rows = (&self.keep[..], &self.start);
            return crate::svd::apply(
                &file,
                (&input, &options),
                Wanted::Prediction,
                rows,
                &self.csv,
            );
        }
        self.start.refuse()?;
        let model = self.decision.apply(Model::try_from(&file)?)?;
        let output = self.output(&model)?;
        let as_labels = model.task() == Task::Classify && !self.proba && !self.scores;

        let mut batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        let kept = Kept::find(batches.header(), &self.keep)?;
        kept.columns().for_each(|col| batches.keep_spelling(col));
        self.csv.write(|csv| {
            kept.write_header(csv, batches.header(), &self.output_names(&model))?;
            let notes = batches.try_for_each_records(|frame, rows, records| {
                for (row, values) in rows.zip(model.output(&output, records)?.iter_rows()) {
                    kept.write(csv, frame, row)?;
                    if as_labels {
                        csv.text(&model.labels()[model.decide(values)])?;
                    } else {
                        values.iter().try_for_each(|&value| csv.number(value))?;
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

    fn output(&self, model: &Model) -> Result<Output> {
        if self.proba && model.task() != Task::Classify {
            return Err(Failure::usage(
                "--proba is for classification, and this model predicts numbers",
            )
            .help("pass --interval 0.9"));
        }
        let output = match (self.interval, self.quantiles.clone()) {
            _ if self.scores => Output::Scores,
            (None, quantiles) if quantiles.is_empty() => Output::Values,
            (interval, quantiles) => Output::Bounds {
                interval,
                quantiles,
            },
        };
        match output.check(model).map_err(Failure::from) {
            Err(failure) if model.task() == Task::Classify => Err(failure.help("pass --proba")),
            checked => checked.map(|()| output),
        }
    }

    fn output_names(&self, model: &Model) -> Vec<String> {
        if model.task() == Task::Classify && (self.proba || self.scores) {
            return model.labels().to_vec();
        }
        let mut suffixes = vec![String::new()];
        suffixes.extend(
            self.interval
                .iter()
                .flat_map(|_| ["_lower".into(), "_upper".into()]),
        );
        suffixes.extend(self.quantiles.iter().map(|level| format!("_q{level}")));
        let targets = model.encoder().targets().map(|target| target.name());
        targets
            .flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}{suffix}")))
            .collect()
    }
}
