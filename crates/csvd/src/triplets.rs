use linalg_core::{Matrix, MatrixView, axpy, dot, product};

use crate::findings::{Findings, Links};
use crate::marginals::{Columns, Marginals};
use crate::plan::Plan;
use crate::projection::{Projection, sign_columns};
use crate::{Caution, Error, Result, Route};
use linalg_core::AsMatrix;

/// The leading singular triplets of a cross-covariance, largest first.
///
/// The values are those of the sample cross-covariance: divided by N - 1 when it is centred and
/// nothing is forgotten, and otherwise by the sum of the weights. In each left vector the entry of
/// largest magnitude is positive.
///
/// Those that come from an [`Analysis`](crate::Analysis) also carry what it found.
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
    pub(crate) findings: Findings,
}

/// At least `k` triplets of the sum of products or, if standardised, of the correlation.
pub(crate) struct Modes<'a> {
    pub(crate) left: MatrixView<'a>,
    pub(crate) values: &'a [f64],
    pub(crate) right: MatrixView<'a>,
    /// The Frobenius norm of the whole matrix, if it is known.
    pub(crate) total: Option<f64>,
}

/// For each of the first `k` columns, the sign of its entry of largest magnitude.
pub(crate) fn canonical_signs(vectors: MatrixView<'_>, k: usize) -> Vec<f64> {
    let larger = |best: f64, v: f64| if v.abs() > best.abs() { v } else { best };
    (0..k)
        .map(|j| vectors.col(j).fold(0.0, larger).signum())
        .collect()
}

impl Triplets {
    pub(crate) fn new(plan: &Plan, marginals: &Marginals, route: Route, modes: Modes<'_>) -> Self {
        let (k, divisor, standardized) = (
            plan.modes(),
            marginals.divisor(plan),
            plan.params.standardize,
        );
        let signs = canonical_signs(modes.left, k);
        let projection = |columns: &Columns, vectors: MatrixView<'_>, weights: Option<&[f64]>| {
            let mut vectors = vectors.cols(0..k).to_matrix();
            sign_columns(&mut vectors, &signs);
            Projection {
                mean: columns.mean.clone(),
                scale: columns.scales(plan, divisor),
                filter: weights.map(|w| Matrix::from_fn(w.len(), k, |i, j| w[i] * vectors[(i, j)])),
                vectors,
                empty: Vec::new(),
                baseline: None,
            }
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
            x: projection(&marginals.x, modes.left, plan.weights(0)),
            y: projection(&marginals.y, modes.right, plan.weights(1)),
            findings: Findings::default(),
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

    /// The fewest rows that one of their means comes from. A cycle has a mean for each phase.
    pub fn fewest_averaged(&self) -> u64 {
        (self.0.x.baseline.as_ref()).map_or(self.0.rows, |baseline| baseline.fewest)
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

    /// The scores of rows of x, with a column for each mode. If a trend or a cycle was removed, the
    /// rows count from the first that was fitted: see [`transform_x_from`](Self::transform_x_from).
    pub fn transform_x(&self, x: impl AsMatrix) -> Result<Matrix> {
        self.transform_x_from(x, 0)
    }

    /// The scores of rows of y, with a column for each mode.
    pub fn transform_y(&self, y: impl AsMatrix) -> Result<Matrix> {
        self.transform_y_from(y, 0)
    }

    /// The scores of successive rows of x, of which the first comes `start` rows after the first that was fitted.
    pub fn transform_x_from(&self, x: impl AsMatrix, start: i64) -> Result<Matrix> {
        self.scores(
            0,
            x.as_matrix()?.view(),
            &|i| start.saturating_add(i as i64),
            false,
        )
    }

    /// The same for y.
    pub fn transform_y_from(&self, y: impl AsMatrix, start: i64) -> Result<Matrix> {
        self.scores(
            1,
            y.as_matrix()?.view(),
            &|i| start.saturating_add(i as i64),
            false,
        )
    }

    /// The scores of rows of x, for side 0, or of y. With `gaps`, a row that has a missing cell gets NaN.
    pub fn scores(
        &self,
        side: usize,
        rows: MatrixView<'_>,
        position: &(dyn Fn(usize) -> i64 + Sync),
        gaps: bool,
    ) -> Result<Matrix> {
        [&self.0.x, &self.0.y][side].scores(rows, side, position, gaps)
    }

    /// The y that goes with each row of x, by least squares on the scores of x. It has y's own units,
    /// and NaN in the columns that were left out. `start` is as for [`transform_x_from`](Self::transform_x_from).
    ///
    /// It is an error where the [score correlations](Self::score_correlations) are not known.
    pub fn predict(&self, x: impl AsMatrix, start: i64) -> Result<Matrix> {
        self.predictions(
            x.as_matrix()?.view(),
            &|i| start.saturating_add(i as i64),
            false,
        )
    }

    /// As [`predict`](Self::predict), with the arguments of `scores`.
    pub fn predictions(
        &self,
        x: MatrixView<'_>,
        position: &(dyn Fn(usize) -> i64 + Sync),
        gaps: bool,
    ) -> Result<Matrix> {
        let (links, y) = (self.links().ok_or(Error::NeedsRows("predict"))?, &self.0.y);
        let mut predicted = product(
            self.scores(0, x, position, gaps)?.view(),
            links.regression.t(),
        )?;
        for i in 0..x.n_rows() {
            let row = predicted.row_mut(i);
            axpy(1.0, &y.mean, row);
            if let Some(baseline) = &y.baseline {
                baseline.add_to(
                    row,
                    position(i).saturating_add(self.0.findings.lag.into()),
                    1.0,
                );
            }
            y.empty.iter().for_each(|&col| row[col] = f64::NAN);
        }
        Ok(predicted)
    }

    /// The number of these modes that the data hold. The vectors of any others are arbitrary.
    pub fn rank(&self) -> usize {
        self.0.values.len() - self.0.findings.void_modes
    }

    /// The columns of x that were missing in every row.
    pub fn x_left_out(&self) -> &[usize] {
        &self.0.x.empty
    }

    /// The columns of y that were missing in every row.
    pub fn y_left_out(&self) -> &[usize] {
        &self.0.y.empty
    }

    fn links(&self) -> Option<&Links> {
        self.0.findings.links.as_ref()
    }

    /// For each mode, the correlation of its two scores. Like the patterns, it is known after
    /// [`Analysis::fit`](crate::Analysis::fit), and in one pass [within limits](crate::Analysis::patterns).
    pub fn score_correlations(&self) -> Option<&[f64]> {
        Some(&self.links()?.correlations)
    }

    /// The correlation of each column of x with each mode's score of x. It is 0 for a column that does not vary.
    pub fn x_homogeneous(&self) -> Option<&Matrix> {
        Some(&self.links()?.patterns[0][0])
    }

    /// The correlation of each column of x with each mode's score of y.
    pub fn x_heterogeneous(&self) -> Option<&Matrix> {
        Some(&self.links()?.patterns[0][1])
    }

    /// The correlation of each column of y with each mode's score of y.
    pub fn y_homogeneous(&self) -> Option<&Matrix> {
        Some(&self.links()?.patterns[1][1])
    }

    /// The correlation of each column of y with each mode's score of x.
    pub fn y_heterogeneous(&self) -> Option<&Matrix> {
        Some(&self.links()?.patterns[1][0])
    }

    /// For mode `i`, before any rotation: (1 + the shuffles whose `i`-th singular value is at least
    /// the real one) / (1 + the shuffles). Where the blocks were chosen, the shuffles' values are
    /// first scaled up for the autocorrelation that the cuts between blocks lose.
    pub fn p_values(&self) -> Option<&[f64]> {
        self.0.findings.p_values.as_deref()
    }

    /// The rows that stayed together in those shuffles.
    pub fn block(&self) -> Option<usize> {
        self.0.findings.block
    }

    /// Each lag of the scan, with its singular values before any rotation.
    pub fn lags(&self) -> Option<&[(i32, Vec<f64>)]> {
        self.0.findings.lags.as_deref()
    }

    /// The reasons to doubt the result.
    pub fn cautions(&self) -> &[Caution] {
        &self.0.findings.cautions
    }

    /// Negates each mode that points away from the same mode of `earlier`, so that the signs stay
    /// steady from one report of a stream to the next.
    pub fn align_with(&mut self, earlier: &Self) {
        let overlap = |a: &Matrix, b: &Matrix, j: usize| {
            let [a, b] = [a, b].map(|vectors| vectors.view().col(j).collect::<Vec<_>>());
            dot(&a, &b)
        };
        let is_opposed = |j: usize| {
            j < earlier.values().len()
                && overlap(self.left(), earlier.left(), j)
                    + overlap(self.right(), earlier.right(), j)
                    < 0.0
        };
        let signs: Vec<f64> = (0..self.values().len())
            .map(|j| if is_opposed(j) { -1.0 } else { 1.0 })
            .collect();
        self.multiply_modes(&signs);
    }

    pub(crate) fn multiply_modes(&mut self, signs: &[f64]) {
        self.0.x.multiply_modes(signs);
        self.0.y.multiply_modes(signs);
        if let Some(links) = &mut self.0.findings.links {
            let matrices = links
                .patterns
                .iter_mut()
                .flatten()
                .chain([&mut links.regression]);
            matrices.for_each(|matrix| sign_columns(matrix, signs));
        }
    }
}
