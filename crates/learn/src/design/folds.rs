use linalg_core::Matrix;

use crate::Result;
use crate::calibration::OutOfFold;
use crate::rows::Rows;

/// Rows to fit on, and other rows to score on. Whatever reads the targets is learned again in each fold.
pub(crate) struct Fold {
    pub train: Rows,
    pub held: Rows,
}

/// The held-out rows of all folds together, given each fold's outputs.
pub(crate) fn pool<'a>(
    folds: &[Fold],
    outputs: impl IntoIterator<Item = &'a Matrix>,
) -> Result<OutOfFold> {
    let empty = Matrix::zeros(0, folds[0].held.y.n_cols());
    let mut pooled = OutOfFold {
        outputs: empty.clone(),
        y: empty,
        weights: Vec::new(),
    };
    for (fold, outputs) in folds.iter().zip(outputs) {
        pooled.outputs.append_rows(outputs.view())?;
        pooled.y.append_rows(fold.held.y.view())?;
        pooled.weights.extend(&fold.held.weights);
    }
    Ok(pooled)
}

impl OutOfFold {
    /// The errors, each times the root of its row's weight.
    pub(super) fn weighted_errors(&self) -> Vec<f64> {
        let rows = self
            .outputs
            .iter_rows()
            .zip(self.y.iter_rows())
            .zip(&self.weights);
        rows.flat_map(|((outputs, y), weight)| {
            outputs
                .iter()
                .zip(y)
                .map(move |(output, y)| (output - y) * weight.sqrt())
        })
        .collect()
    }

    pub(crate) fn squared_error(&self) -> f64 {
        self.weighted_errors()
            .iter()
            .map(|error| error * error)
            .sum()
    }
}

/// The first of `errors` that is within a fraction `tolerance` of the least.
pub(super) fn first_near_best(errors: &[f64], tolerance: f64) -> usize {
    let least = errors.iter().copied().fold(f64::MAX, f64::min);
    errors
        .iter()
        .position(|&error| error <= least * (1.0 + tolerance))
        .unwrap_or(0)
}
