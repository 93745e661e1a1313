//! Rows to compare with, in the place of those of training.

use ferrelm_table::records::Records;

use super::columns::Tallies;
use super::{Distribution, predictions};
use crate::model::drawn::Drawn;
use crate::{Model, Result};

/// The rows that the bins are counted on, and the most cells in them.
const MOST_ROWS: usize = 100_000;
const MOST_CELLS: usize = 4 << 20;

pub(crate) struct Reference<'a> {
    model: &'a Model,
    columns: Tallies,
    drawn: Drawn,
}

impl<'a> Reference<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        let (schema, n_outputs) = (model.encoder().schema(), model.encoder().n_outputs());
        let most = (MOST_CELLS / (schema.n_values() + n_outputs)).clamp(100, MOST_ROWS);
        Self {
            model,
            columns: Tallies::new(model.encoder()),
            drawn: Drawn::new(most),
        }
    }

    pub(crate) fn add(&mut self, records: &Records) -> Result<()> {
        self.columns
            .add(records, &Vec::from_iter(0..records.n_rows()));
        self.drawn.add(records)
    }

    /// Those of the columns, and that of the predictions.
    pub(crate) fn distributions(self) -> Result<(Vec<Distribution>, Distribution)> {
        let (sample, model) = (
            self.drawn.into_ordered().ok_or(elm::Error::NoRows)?,
            self.model,
        );
        let predicted = model
            .predictor()
            .predict_records(model.encoder().schema(), &sample)?;
        Ok((
            self.columns.distributions(&sample, &[]),
            predictions::distribution(model.task(), &predicted),
        ))
    }
}
