use faer::{Mat, MatRef};

use super::{AsMatrix, CowMatrix};
use crate::{Matrix, Real, Result};

// faer pads its columns, and the padding may not be read.
impl<T: Real> AsMatrix for MatRef<'_, T> {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        Ok(CowMatrix::copied(self.nrows(), self.ncols(), |i, j| {
            self[(i, j)]
        }))
    }
}

impl<T: Real> AsMatrix for Mat<T> {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        Ok(CowMatrix::copied(self.nrows(), self.ncols(), |i, j| {
            self[(i, j)]
        }))
    }
}

impl<T: Real> From<Matrix<T>> for Mat<T> {
    fn from(matrix: Matrix<T>) -> Self {
        Self::from_fn(matrix.n_rows(), matrix.n_cols(), |i, j| matrix[(i, j)])
    }
}
