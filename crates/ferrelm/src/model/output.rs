//! What a model can give for rows that are encoded, as the front ends ask for it.

use ferrelm_table::{Task, records::Records};
use linalg_core::Matrix;

use super::Model;
use crate::{Error, Result};

/// What to compute for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// The probability of each class, or the value of each target.
    Values,
    /// The raw output of the ensemble.
    Scores,
    /// The hidden outputs.
    Hidden,
    /// For each target in turn: its value, the two ends of the interval if any, and the quantiles.
    Bounds {
        /// The share of rows that it should cover.
        interval: Option<f64>,
        /// Their levels.
        quantiles: Vec<f64>,
    },
}

impl Output {
    pub(super) fn interval(level: f64) -> Self {
        Self::Bounds {
            interval: Some(level),
            quantiles: Vec::new(),
        }
    }

    /// Refuses what `model` cannot give for any rows.
    pub fn check(&self, model: &Model) -> Result<()> {
        let Self::Bounds {
            interval,
            quantiles,
        } = self
        else {
            return Ok(());
        };
        if model.task() == Task::Classify {
            return Err(Error::Options(
                "intervals and quantiles are for regression, and this model predicts classes"
                    .into(),
            ));
        }
        Ok(model.predictor.check_bounds(*interval, quantiles)?)
    }
}

impl Model {
    /// A row of `output` for each of `records`.
    pub fn output(&self, output: &Output, records: &Records) -> Result<Matrix> {
        let (schema, predictor) = (self.encoder.schema(), &self.predictor);
        let (interval, quantiles) = match output {
            Output::Values => return Ok(predictor.predict_records(schema, records)?),
            Output::Scores => return Ok(predictor.scores(schema, records)?),
            Output::Hidden => return Ok(predictor.transform(schema, records)?),
            Output::Bounds {
                interval,
                quantiles,
            } => (interval, quantiles),
        };
        output.check(self)?;
        let mut parts = vec![predictor.predict_records(schema, records)?];
        parts.extend(predictor.bounds(schema, records, *interval, quantiles)?);
        let width = parts.len() * predictor.n_outputs();
        let cell = |i, j: usize| parts[j % parts.len()][(i, j / parts.len())];
        Ok(Matrix::from_fn(records.n_rows(), width, cell))
    }
}
