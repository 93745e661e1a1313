use linalg_core::Matrix;

use crate::Task;
use crate::sample::Sample;

/// Training rows, with predictions from fits that did not see them.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct HeldOut {
    pub predictions: Matrix,
    /// As in records: classes are one column, of their positions.
    pub targets: Matrix,
    pub weights: Vec<f64>,
    /// Empty if there are none.
    pub exposures: Vec<f64>,
    /// The ends of the 90% intervals of numbers.
    pub bounds: Option<(Matrix, Matrix)>,
    /// Their places in the sample.
    pub(crate) rows: Vec<usize>,
}

impl HeldOut {
    /// Of these `rows` of the sample.
    pub(crate) fn new(
        sample: &Sample,
        rows: &[usize],
        predictions: Matrix,
        bounds: Option<(Matrix, Matrix)>,
    ) -> Self {
        let records = sample.records.select(rows);
        let class = |i, _| crate::source::class_of(&records, i, sample.n_outputs()) as f64;
        Self {
            rows: rows.to_vec(),
            predictions,
            weights: (0..rows.len()).map(|i| records.weight(i)).collect(),
            targets: match sample.task {
                Task::Classify => Matrix::from_fn(rows.len(), 1, class),
                _ => records.targets,
            },
            exposures: records.exposures,
            bounds,
        }
    }
}
