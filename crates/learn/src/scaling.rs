//! From encoded rows to the rows that the hidden layers see.

use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, gemm, product};
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};

use super::rows::Rows;
use super::{check_size, unsuitable};
use crate::Result;
use elm::scaling::Column;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub inputs: Vec<Column>,
    /// A column for each mode that the scaled inputs are projected on.
    pub modes: Option<Matrix>,
}

impl Scaling {
    pub(crate) fn fit(x: &Matrix, weights: &[f64], column: fn(&[f64], &[f64]) -> Column) -> Self {
        Self {
            inputs: Column::each(x, weights, column),
            modes: None,
        }
    }

    /// The same scaling, with `k` modes found on `rows`. They read the targets, so each fold finds its own.
    pub(crate) fn reduced(&self, k: Option<usize>, rows: &Rows, units: &[Column]) -> Result<Self> {
        let modes = |k| {
            leading_modes(
                &Column::apply_each(&self.inputs, rows.x.view()),
                &Column::apply_each(units, rows.y.view()),
                k,
            )
        };
        Ok(Self {
            inputs: self.inputs.clone(),
            modes: k.map(modes).transpose()?,
        })
    }

    /// The same scaling, with each input multiplied by its factor at the end.
    pub(crate) fn stretched(mut self, factors: &[f64]) -> Self {
        self.inputs
            .iter_mut()
            .zip(factors)
            .for_each(|(column, &factor)| column.stretch = factor);
        self
    }

    pub(crate) fn n_features(&self) -> usize {
        self.modes
            .as_ref()
            .map_or(self.inputs.len(), Matrix::n_cols)
    }

    /// Checks what was loaded.
    pub(crate) fn validate(&self) -> Result<()> {
        let rows = self
            .modes
            .as_ref()
            .map_or(self.inputs.len(), Matrix::n_rows);
        check_size("scaled inputs", rows, self.inputs.len())?;
        Ok(Column::validate_each(&self.inputs)?)
    }

    fn check(&self, x: MatrixView<'_>) -> Result<()> {
        check_size("columns of x", self.inputs.len(), x.n_cols())?;
        Ok(x.check_finite("x")?)
    }

    pub(crate) fn features(&self, x: MatrixView<'_>) -> Result<Matrix> {
        self.check(x)?;
        let scaled = Column::apply_each(&self.inputs, x);
        Ok(match &self.modes {
            Some(modes) => product(scaled.view(), modes.view())?,
            None => scaled,
        })
    }

    /// The features of one row, at the end of `scratch`.
    pub(crate) fn row_features<'s>(
        &self,
        x: &[f64],
        scratch: &'s mut Vec<f64>,
    ) -> Result<&'s [f64]> {
        self.check(MatrixView::from_row(x))?;
        scratch.clear();
        scratch.extend(
            x.iter()
                .zip(&self.inputs)
                .map(|(&value, column)| column.apply(value)),
        );
        let Some(modes) = &self.modes else {
            return Ok(scratch);
        };
        scratch.resize(x.len() + modes.n_cols(), 0.0);
        let (scaled, scores) = scratch.split_at_mut(x.len());
        gemm(
            MatrixViewMut::from_row_major(scores, 1, modes.n_cols())?,
            Store::Replace,
            MatrixView::from_row(scaled),
            modes.view(),
        )?;
        Ok(scores)
    }

    /// Shares of the features, as shares of the inputs.
    pub(crate) fn input_shares(&self, shares: Vec<f64>) -> Vec<f64> {
        let Some(modes) = &self.modes else {
            return shares;
        };
        let lengths: Vec<f64> = (0..modes.n_cols())
            .map(|k| modes.view().col(k).map(|u| u * u).sum())
            .collect();
        modes
            .iter_rows()
            .map(|row| {
                (0..row.len())
                    .map(|k| shares[k] * row[k] * row[k] / lengths[k])
                    .sum()
            })
            .collect()
    }
}

/// The left singular vectors of the cross-covariance, scaled to give scores of unit variance.
fn leading_modes(x: &Matrix, y: &Matrix, k: usize) -> Result<Matrix> {
    let most = x.n_cols().min(y.n_cols());
    if k > most {
        let cause = format!(
            "cannot reduce to {k} modes: {} inputs and {} targets or classes share at most {most}",
            x.n_cols(),
            y.n_cols()
        );
        return Err(unsuitable(
            cause,
            advice!["pass a smaller {}", Setting::Reduce],
        ));
    }
    let triplets = csvd::CrossSvd::params()
        .modes(k)
        .method(csvd::Method::Exact)
        .fit(x, y);
    let triplets = triplets.map_err(|error| {
        unsuitable(
            format!("cannot reduce the inputs: {error}"),
            advice!["leave out {}", Setting::Reduce],
        )
    })?;
    let modes = triplets.left();
    let scores = Column::each(
        &product(x.view(), modes.view())?,
        &vec![1.0; x.n_rows()],
        Column::standardising,
    );
    // A mode along which the rows hardly vary is rounding error, and is not magnified.
    Ok(Matrix::from_fn(modes.n_rows(), k, |i, j| {
        modes[(i, j)] / scores[j].scale.max(1e-3 * scores[0].scale)
    }))
}
