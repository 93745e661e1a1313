use super::Note;
use ferrelm_table::{Cell, Task};
use linalg_core::Matrix;

use super::{Data, Model, Output};
use crate::{Error, Result};

/// The prediction for one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction<'a> {
    label: Option<&'a str>,
    values: Vec<f64>,
}

impl<'a> Prediction<'a> {
    /// The class that the model [decides](Model::decide) on, as it was typed; `None` for regression.
    pub fn label(&self) -> Option<&'a str> {
        self.label
    }

    /// The probability of each class, or the value of each target.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// The predictions for a table, one for each row.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    labels: Vec<&'a str>,
    values: Matrix,
    bounds: Vec<Matrix>,
    notes: Vec<Note>,
}

impl<'a> Predictions<'a> {
    /// The class that the model [decides](Model::decide) on for each row. Empty for regression.
    pub fn labels(&self) -> Vec<&'a str> {
        self.labels.clone()
    }

    /// For each row, the probability of each class or the value of each target.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// The low and the high ends of the intervals, or each quantile, if they were asked for.
    /// Each has the shape of the values.
    pub fn bounds(&self) -> &[Matrix] {
        &self.bounds
    }

    /// What the user should know, such as that a column is unlike that of training.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }
}

impl Model {
    /// Predicts for one row, given as the names and values of its input columns in any order.
    ///
    /// A value is a number, a text, or `None` if it is missing; a [`Cell`] is any of them. A category
    /// that training did not have counts as none of the known ones. For rows that are already encoded,
    /// [`Predictor::predict_row`](crate::learn::Predictor::predict_row) allocates nothing.
    pub fn predict_row<'v, N: AsRef<str>, V: Into<Cell<'v>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Prediction<'_>> {
        let values = self.output(&Output::Values, &self.encoder.record(row, self.layout())?)?;
        Ok(self.prediction(values.into_vec()))
    }

    pub(super) fn prediction(&self, values: Vec<f64>) -> Prediction<'_> {
        Prediction {
            label: self.label(&values),
            values,
        }
    }

    fn label(&self, values: &[f64]) -> Option<&str> {
        (self.task() == Task::Classify).then(|| &*self.labels()[self.decide(values)])
    }

    /// Predicts for every row of a table. Columns are matched by name, and the target need not be there.
    pub fn predict(&self, data: impl Into<Data>) -> Result<Predictions<'_>> {
        self.predictions(data.into(), &Output::Values, 0)
    }

    /// Also gives each row an interval, as two [bounds](Predictions::bounds). The intervals cover a
    /// share `level` of the values.
    pub fn predict_interval(&self, data: impl Into<Data>, level: f64) -> Result<Predictions<'_>> {
        self.predictions(data.into(), &Output::interval(level), 2)
    }

    /// Also gives each row's quantile at each of `levels`, as [bounds](Predictions::bounds). They never cross.
    pub fn predict_quantiles(
        &self,
        data: impl Into<Data>,
        levels: &[f64],
    ) -> Result<Predictions<'_>> {
        let output = Output::Bounds {
            interval: None,
            quantiles: levels.to_vec(),
        };
        self.predictions(data.into(), &output, levels.len())
    }

    fn predictions(&self, data: Data, output: &Output, n_bounds: usize) -> Result<Predictions<'_>> {
        output.check(self)?;
        let (n_outputs, step) = (self.encoder.n_outputs(), 1 + n_bounds);
        let mut all = Matrix::zeros(0, n_outputs * step);
        let notes = self.batches(data)?.try_for_each_records(|_, _, records| {
            Ok::<_, Error>(all.append_rows(self.output(output, records)?.view())?)
        })?;
        let part = |k| Matrix::from_fn(all.n_rows(), n_outputs, |i, j| all[(i, j * step + k)]);
        let bounds = (1..step).map(part).collect();
        let values = if n_bounds > 0 { part(0) } else { all };
        Ok(Predictions {
            labels: (values.iter_rows())
                .filter_map(|row| self.label(row))
                .collect(),
            values,
            bounds,
            notes,
        })
    }
}
