//! From the rows of one side to their scores.

use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, gemm};

use crate::baseline::Baseline;
use crate::error::check_size;
use crate::marginals::scale_columns;
use crate::{DataError, Error, Result};

/// Scores are `((row - baseline - mean) / scale) filter`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Projection {
    pub(crate) mean: Vec<f64>,
    pub(crate) scale: Vec<f64>,
    pub(crate) vectors: Matrix,
    /// What makes the scores, where weights, whitening or a rotation keep the vectors from doing so.
    pub(crate) filter: Option<Matrix>,
    /// The columns that were left out, whose cells are not looked at.
    pub(crate) empty: Vec<usize>,
    pub(crate) baseline: Option<Baseline>,
}

impl Projection {
    pub(crate) fn filter(&self) -> &Matrix {
        self.filter.as_ref().unwrap_or(&self.vectors)
    }

    fn matrices(&mut self) -> impl Iterator<Item = &mut Matrix> {
        std::iter::once(&mut self.vectors).chain(&mut self.filter)
    }

    pub(crate) fn leave_out(&mut self, cols: &[usize]) {
        for matrix in self.matrices() {
            cols.iter().for_each(|&col| matrix.row_mut(col).fill(0.0));
        }
        self.empty = cols.to_vec();
    }

    pub(crate) fn multiply_modes(&mut self, signs: &[f64]) {
        self.matrices()
            .for_each(|matrix| sign_columns(matrix, signs));
    }

    /// With `gaps`, a row that has a missing cell gets NaN for its scores.
    pub(crate) fn scores(
        &self,
        rows: MatrixView<'_>,
        side: usize,
        position: &(dyn Fn(usize) -> i64 + Sync),
        gaps: bool,
    ) -> Result<Matrix> {
        const BAND: usize = 64;
        check_size(
            ["columns of x", "columns of y"][side],
            self.mean.len(),
            rows.n_cols(),
        )?;
        let k = self.vectors.n_cols();
        let band = |(band, out): (usize, &mut [f64])| {
            let (first, height) = (band * BAND, out.len() / k);
            let (mut centred, mut holed) =
                (rows.rows(first..first + height).to_matrix(), Vec::new());
            for i in 0..height {
                let row = centred.row_mut(i);
                self.empty.iter().for_each(|&col| row[col] = 0.0);
                if !row.iter().fold(true, |finite, v| finite & v.is_finite()) {
                    let is_bad = |v: &f64| v.is_infinite() || (v.is_nan() && !gaps);
                    if let Some(col) = row.iter().position(is_bad) {
                        let (what, value) = (["x", "y"][side], row[col]);
                        return Err(DataError::NonFinite {
                            what,
                            row: first + i,
                            col,
                            value,
                        }
                        .into());
                    }
                    row.fill(0.0);
                    holed.push(i);
                }
                if let Some(baseline) = &self.baseline {
                    baseline.add_to(row, position(first + i), -1.0);
                }
                let cells = row.iter_mut().zip(&self.mean).zip(&self.scale);
                cells.for_each(|((v, mean), scale)| *v = (*v - mean) / scale);
            }
            let to = MatrixViewMut::from_row_major(out, height, k)?;
            gemm(to, Store::Replace, centred.view(), self.filter().view())?;
            if !out.iter().all(|score| score.is_finite()) {
                return Err(Error::Overflow);
            }
            holed.iter().for_each(|i| out[i * k..][..k].fill(f64::NAN));
            Ok(())
        };
        let mut scores = Matrix::zeros(rows.n_rows(), k);
        let bands = scores.as_mut_slice().chunks_mut(BAND * k).enumerate();
        bands.par_try(band).map(|_| scores)
    }
}

/// Multiplies each column by its sign.
pub(crate) fn sign_columns(matrix: &mut Matrix, signs: &[f64]) {
    scale_columns(matrix.view_mut(), signs);
    // Adding zero turns -0 into 0.
    matrix.as_mut_slice().iter_mut().for_each(|v| *v += 0.0);
}
