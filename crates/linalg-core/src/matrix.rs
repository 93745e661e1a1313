use std::ops::{Index, IndexMut};

use crate::parallel::Parallel;
use crate::view::check_length;
use crate::{Error, MatrixView, MatrixViewMut, Real, Result};

/// An owned matrix, stored row after row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T = f64> {
    data: Vec<T>,
    rows: usize,
    cols: usize,
}

impl<T: Real> Matrix<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self {
            data: vec![T::ZERO; rows.saturating_mul(cols)],
            rows,
            cols,
        }
    }

    /// The `n` x `n` identity.
    pub fn identity(n: usize) -> Self {
        Self::from_fn(n, n, |i, j| if i == j { T::ONE } else { T::ZERO })
    }

    /// Calls `entry(row, column)` for each entry, row after row.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut data = Vec::with_capacity(rows.saturating_mul(cols));
        for i in 0..rows {
            data.extend((0..cols).map(|j| entry(i, j)));
        }
        Self { data, rows, cols }
    }

    /// Takes numbers laid out row after row.
    pub fn from_vec(data: Vec<T>, rows: usize, cols: usize) -> Result<Self> {
        check_length(data.len(), rows, cols)?;
        Ok(Self { data, rows, cols })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn n_cols(&self) -> usize {
        self.cols
    }

    /// All entries, row after row.
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// All entries, row after row, for writing.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// Gives up the entries, row after row.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// Row `i`. Panics if it is out of range.
    #[inline]
    pub fn row(&self, i: usize) -> &[T] {
        &self.data[i * self.cols..][..self.cols]
    }

    /// Row `i`, for writing. Panics if it is out of range.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [T] {
        &mut self.data[i * self.cols..][..self.cols]
    }

    /// The rows, in order.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.rows).map(|i| self.row(i))
    }

    /// Adds rows at the bottom.
    pub fn append_rows(&mut self, rows: MatrixView<'_, T>) -> Result<()> {
        Error::check_size("columns of the new rows", self.cols, rows.n_cols())?;
        let start = self.rows;
        self.rows += rows.n_rows();
        self.data.resize(self.rows * self.cols, T::ZERO);
        let end = self.rows;
        self.view_mut().rows(start..end).copy_from(rows)
    }

    /// Borrows the matrix.
    #[inline]
    pub fn view(&self) -> MatrixView<'_, T> {
        MatrixView::packed(&self.data, self.rows, self.cols)
    }

    /// Borrows the matrix for writing.
    #[inline]
    pub fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        MatrixViewMut::packed(&mut self.data, self.rows, self.cols)
    }

    /// Borrows the transpose, without a copy.
    pub fn t(&self) -> MatrixView<'_, T> {
        self.view().t()
    }
}

impl<T: Real> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    #[inline]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.row(i)[j]
    }
}

impl<T: Real> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.row_mut(i)[j]
    }
}

impl<'a, T: Real> From<&'a Matrix<T>> for MatrixView<'a, T> {
    fn from(matrix: &'a Matrix<T>) -> Self {
        matrix.view()
    }
}

impl<T: Real> MatrixView<'_, T> {
    /// Copies into an owned matrix.
    pub fn to_matrix(self) -> Matrix<T> {
        self.convert()
    }

    /// Copies into an owned matrix of another element type.
    pub fn convert<U: Real>(self) -> Matrix<U> {
        let mut copy = Matrix::zeros(self.n_rows(), self.n_cols());
        copy.view_mut().assign(self);
        copy
    }

    /// Copies the given rows, in the given order. Panics if one is out of range.
    pub fn select_rows(self, rows: &[usize]) -> Matrix<T> {
        let mut copy = Matrix::zeros(rows.len(), self.n_cols());
        let width = self.n_cols().max(1);
        let band = (1usize << 16).div_ceil(width);
        let bands = copy.as_mut_slice().chunks_mut(band * width);
        bands.zip(rows.chunks(band)).par_each(|(band, rows)| {
            for (to, &from) in band.chunks_exact_mut(width).zip(rows) {
                if self.col_stride == 1 {
                    to.copy_from_slice(self.rows(from..from + 1).lines::<1>(0)[0]);
                } else {
                    (0..width).for_each(|j| to[j] = self[(from, j)]);
                }
            }
        });
        copy
    }
}
