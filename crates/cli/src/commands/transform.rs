use std::path::PathBuf;

use ferrelm::{Model, ModelKind, svd::Side};

use crate::kept::Kept;
use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    svd::{StartArg, Wanted},
    table_args::ReadArgs,
    terminal,
};

/// Write each row's hidden outputs, or its scores on the modes of an svd model, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Column hS_D is neuron D of learner S, both from 1.

Examples:
  ferrelm transform sales.model sales.csv -o hidden.csv
  ferrelm transform river.model flow.csv --side y --keep date")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// For an svd model, the side that the table holds [default: x]
    #[arg(long, value_parser = crate::svd::sides())]
    side: Option<Side>,
    /// Columns of DATA to copy before the others
    #[arg(long, value_name = "COL,...")]
    keep: Vec<String>,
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
        if file.kind() == ModelKind::Svd || self.side.is_some() {
            let (input, options) = (files::input(&self.data), self.read.options());
            let (wanted, rows) = (
                Wanted::Scores(self.side.unwrap_or(Side::X)),
                (&self.keep[..], &self.start),
            );
            return crate::svd::apply(&file, (&input, &options), wanted, rows, &self.csv);
        }
        self.start.refuse()?;
        self.hidden_outputs(&Model::try_from(&file)?)
    }

    fn hidden_outputs(&self, model: &Model) -> Result {
        let mut batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        let kept = Kept::find(batches.header(), &self.keep)?;
        kept.columns().for_each(|col| batches.keep_spelling(col));
        let widths = model
            .predictor()
            .hidden_widths()
            .map_err(ferrelm::Error::from)?;
        let names = widths.iter().zip(1..).flat_map(|(&width, learner)| {
            (1..=width).map(move |neuron| format!("h{learner}_{neuron}"))
        });
        self.csv.write(|csv| {
            kept.write_header(csv, batches.header(), &Vec::from_iter(names))?;
            let notes = batches.try_for_each_records(|frame, rows, records| {
                let hidden = model.output(&ferrelm::Output::Hidden, records)?;
                for (row, values) in rows.zip(hidden.iter_rows()) {
                    kept.write(csv, frame, row)?;
                    values.iter().try_for_each(|&value| csv.number(value))?;
                    csv.end_row()?;
                }
                Ok::<_, Failure>(csv.flush()?)
            })?;
            terminal::notes(notes);
            Ok(())
        })
    }
}
