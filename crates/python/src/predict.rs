//! A model's outputs for an array or a frame, with notes on how the rows differ from training.

use ferrelm::front::{Watch, short};
use ferrelm::table::{self, records::Records};
use ferrelm::{Matrix, MatrixView, Model, elm};
use ferrelm::{Note, Output};
use pyo3::prelude::*;

use crate::arrays::{Array, in_pieces, view};
use crate::error::{Failure, Result};
use crate::frame::Frame;
use crate::threads::run;

/// Arithmetic that takes as long as one neuron's activation.
const ACTIVATION_FLOPS: usize = 50;

#[derive(FromPyObject)]
pub(crate) enum Inputs<'py> {
    /// Finite numbers that need no encoding.
    Plain(Array<'py>),
    Frame(Bound<'py, Frame>),
}

/// What to give for each row.
pub(crate) struct Query<'a> {
    pub(crate) model: &'a Model,
    pub(crate) output: Output,
    /// Whether to give the position of the class, in place of the probabilities.
    pub(crate) decides: bool,
}

impl Query<'_> {
    pub(crate) fn answer(
        &self,
        py: Python<'_>,
        x: &Inputs<'_>,
        threads: usize,
    ) -> Result<(Matrix, Vec<Note>)> {
        self.output.check(self.model)?;
        let mut all = Matrix::default();
        let notes = match x {
            Inputs::Plain(x) => self.of_array(py, view(x)?, threads, &mut all)?,
            Inputs::Frame(frame) => {
                let (table, n_rows) = (frame.get().take()?, frame.get().n_rows);
                run(py, threads, |observer| {
                    let batches = self.model.batches_of(table)?;
                    batches.try_for_each_records(|_, rows, records| {
                        elm::Error::check_progress(observer, "rows", rows.start, n_rows)?;
                        self.append(records, &mut all)
                    })
                })?
            }
        };
        Ok((all, notes.into_iter().filter(is_news).collect()))
    }

    fn of_array(
        &self,
        py: Python<'_>,
        x: MatrixView<'_>,
        threads: usize,
        all: &mut Matrix,
    ) -> Result<Vec<Note>> {
        let (mut watch, predictor) = (self.model.watch(), self.model.predictor());
        let mut piece = |rows: std::ops::Range<usize>| {
            let records = Records::new(x.rows(rows.clone()).to_matrix());
            if let Some(watch) = &mut watch {
                watch.add(&records, |row, col| {
                    let value = short(records.values[(row, col)]);
                    format!("{value} at X[{}, {col}]", rows.start + row)
                });
            }
            self.append(&records, all)
        };
        if x.n_rows() == 1 && self.output == Output::Values {
            // Waking the pool would take longer than the row.
            piece(0..1)?;
        } else {
            let neurons = predictor.n_neurons();
            let flops = neurons * (2 * (x.n_cols() + predictor.n_outputs()) + ACTIVATION_FLOPS);
            run(py, threads, |observer| in_pieces(x, flops, observer, piece))?;
        }
        Ok(watch.iter().flat_map(Watch::notes).collect())
    }

    fn append(&self, records: &Records, all: &mut Matrix) -> Result<()> {
        let mut outputs = self.model.output(&self.output, records)?;
        if self.decides {
            let class = |row, _| self.model.decide(outputs.row(row)) as f64;
            outputs = Matrix::from_fn(outputs.n_rows(), 1, class);
        }
        if all.n_rows() == 0 {
            *all = outputs;
            return Ok(());
        }
        all.append_rows(outputs.view()).map_err(Failure::from)
    }
}

/// Columns are always taken so.
pub(crate) fn is_by_position(note: &Note) -> bool {
    matches!(note, Note::Table(table::Note::ByPosition))
}

/// scikit-learn's partial dependence holds a column at a single value.
pub(crate) fn is_news(note: &Note) -> bool {
    !is_by_position(note) && !matches!(note, Note::Drift { is_held: true, .. })
}
