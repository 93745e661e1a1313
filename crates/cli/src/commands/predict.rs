use std::path::PathBuf;

use ferrelm::{Batches, Model, ModelKind, Output, table::Task};

use serde_json::Value;

use crate::jsonl::{self, JsonlWriter};
use crate::kept::{Kept, beside};
use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    model_args::DecisionArgs,
    svd::{StartArg, Wanted},
    table_args::ReadArgs,
    terminal,
};

/// Predict for each row of a table, as CSV or JSON Lines
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Columns are matched by name, and the target need not be there. An svd model predicts y from x.

Examples:
  ferrelm predict sales.model new.csv --keep id -o predicted.csv
  ferrelm predict sales.model new.csv --interval 0.9
  ferrelm predict sales.model new.csv --quantiles 0.1,0.5,0.9
  ferrelm predict loans.model new.csv --threshold 0.1
  cat new.csv | ferrelm predict churn.model - --proba
  tail -f requests.jsonl | ferrelm predict churn.model - --jsonl --keep id")]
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
    /// Write an object for each row. A pipe is read as JSON Lines, and a bad line gets an object with "error"
    #[arg(long)]
    jsonl: bool,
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
        let asks_more = self.proba
            || self.scores
            || self.jsonl
            || self.interval.is_some()
            || !self.quantiles.is_empty();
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
        if self.jsonl {
            return self.write_jsonl(&model, &output);
        }
        let (batches, kept) = self.batches(&model)?;
        self.csv.write(|csv| {
            kept.write_header(csv, batches.header(), &self.output_names(&model))?;
            let notes = batches.try_for_each_records(|frame, rows, records| {
                for (row, values) in rows.zip(model.output(&output, records)?.iter_rows()) {
                    kept.write(csv, frame, row)?;
                    match self.label(&model, values) {
                        Some(label) => csv.text(label)?,
                        None => values.iter().try_for_each(|&value| csv.number(value))?,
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

    fn write_jsonl(&self, model: &Model, output: &Output) -> Result {
        let (mut out, outputs) = (
            JsonlWriter::open(&self.csv.output)?,
            self.output_names(model),
        );
        let json = |values: &[f64]| match self.label(model, values) {
            Some(label) => vec![Value::from(label).to_string()],
            None => values
                .iter()
                .map(|&it| Value::from(it).to_string())
                .collect(),
        };
        let mut n_bad = 0;
        let notes = match model.answers(&files::input(&self.data), self.read.options())? {
            Some(answers) => {
                let keep = Vec::from_iter(
                    self.keep
                        .iter()
                        .flat_map(|it| it.split(','))
                        .map(String::from),
                );
                let good = beside(&keep, &outputs);
                let bad = beside(&keep, &["line".into(), "error".into()]);
                answers.try_for_each(output, &keep, |answer| {
                    n_bad += usize::from(answer.values.is_err());
                    let (keys, values) = match answer.values {
                        Ok(values) => (&good, json(&values)),
                        Err(error) => {
                            let help = error.help().map(|help| format!("; {help}"));
                            let text = Value::from(format!("{error}{}", help.unwrap_or_default()));
                            (&bad, vec![answer.line.to_string(), text.to_string()])
                        }
                    };
                    let kept = (answer.kept.into_iter()).map(|it| it.unwrap_or("null".into()));
                    out.object(keys, kept.chain(values));
                    out.flush()
                })?
            }
            None => {
                let (batches, kept) = self.batches(model)?;
                let keys = beside(&kept.names(batches.header()), &outputs);
                batches.try_for_each_records(|frame, rows, records| {
                    for (row, values) in rows.zip(model.output(output, records)?.iter_rows()) {
                        let cells = kept.columns().map(|col| jsonl::cell(frame, row, col));
                        out.object(&keys, cells.chain(json(values)));
                    }
                    out.flush()
                })?
            }
        };
        out.commit()?;
        terminal::notes(notes);
        if n_bad > 0 {
            let lines = terminal::counted(n_bad, "line");
            return Err(Failure::data(format!(
                "{lines} got \"error\" and no prediction"
            )));
        }
        Ok(())
    }

    fn batches<'a>(&self, model: &'a Model) -> Result<(Batches<'a>, Kept)> {
        let mut batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        let kept = Kept::find(batches.header(), &self.keep)?;
        kept.columns().for_each(|col| batches.keep_spelling(col));
        Ok((batches, kept))
    }

    /// The class, if that is what to write.
    fn label<'a>(&self, model: &'a Model, values: &[f64]) -> Option<&'a str> {
        let is_wanted = model.task() == Task::Classify && !self.proba && !self.scores;
        is_wanted.then(|| &*model.labels()[model.decide(values)])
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
