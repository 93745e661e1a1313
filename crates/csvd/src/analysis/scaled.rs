//! One side as the analysis sees it: centred, with each column and each row multiplied by a factor.

use std::ops::Range;

use linalg_core::{Gram, Matrix, MatrixView, product};

use crate::Result;

/// The cells of one piece. The rows are never copied whole.
const PIECE_CELLS: usize = 1 << 19;

/// `Z = diag(roots) (rows - mean) diag(factors)`, where the roots make `Z'Z` a covariance.
#[derive(Clone)]
pub(super) struct Scaled<'a> {
    pub(super) rows: MatrixView<'a>,
    pub(super) mean: &'a [f64],
    pub(super) factors: Vec<f64>,
    pub(super) roots: &'a [f64],
}

fn pieces(count: usize, across: usize) -> impl Iterator<Item = Range<usize>> {
    let length = (PIECE_CELLS / across.max(1)).max(256);
    (0..count)
        .step_by(length)
        .map(move |start| start..count.min(start + length))
}

impl Scaled<'_> {
    pub(super) fn piece(&self, rows: Range<usize>, cols: Range<usize>) -> Matrix {
        let mut piece = self.rows.rows(rows.clone()).cols(cols.clone()).to_matrix();
        let (mean, factors) = (&self.mean[cols.clone()], &self.factors[cols]);
        linalg_core::vectorized(
            #[inline(always)]
            || {
                for (i, root) in self.roots[rows].iter().enumerate() {
                    let cells = piece.row_mut(i).iter_mut().zip(mean).zip(factors);
                    cells.for_each(|((v, mean), factor)| *v = root * (*v - mean) * factor);
                }
            },
        );
        piece
    }

    fn row_bands(&self) -> impl Iterator<Item = Matrix> {
        let n_cols = self.rows.n_cols();
        pieces(self.rows.n_rows(), n_cols).map(move |rows| self.piece(rows, 0..n_cols))
    }

    pub(super) fn column_bands(&self) -> impl Iterator<Item = Matrix> {
        let n_rows = self.rows.n_rows();
        pieces(self.rows.n_cols(), n_rows).map(move |cols| self.piece(0..n_rows, cols))
    }

    pub(super) fn to_matrix(&self) -> Matrix {
        self.piece(0..self.rows.n_rows(), 0..self.rows.n_cols())
    }

    pub(super) fn is_wide(&self) -> bool {
        self.rows.n_cols() > self.rows.n_rows()
    }

    /// The smaller of `Z'Z` and `Z Z'`.
    pub(super) fn gram(&self) -> Result<Matrix> {
        let mut sum = Gram::new(self.rows.n_rows().min(self.rows.n_cols()));
        if self.is_wide() {
            self.column_bands()
                .try_for_each(|band| sum.update(&[band.t()]))?;
        } else {
            self.row_bands()
                .try_for_each(|band| sum.update(&[band.view()]))?;
        }
        Ok(sum.to_matrix())
    }

    /// `Z b`.
    pub(super) fn times(&self, b: MatrixView<'_>) -> Result<Matrix> {
        let mut all = Matrix::zeros(0, b.n_cols());
        for band in self.row_bands() {
            all.append_rows(product(band.view(), b)?.view())?;
        }
        Ok(all)
    }

    /// `Z' b`.
    pub(super) fn transposed_times(&self, b: MatrixView<'_>) -> Result<Matrix> {
        let mut all = Matrix::zeros(0, b.n_cols());
        for band in self.column_bands() {
            all.append_rows(product(band.t(), b)?.view())?;
        }
        Ok(all)
    }
}

/// `diag(rows) a diag(cols)`, where each side's factor is a function of the index.
pub(super) fn rescaled(
    a: MatrixView<'_>,
    rows: impl Fn(usize) -> f64,
    cols: impl Fn(usize) -> f64,
) -> Matrix {
    let cols: Vec<f64> = (0..a.n_cols()).map(cols).collect();
    let mut scaled = a.to_matrix();
    for i in 0..a.n_rows() {
        let factor = rows(i);
        let cells = scaled.row_mut(i).iter_mut().zip(&cols);
        cells.for_each(|(v, col)| *v = *v * factor * col);
    }
    scaled
}

/// `1 / v`, and 0 for 0, which leaves out what does not vary.
pub(super) fn inverse(v: f64) -> f64 {
    if v.is_normal() { v.recip() } else { 0.0 }
}

/// `a` with each column scaled to length 1.
pub(super) fn unit_columns(a: &Matrix) -> Matrix {
    let length = |j| linalg_core::norm(&a.view().col(j).collect::<Vec<_>>());
    rescaled(a.view(), |_| 1.0, |j| inverse(length(j)))
}
