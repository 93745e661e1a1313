use std::ops::{Index, IndexMut};

use crate::parallel::Parallel;
use crate::view::check_length;
use crate::{Error, MatrixView, MatrixViewMut, Real, Result};

/// The size of one task, when rows are filled in parallel.
const BAND_CELLS: usize = 1 << 15;
const MOST_BAND_ROWS: usize = 2048;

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

    /// Calls `fill` with the position of each row and the row, all zeros, in parallel.
    pub fn from_each_row(rows: usize, cols: usize, fill: impl Fn(usize, &mut [T]) + Sync) -> Self {
        let mut matrix = Self::zeros(rows, cols);
        matrix.in_bands(&|start, band| {
            (start..)
                .zip(band.chunks_exact_mut(cols))
                .for_each(|(i, row)| fill(i, row));
        });
        matrix
    }

    /// Gives `work` each band of rows with the position of its first. It is compiled once for all callers.
    fn in_bands(&mut self, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
        let width = self.cols.max(1);
        let band = BAND_CELLS.div_ceil(width).min(MOST_BAND_ROWS);
        let bands = self.data.chunks_mut(band * width).enumerate();
        bands.par_each(|(at, rows)| work(at * band, rows));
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
        Matrix::from_each_row(rows.len(), self.n_cols(), |i, to| {
            self.copy_row(rows[i], to)
        })
    }

    /// Applies `work` to each column, or to its cells in some `rows`, in parallel.
    pub fn map_columns<R: Send>(
        self,
        rows: Option<&[usize]>,
        work: impl Fn(&[T]) -> R + Sync,
    ) -> Vec<R> {
        // A few columns at a time, since those share their lines of cache.
        const BAND: usize = 8;
        let of_band = |start: usize| {
            let band = self.cols(start..self.n_cols().min(start + BAND));
            let some = rows.map(|rows| band.select_rows(rows));
            let columns = some.as_ref().map_or(band, Matrix::view).t().to_matrix();
            columns.iter_rows().par_map(&work)
        };
        (0..self.n_cols())
            .step_by(BAND)
            .par_map(of_band)
            .flatten()
            .collect()
    }

    /// Copies row `i` to `to`, which is as long. Panics if it is out of range.
    #[inline]
    pub fn copy_row(self, i: usize, to: &mut [T]) {
        match self.row_slice(i) {
            Some(row) => to.copy_from_slice(row),
            None => to.iter_mut().zip(self.row(i)).for_each(|(to, v)| *to = v),
        }
    }
}
