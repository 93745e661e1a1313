//! The few training rows that a model keeps, to explain its predictions against.

use ferrelm_table::records::{Field, Records, Schema, UNSEEN};
use linalg_core::Matrix;
use serde::{Deserialize, Serialize};

const MOST_ROWS: usize = 100;
/// Wide rows are fewer, down to `LEAST_ROWS`, so that the model file stays small.
const MOST_CELLS: usize = 100_000;
const LEAST_ROWS: usize = 10;

/// In a random order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Background(Vec<Row>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    /// JSON has no NaN.
    values: Vec<Option<f64>>,
    sparse: Vec<(u32, f64)>,
    exposure: Option<f64>,
}

impl Background {
    /// The first of the rows of `sample` that `order` names.
    pub(super) fn new(sample: &Records, order: &[usize]) -> Self {
        let width = sample.values.n_cols() + sample.sparse.n_entries() / order.len().max(1);
        let count = (MOST_CELLS / width.max(1)).clamp(LEAST_ROWS, MOST_ROWS);
        let present = |value: &f64| Some(*value).filter(|value| !value.is_nan());
        let row = |&i: &usize| Row {
            values: sample.values.row(i).iter().map(present).collect(),
            sparse: sample.sparse.row(i).to_vec(),
            exposure: sample.exposures.get(i).copied(),
        };
        Self(order.iter().take(count).map(row).collect())
    }

    pub(super) fn records(&self, n_values: usize) -> Records {
        let value = |i: usize, j: usize| self.0[i].values[j].unwrap_or(f64::NAN);
        let mut records = Records::new(Matrix::from_fn(self.0.len(), n_values, value));
        for row in &self.0 {
            records.sparse.push(row.sparse.iter().copied());
            records.exposures.extend(row.exposure);
        }
        records
    }

    pub(super) fn fits(&self, schema: &Schema) -> bool {
        let is_allowed = |(field, value): (&Field, &Option<f64>)| match (*field, *value) {
            (Field::Category { levels, other, .. }, Some(level)) => {
                level == UNSEEN || (0.0..(levels + usize::from(other)) as f64).contains(&level)
            }
            _ => value.is_none_or(f64::is_finite),
        };
        let dense: Vec<_> = schema.fields().iter().filter(|f| !f.is_sparse()).collect();
        self.0.iter().all(|row| {
            row.values.len() == dense.len()
                && dense.iter().copied().zip(&row.values).all(is_allowed)
                && row.sparse.is_sorted_by(|a, b| a.0 < b.0)
                && (row.sparse.last()).is_none_or(|last| (last.0 as usize) < schema.n_sparse())
        })
    }

    /// With a share `part` of its rows from `other`.
    pub(super) fn merged(&self, other: &Self, part: f64) -> Self {
        let count = self.0.len().max(other.0.len());
        let theirs = ((part * count as f64).round() as usize).min(other.0.len());
        let ours = self.0.iter().take(count - theirs);
        Self(ours.chain(&other.0[..theirs]).cloned().collect())
    }
}
