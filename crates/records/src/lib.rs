#![doc = include_str!("../README.md")]

pub mod advice;
mod schema;
mod sparse;
mod task;

use std::ops::ControlFlow;

use linalg_core::{Matrix, SourceError};
pub use schema::{Constraint, Field, PERIODS, Schema, UNSEEN};
pub use sparse::SparseRows;
pub use task::Task;

/// Some rows. A part that the table lacks is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Records {
    /// A column for each field that is not sparse. NaN is missing.
    pub values: Matrix,
    /// A row for each row, if the schema has sparse fields.
    pub sparse: SparseRows,
    /// A column for each target. Classes are one column, of their positions.
    pub targets: Matrix,
    /// Not negative.
    pub weights: Vec<f64>,
    /// Equal for rows that must stay on one side of a split. It is a hash of the group's name.
    pub groups: Vec<u64>,
    /// Finite. Splits train on smaller times, and score larger ones.
    pub times: Vec<f64>,
    /// Above zero. The prediction is a rate times this.
    pub exposures: Vec<f64>,
    /// Finite. Each is added to its row's score on the scale of the link.
    pub offsets: Vec<f64>,
    /// The number in each row's id, if the table has one that is left out. NaN if it has none.
    pub ids: Vec<f64>,
}

impl Records {
    /// Rows that have `values` and nothing else. -0 becomes 0, so that equal values have equal bits.
    pub fn new(mut values: Matrix) -> Self {
        values.as_mut_slice().iter_mut().for_each(|it| *it += 0.0);
        Self {
            targets: Matrix::zeros(values.n_rows(), 0),
            values,
            sparse: SparseRows::default(),
            weights: Vec::new(),
            groups: Vec::new(),
            times: Vec::new(),
            exposures: Vec::new(),
            offsets: Vec::new(),
            ids: Vec::new(),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.values.n_rows()
    }

    /// The weight of a row: 1 if there are none.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    /// The exposure of a row: 1 if there are none.
    pub fn exposure(&self, row: usize) -> f64 {
        self.exposures.get(row).copied().unwrap_or(1.0)
    }

    /// The offset of a row: 0 if there are none.
    pub fn offset(&self, row: usize) -> f64 {
        self.offsets.get(row).copied().unwrap_or(0.0)
    }

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(part: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|&i| part.get(i).copied()).collect()
        }
        Self {
            values: self.values.view().select_rows(rows),
            sparse: self.sparse.select(rows),
            targets: self.targets.view().select_rows(rows),
            weights: pick(&self.weights, rows),
            groups: pick(&self.groups, rows),
            times: pick(&self.times, rows),
            exposures: pick(&self.exposures, rows),
            offsets: pick(&self.offsets, rows),
            ids: pick(&self.ids, rows),
        }
    }

    /// Adds the rows of `other`, which has the same parts.
    pub fn append(&mut self, other: &Self) -> Result<(), linalg_core::Error> {
        // Only some batches of a source may need weights.
        let (before, is_weighted) = (
            self.n_rows(),
            !(self.weights.is_empty() && other.weights.is_empty()),
        );
        self.values.append_rows(other.values.view())?;
        self.targets.append_rows(other.targets.view())?;
        self.sparse.append(&other.sparse);
        if is_weighted {
            self.weights.resize(before, 1.0);
            self.weights
                .extend((0..other.n_rows()).map(|row| other.weight(row)));
        }
        self.groups.extend(&other.groups);
        self.times.extend(&other.times);
        self.exposures.extend(&other.exposures);
        self.offsets.extend(&other.offsets);
        self.ids.extend(&other.ids);
        Ok(())
    }
}

/// Rows with targets, which can be read again and again, always in the same order.
pub trait RecordSource {
    /// What the values stand for.
    fn schema(&self) -> &Schema;

    /// The number of rows in a pass.
    fn n_rows(&self) -> usize;

    /// The number of classes, or of numeric targets.
    fn n_outputs(&self) -> usize;

    /// Shows every row to `visit`, a few MB at a time, until it breaks.
    fn read(
        &mut self,
        visit: &mut dyn FnMut(&Records) -> ControlFlow<()>,
    ) -> Result<(), SourceError>;
}

/// Records that are all at hand, as a source.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct InMemory {
    pub schema: Schema,
    pub records: Records,
    pub n_outputs: usize,
}

impl RecordSource for InMemory {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn n_rows(&self) -> usize {
        self.records.n_rows()
    }

    fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(&Records) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        let _ = visit(&self.records);
        Ok(())
    }
}
