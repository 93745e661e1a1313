use std::path::PathBuf;

use ferrelm::Model;

use crate::{
    failure::{Failure, Result},
    files::{self, CsvArgs},
    model_args::MemoryArg,
    table_args::ReadArgs,
    terminal,
};

/// Write the hidden outputs for each row of a table, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Column hS_D is neuron D of learner S, both from 1.

Examples:
  ferrelm transform sales.model sales.csv -o hidden.csv")]
pub(crate) struct Args {
    /// The model file
    model: PathBuf,
    /// The table; - is standard input
    data: PathBuf,
    #[command(flatten)]
    csv: CsvArgs,
    #[command(flatten)]
    _streams_within_any: MemoryArg,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub(crate) fn run(&self) -> Result {
        files::check_paths(&[&self.model, &self.data], &[&self.csv.output])?;
        let file = files::model_file(&self.model)?;
        self.hidden_outputs(&Model::try_from(&file)?)
    }

    fn hidden_outputs(&self, model: &Model) -> Result {
        let batches = model.batches(files::data(&self.data, &self.read))?;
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
