use std::ops::Range;

use ferrelm_table::{Binding, Cell, Frame, Header, Table};
use linalg_core::Matrix;

use super::{Data, Model, data::Passes};
use crate::{Error, Result};

/// The prediction for one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction<'a> {
    labels: &'a [String],
    values: Vec<f64>,
}

impl<'a> Prediction<'a> {
    /// The most probable class, as it was typed; `None` for regression.
    pub fn label(&self) -> Option<&'a str> {
        self.labels
            .get(elm::largest(&self.values))
            .map(String::as_str)
    }

    /// The probability of each class, or the value of each target.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// The predictions for a table, one for each row.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    labels: &'a [String],
    values: Matrix,
    notes: Vec<String>,
}

impl<'a> Predictions<'a> {
    /// The most probable class of each row, as it was typed. Empty for regression.
    pub fn labels(&self) -> Vec<&'a str> {
        self.values
            .iter_rows()
            .filter_map(|row| self.labels.get(elm::largest(row)))
            .map(String::as_str)
            .collect()
    }

    /// For each row, the probability of each class or the value of each target.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// What the user should know, such as that some categories were new.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// A table that is being read once, and encoded for a model, in bounded memory.
#[derive(Debug)]
pub struct Batches<'a> {
    table: Table,
    pub(super) binding: Binding<'a>,
    max_rows: usize,
}

/// Some consecutive rows of a table.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// The frame that they are in.
    pub frame: &'a Frame,
    /// Their indices in it.
    pub rows: Range<usize>,
    /// Their inputs, for the model's [predictor](Model::predictor).
    pub x: Matrix,
}

impl Batches<'_> {
    /// The columns of the table.
    pub fn header(&self) -> &Header {
        self.table.header()
    }

    /// Keeps the cells of a column as they were typed, for [`Frame::text`].
    pub fn keep_spelling(&mut self, col: usize) {
        self.table.keep_spelling(col);
    }

    /// Gives every row to `visit`, and returns what the user should know about them. A file with no rows is an error.
    pub fn try_for_each<E: From<ferrelm_table::Error>>(
        mut self,
        mut visit: impl FnMut(Batch<'_>) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        self.table.try_for_each(|frame| {
            (0..frame.n_rows())
                .step_by(self.max_rows)
                .try_for_each(|start| {
                    let rows = start..frame.n_rows().min(start + self.max_rows);
                    visit(Batch {
                        frame,
                        x: self.binding.encode(frame, rows.clone())?,
                        rows,
                    })
                })
        })?;
        Ok([self.table.notes(), &self.binding.notes()].concat())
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
        let mut values = vec![0.0; self.encoder.n_outputs()];
        self.predictor
            .predict_row(&self.encoder.encode_row(row)?, &mut values)?;
        Ok(Prediction {
            labels: self.labels(),
            values,
        })
    }

    /// Predicts for every row of a table. Columns are matched by name, and the target need not be there.
    pub fn predict(&self, data: impl Into<Data>) -> Result<Predictions<'_>> {
        let mut values = Matrix::zeros(0, self.encoder.n_outputs());
        let notes = self.batches(data)?.try_for_each(|batch| {
            Ok::<_, Error>(values.append_rows(self.predictor.predict(&batch.x)?.view())?)
        })?;
        Ok(Predictions {
            labels: self.labels(),
            values,
            notes,
        })
    }

    /// Opens a table to be encoded piece by piece, for predictions that need not all be held, or for
    /// anything else that the predictor gives.
    pub fn batches(&self, data: impl Into<Data>) -> Result<Batches<'_>> {
        let data = data.into();
        // 32 MB at most, even for hidden outputs.
        let cells = data
            .memory
            .map_or(usize::MAX, |bytes| bytes / 64)
            .min(4 << 20);
        let table = data.open(Some(self), Passes::One)?;
        let neurons: usize = self.predictor.network().widths().iter().sum();
        let max_rows = (cells / (self.encoder.n_inputs() + neurons + self.encoder.n_outputs()))
            .clamp(16, 8192);
        Ok(Batches {
            binding: self.encoder.bind(table.header())?,
            table,
            max_rows,
        })
    }
}
