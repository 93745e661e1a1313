//! Rows that are kept as they came, and the exact route through them.

use linalg_core::{Matrix, MatrixView, Qr, Svd, norm, product};

use crate::marginals::{Marginals, Pair, standardize};
use crate::params::Plan;
use crate::triplets::Modes;
use crate::{Result, Route, Triplets};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Held {
    pub(crate) x: Matrix,
    pub(crate) y: Matrix,
}

impl Held {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self {
            x: Matrix::zeros(0, plan.x_cols),
            y: Matrix::zeros(0, plan.y_cols),
        }
    }

    pub(crate) fn rows(&self) -> Pair<'_> {
        Pair {
            x: self.x.view(),
            y: self.y.view(),
        }
    }

    /// Adds rows whose cells have been checked.
    pub(crate) fn append(&mut self, rows: Pair<'_>) -> Result<()> {
        self.x.append_rows(rows.x)?;
        Ok(self.y.append_rows(rows.y)?)
    }

    /// With `X~' = Qx Rx` and `Y~' = Qy Ry`, the sum `X~' Y~` has the singular values of the small
    /// `Rx Ry' = F S G'`. Its vectors follow without `Qx` or `Qy`: `U S = X~' Ry' G`, `V S = Y~' Rx' F`.
    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        // Rows of zeros make up the number when there are fewer rows than modes.
        let height = (self.x.n_rows() + 1).max(plan.modes());
        let (mut x, mut y) = (
            Matrix::zeros(height, plan.x_cols),
            Matrix::zeros(height, plan.y_cols),
        );
        let mut marginals = Marginals::new(plan);
        marginals.absorb(plan, self.rows().split_at(0).into(), (&mut x, &mut y))?;
        if plan.params.standardize {
            standardize(x.view_mut(), &marginals.x);
            standardize(y.view_mut(), &marginals.y);
        }
        let (rx, ry) = rayon::join(|| triangular_factor(x.t()), || triangular_factor(y.t()));
        let (rx, ry) = (rx?, ry?);
        let core = Svd::new(product(rx.view(), ry.t())?.view())?;
        let vectors = |rows: &Matrix, r: &Matrix, small: &Matrix| {
            let weights = product(r.t(), small.view().cols(0..plan.modes()))?;
            orthonormalize(&product(rows.t(), weights.view())?)
        };
        let (left, right) = (vectors(&x, &ry, core.v())?, vectors(&y, &rx, core.u())?);
        let modes = Modes {
            left: left.view(),
            values: core.values(),
            right: right.view(),
            total: Some(norm(core.values())),
        };
        Ok(Triplets::new(plan, &marginals, Route::Rows, modes))
    }
}

/// The `R` of a tall matrix, found a band of rows at a time so that no `Q` of full height is held.
fn triangular_factor(tall: MatrixView<'_>) -> Result<Matrix> {
    let band = (4 * tall.n_cols()).max(1024);
    let mut r = Matrix::zeros(0, tall.n_cols());
    for start in (0..tall.n_rows()).step_by(band) {
        r.append_rows(tall.rows(start..tall.n_rows().min(start + band)))?;
        r = Qr::new(r.view())?.r().clone();
    }
    Ok(r)
}

/// Scales orthogonal columns to length 1, keeping their signs, and replaces columns of zeros.
fn orthonormalize(columns: &Matrix) -> Result<Matrix> {
    let qr = Qr::new(columns.view())?;
    Ok(Matrix::from_fn(
        columns.n_rows(),
        columns.n_cols(),
        |i, j| qr.q()[(i, j)] * qr.r()[(j, j)].signum(),
    ))
}
