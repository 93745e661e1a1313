use linalg_core::{Matrix, MatrixView, Store, gemm};
use rayon::prelude::*;

use crate::error::check_size;
use crate::marginals::{Columns, Marginals};
use crate::params::Plan;
use crate::{Error, Result, Route};

/// The leading singular triplets of a cross-covariance, largest first.
///
/// The values are those of the sample cross-covariance: divided by N - 1 when it is centred and
/// nothing is forgotten, and otherwise by the sum of the weights. In each left vector the entry of
/// largest magnitude is positive.
#[derive(Clone, Debug, PartialEq)]
pub struct Triplets(pub(crate) Parts);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Parts {
    pub(crate) route: Route,
    pub(crate) rows: u64,
    pub(crate) values: Vec<f64>,
    pub(crate) fractions: Option<Vec<f64>>,
    pub(crate) tail_ratio: Option<f64>,
    pub(crate) x: Projection,
    pub(crate) y: Projection,
}

/// Scores are `((row - mean) / scale) vectors`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Projection {
    pub(crate) mean: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    pub(crate) vectors: Matrix,
}

/// At least `k` triplets of the sum of products or, if standardised, of the correlation.
pub(crate) struct Modes<'a> {
    pub(crate) left: MatrixView<'a>,
    pub(crate) values: &'a [f64],
    pub(crate) right: MatrixView<'a>,
    /// The Frobenius norm of the whole matrix, if it is known.
    pub(crate) total: Option<f64>,
}

impl Triplets {
    pub(crate) fn new(plan: &Plan, marginals: &Marginals, route: Route, modes: Modes<'_>) -> Self {
        let (k, divisor, standardized) = (
            plan.modes(),
            marginals.divisor(plan),
            plan.params.standardize,
        );
        let largest = |j| {
            modes.left.col(j).fold(
                0.0,
                |best: f64, v| if v.abs() > best.abs() { v } else { best },
            )
        };
        let signs: Vec<f64> = (0..k).map(|j| largest(j).signum()).collect();
        let projection = |columns: &Columns, vectors: MatrixView<'_>| Projection {
            mean: columns.mean.clone(),
            scale: (columns
                .squares
                .iter()
                .map(|squares| (squares / divisor).sqrt()))
            .map(|spread| {
                if standardized && spread > 0.0 {
                    spread
                } else {
                    1.0
                }
            })
            .collect(),
            // Adding zero turns -0 into 0.
            vectors: Matrix::from_fn(vectors.n_rows(), k, |i, j| signs[j] * vectors[(i, j)] + 0.0),
        };
        let leading = &modes.values[..k];
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        // A last value at rounding level means that the whole spectrum fits.
        let last = modes
            .values
            .last()
            .copied()
            .filter(|&last| last > 1e-12 * leading[0])
            .unwrap_or(0.0);
        Self(Parts {
            route,
            rows: marginals.rows,
            values: leading
                .iter()
                .map(|s| if standardized { *s } else { s / divisor })
                .collect(),
            fractions: modes
                .total
                .map(|total| leading.iter().map(|&s| ratio(s, total).powi(2)).collect()),
            tail_ratio: (route == Route::Tracked && modes.total.is_none())
                .then(|| ratio(last, leading[k - 1])),
            x: projection(&marginals.x, modes.left),
            y: projection(&marginals.y, modes.right),
        })
    }

    /// The singular values.
    pub fn values(&self) -> &[f64] {
        &self.0.values
    }

    /// The left vectors, of length 1: a row for each column of x, a column for each mode.
    pub fn left(&self) -> &Matrix {
        &self.0.x.vectors
    }

    /// The right vectors, of length 1: a row for each column of y, a column for each mode.
    pub fn right(&self) -> &Matrix {
        &self.0.y.vectors
    }

    /// The number of pairs of rows that they come from.
    pub fn n_rows(&self) -> u64 {
        self.0.rows
    }

    /// How they were computed.
    pub fn route(&self) -> Route {
        self.0.route
    }

    /// Each squared value as a fraction of the sum of all the squared singular values, or `None`
    /// where that sum is not known: for a tracker below full rank, and for a rule run per sample.
    pub fn squared_covariance_fractions(&self) -> Option<&[f64]> {
        self.0.fractions.as_deref()
    }

    /// For a tracker below full rank, its last working value over the last value given here.
    pub fn tail_ratio(&self) -> Option<f64> {
        self.0.tail_ratio
    }

    /// Whether the tracker cuts off so much (a [tail ratio](Self::tail_ratio) above 0.2) that a larger
    /// [working rank](crate::CrossSvdParams::working_rank) may change the answer.
    pub fn rank_looks_small(&self) -> bool {
        self.0.tail_ratio.is_some_and(|ratio| ratio > 0.2)
    }

    /// What is subtracted from each column of x: zeros if it is not centred.
    pub fn x_mean(&self) -> &[f64] {
        &self.0.x.mean
    }

    /// What is subtracted from each column of y.
    pub fn y_mean(&self) -> &[f64] {
        &self.0.y.mean
    }

    /// What each column of x is then divided by: 1 if it is constant or not standardised.
    pub fn x_scale(&self) -> &[f64] {
        &self.0.x.scale
    }

    /// What each column of y is then divided by.
    pub fn y_scale(&self) -> &[f64] {
        &self.0.y.scale
    }

    /// The scores of rows of x, with a column for each mode.
    pub fn transform_x<'a>(&self, x: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        self.0.x.scores(x.into(), "x", "columns of x")
    }

    /// The scores of rows of y, with a column for each mode.
    pub fn transform_y<'a>(&self, y: impl Into<MatrixView<'a>>) -> Result<Matrix> {
        self.0.y.scores(y.into(), "y", "columns of y")
    }
}

impl Projection {
    fn scores(
        &self,
        rows: MatrixView<'_>,
        name: &'static str,
        columns: &'static str,
    ) -> Result<Matrix> {
        const BAND: usize = 64;
        check_size(columns, self.mean.len(), rows.n_cols())?;
        rows.check_finite(name)?;
        let k = self.vectors.n_cols();
        let mut scores = Matrix::zeros(rows.n_rows(), k);
        scores
            .as_mut_slice()
            .par_chunks_mut(BAND * k)
            .enumerate()
            .try_for_each(|(band, out)| {
                let height = out.len() / k;
                let mut centred = rows.rows(band * BAND..band * BAND + height).to_matrix();
                for i in 0..height {
                    let cells = centred
                        .row_mut(i)
                        .iter_mut()
                        .zip(&self.mean)
                        .zip(&self.scale);
                    cells.for_each(|((v, mean), scale)| *v = (*v - mean) / scale);
                }
                let out = linalg_core::MatrixViewMut::from_row_major(out, height, k)?;
                gemm(out, Store::Replace, centred.view(), self.vectors.view())
            })?;
        scores
            .view()
            .check_finite("scores")
            .map_err(|_| Error::Overflow)?;
        Ok(scores)
    }
}
