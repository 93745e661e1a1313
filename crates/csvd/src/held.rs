//! Rows that are kept as they came, and the exact route through them.

use linalg_core::parallel;
use linalg_core::{Matrix, MatrixView, Qr, Svd, norm, product};

use crate::marginals::{Marginals, Pair, scale_columns};
use crate::plan::Plan;
use crate::triplets::Modes;
use crate::{Result, Route, Triplets};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Held {
    pub(crate) x: Matrix,
    pub(crate) y: Matrix,
    /// Whether they only stand in for the rows that came, with the same sums.
    pub(crate) is_pooled: bool,
}

impl Held {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self::of(Matrix::zeros(0, plan.x_cols), Matrix::zeros(0, plan.y_cols))
    }

    pub(crate) fn of(x: Matrix, y: Matrix) -> Self {
        Self {
            x,
            y,
            is_pooled: false,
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
        self.is_pooled &= rows.n_rows() == 0;
        self.x.append_rows(rows.x)?;
        Ok(self.y.append_rows(rows.y)?)
    }

    /// With `X~' = Qx Rx` and `Y~' = Qy Ry`, the sum `X~' Y~` has the singular values of the small
    /// `Rx Ry' = F S G'`. Its vectors follow without `Qx` or `Qy`: `U S = X~' Ry' G`, `V S = Y~' Rx' F`.
    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        let (x, y) = (
            Bands {
                plan,
                rows: self.x.view(),
                weights: plan.weights(0),
            },
            Bands {
                plan,
                rows: self.y.view(),
                weights: plan.weights(1),
            },
        );
        let (x_factor, y_factor) =
            parallel::join(|| x.triangular_factor(), || y.triangular_factor());
        let ((rx, mut marginals), (ry, y_marginals)) = (x_factor?, y_factor?);
        marginals.y = y_marginals.x;
        let core = Svd::new(product(rx.view(), ry.t())?.view())?;
        let (left, right) =
            parallel::join(|| x.vectors(&ry, core.v()), || y.vectors(&rx, core.u()));
        let (left, right) = (left?, right?);
        let modes = Modes {
            left: left.view(),
            values: core.values(),
            right: right.view(),
            total: Some(norm(core.values())),
        };
        Ok(Triplets::new(plan, &marginals, Route::Rows, modes))
    }
}

/// One side's `X~`, made a band of columns at a time so that the rows are never copied whole.
struct Bands<'a> {
    plan: &'a Plan,
    rows: MatrixView<'a>,
    weights: Option<&'a [f64]>,
}

impl Bands<'_> {
    /// Rows of zeros make up the number when there are fewer rows than modes.
    fn height(&self) -> usize {
        (self.rows.n_rows() + 1).max(self.plan.modes())
    }

    /// Each band, and its marginals as those of a stream x beside an empty y.
    fn iter(&self) -> impl Iterator<Item = Result<(Matrix, Marginals)>> {
        let (width, n_cols) = ((2 * self.height()).max(1024), self.rows.n_cols());
        (0..n_cols).step_by(width).map(move |start| {
            let pair = Pair {
                x: self.rows.cols(start..n_cols.min(start + width)),
                y: self.rows.cols(0..0),
            };
            let plan = Plan {
                x_cols: pair.x.n_cols(),
                y_cols: 0,
                ..self.plan.clone()
            };
            let (mut band, mut empty) = (
                Matrix::zeros(self.height(), plan.x_cols),
                Matrix::zeros(self.height(), 0),
            );
            let mut marginals = Marginals::new(&plan);
            marginals.absorb(&plan, pair.split_at(0).into(), (&mut band, &mut empty))?;
            let weights = self.weights.map(|all| &all[start..start + plan.x_cols]);
            if let Some(factors) = marginals.x.factors(&plan, weights) {
                scale_columns(band.view_mut(), &factors);
            }
            Ok((band, marginals))
        })
    }

    /// The `R` of `X~' = Q R`, and the marginals of all the columns.
    fn triangular_factor(&self) -> Result<(Matrix, Marginals)> {
        let (mut r, mut all) = (
            Matrix::zeros(0, self.height()),
            Marginals::new(&Plan {
                x_cols: 0,
                y_cols: 0,
                ..self.plan.clone()
            }),
        );
        for band in self.iter() {
            let (band, marginals) = band?;
            r.append_rows(band.t())?;
            r = Qr::new(r.view())?.r().clone();
            (all.rows, all.weight) = (marginals.rows, marginals.weight);
            all.x.mean.extend(marginals.x.mean);
            all.x.squares.extend(marginals.x.squares);
        }
        Ok((r, all))
    }

    /// This side's singular vectors, from the other side's `R` and its vectors of the small matrix.
    fn vectors(&self, other_r: &Matrix, small: &Matrix) -> Result<Matrix> {
        let weights = product(other_r.t(), small.view().cols(0..self.plan.modes()))?;
        let mut scaled = Matrix::zeros(0, weights.n_cols());
        for band in self.iter() {
            scaled.append_rows(product(band?.0.t(), weights.view())?.view())?;
        }
        orthonormalize(&scaled)
    }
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
