use nalgebra::{DMatrix, Dim, RawStorage};

use super::{AsMatrix, CowMatrix};
use crate::{Matrix, Real, Result};

// A view's numbers are not to be had as a slice without `unsafe`.
impl<T: Real, R: Dim, C: Dim, S: RawStorage<T, R, C>> AsMatrix for nalgebra::Matrix<T, R, C, S> {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        Ok(CowMatrix::copied(self.nrows(), self.ncols(), |i, j| {
            self[(i, j)]
        }))
    }
}

impl<T: Real> From<Matrix<T>> for DMatrix<T> {
    fn from(matrix: Matrix<T>) -> Self {
        Self::from_row_slice(matrix.n_rows(), matrix.n_cols(), matrix.as_slice())
    }
}
