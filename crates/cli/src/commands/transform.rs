use std::path::PathBuf;

use ferrelm::{Model, ModelKind, svd::Side};

use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs, MemoryArg},
    table_args::ReadArgs,
    terminal,
};

/// Write each row's hidden outputs, or its scores on the modes of an svd model, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Column hS_D is neuron D of learner S, both from 1.

Examples:
  ferrelm transform sales.model sales.csv -o hidden.csv
  ferrelm transform river.model flow.csv --side y")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    /// For an svd model, the side that the table holds [default: x]
    #[arg(long, value_parser = crate::svd::sides())]
    side: Option<Side>,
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
            return crate::svd::transform(&file, &input, &options, self.side, &self.csv);
        }
        self.hidden_outputs(&Model::try_from(&file)?)
    }

    fn hidden_outputs(&self, model: &Model) -> Result {
        let batches = model.batches(files::data(&self.data, &self.read, &self.memory))?;
        self.csv.write(|csv| {
            for (&width, learner) in model.predictor().network().widths().iter().zip(1..) {
                (1..=width).try_for_each(|neuron| csv.text(&format!("h{learner}_{neuron}")))?;
            }
            csv.end_row()?;
            let notes = batches.try_for_each(|batch| {
                for row in model.predictor().transform(&batch.x)?.iter_rows() {
                    row.iter().try_for_each(|&value| csv.number(value))?;
                    csv.end_row()?;
                }
                Ok::<_, Failure>(csv.flush()?)
            })?;
            terminal::notes(notes);
            Ok(())
        })
    }
}
