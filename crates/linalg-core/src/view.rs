use std::ops::{Index, Range};

use crate::{Error, Number, Result};

/// A borrowed matrix over a row-major or column-major slice.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<'a, T = f64> {
    pub(crate) data: &'a [T],
    rows: usize,
    cols: usize,
    // At least one of the two strides is 1.
    pub(crate) row_stride: usize,
    pub(crate) col_stride: usize,
}

/// The part of a slice that holds `rows` x `cols` entries from `start`.
fn span(
    start: usize,
    (rows, row_stride): (usize, usize),
    (cols, col_stride): (usize, usize),
) -> Range<usize> {
    if rows == 0 || cols == 0 {
        0..0
    } else {
        start..start + (rows - 1) * row_stride + (cols - 1) * col_stride + 1
    }
}

impl<'a, T> MatrixView<'a, T> {
    pub(crate) fn packed(data: &'a [T], rows: usize, cols: usize) -> Self {
        Self {
            data,
            rows,
            cols,
            row_stride: cols,
            col_stride: 1,
        }
    }

    /// The same layout over as many other numbers.
    pub(crate) fn with_data<U>(self, data: &'a [U]) -> MatrixView<'a, U> {
        MatrixView {
            data,
            rows: self.rows,
            cols: self.cols,
            row_stride: self.row_stride,
            col_stride: self.col_stride,
        }
    }

    /// `N` rows from `start`, of a matrix whose rows are slices.
    #[inline(always)]
    pub(crate) fn lines<const N: usize>(self, start: usize) -> [&'a [T]; N] {
        let mut lines = [&[][..]; N];
        for (i, line) in lines.iter_mut().enumerate() {
            *line = &self.data[(start + i) * self.row_stride..][..self.cols];
        }
        lines
    }

    pub(crate) fn faer(self) -> faer::MatRef<'a, T> {
        let Self {
            data,
            rows,
            cols,
            row_stride,
            col_stride,
        } = self;
        if rows == 0 || cols == 0 {
            faer::MatRef::from_column_major_slice(&[], rows, cols)
        } else if col_stride == 1 {
            faer::MatRef::from_row_major_slice_with_stride(data, rows, cols, row_stride)
        } else {
            faer::MatRef::from_column_major_slice_with_stride(data, rows, cols, col_stride)
        }
    }
}

impl<'a, T: Number> MatrixView<'a, T> {
    /// Views numbers laid out row after row (C order).
    pub fn from_row_major(data: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        check_length(data.len(), rows, cols)?;
        Ok(Self::packed(data, rows, cols))
    }

    /// Views numbers laid out column after column (Fortran order).
    pub fn from_col_major(data: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        check_length(data.len(), rows, cols)?;
        Ok(Self::packed(data, cols, rows).t())
    }

    /// Views a slice as one row.
    pub fn from_row(data: &'a [T]) -> Self {
        Self::packed(data, 1, data.len())
    }

    /// Views a slice as one column.
    pub fn from_col(data: &'a [T]) -> Self {
        Self::packed(data, data.len(), 1)
    }

    /// The number of rows.
    pub fn n_rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn n_cols(self) -> usize {
        self.cols
    }

    /// The transpose, without a copy.
    #[inline]
    pub fn t(self) -> Self {
        let Self {
            data,
            rows,
            cols,
            row_stride,
            col_stride,
        } = self;
        Self {
            data,
            rows: cols,
            cols: rows,
            row_stride: col_stride,
            col_stride: row_stride,
        }
    }

    /// A range of the rows. Panics if it is out of range.
    #[inline]
    pub fn rows(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.rows,
            "{range:?} is outside 0..{}",
            self.rows
        );
        let rows = range.len();
        let span = span(
            range.start * self.row_stride,
            (rows, self.row_stride),
            (self.cols, self.col_stride),
        );
        Self {
            data: &self.data[span],
            rows,
            ..self
        }
    }

    /// A range of the columns. Panics if it is out of range.
    #[inline]
    pub fn cols(self, range: Range<usize>) -> Self {
        self.t().rows(range).t()
    }

    /// The entries of row `i`. Panics if it is out of range.
    #[inline]
    pub fn row(self, i: usize) -> impl ExactSizeIterator<Item = T> + Clone + 'a {
        let row = self.rows(i..i + 1);
        (0..row.cols).map(move |j| row.data[j * row.col_stride])
    }

    /// The entries of column `j`. Panics if it is out of range.
    #[inline]
    pub fn col(self, j: usize) -> impl ExactSizeIterator<Item = T> + Clone + 'a {
        self.t().row(j)
    }

    /// Row `i` as a slice, if its entries are adjacent. Panics if it is out of range.
    #[inline]
    pub fn row_slice(self, i: usize) -> Option<&'a [T]> {
        (self.col_stride == 1 || self.cols <= 1).then(|| self.rows(i..i + 1).data)
    }

    /// The row and column of the first entry, row after row, for which `test` holds.
    #[inline]
    pub fn position(self, test: impl Fn(T) -> bool) -> Option<(usize, usize)> {
        let lines = if self.col_stride == 1 { self } else { self.t() };
        // No early exit inside a slice, so that the scan vectorises.
        let any = |slice: &[T]| {
            crate::vectorized(
                #[inline(always)]
                || slice.iter().fold(0, |found, &v| found + u64::from(test(v))) > 0,
            )
        };
        let found = if self.data.len() == self.rows * self.cols {
            any(self.data)
        } else {
            (0..lines.rows).any(|i| any(lines.lines::<1>(i)[0]))
        };
        if !found {
            return None;
        }
        (0..self.rows).find_map(|row| Some((row, self.row(row).position(&test)?)))
    }

    /// Reports the first NaN or infinity, calling the matrix `what`.
    pub fn check_finite(self, what: &'static str) -> Result<()> {
        let Some((row, col)) = self.position(|v| !v.to_f64().is_finite()) else {
            return Ok(());
        };
        Err(Error::NonFinite {
            what,
            row,
            col,
            value: self[(row, col)].to_f64(),
        })
    }
}

impl<T> Index<(usize, usize)> for MatrixView<'_, T> {
    type Output = T;
    #[inline]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        assert!(
            i < self.rows && j < self.cols,
            "({i}, {j}) is outside a {} x {} matrix",
            self.rows,
            self.cols
        );
        &self.data[i * self.row_stride + j * self.col_stride]
    }
}

/// A row-major matrix borrowed for writing.
#[derive(Debug)]
pub struct MatrixViewMut<'a, T = f64> {
    pub(crate) data: &'a mut [T],
    rows: usize,
    cols: usize,
    pub(crate) stride: usize,
}

impl<'a, T> MatrixViewMut<'a, T> {
    pub(crate) fn packed(data: &'a mut [T], rows: usize, cols: usize) -> Self {
        Self {
            data,
            rows,
            cols,
            stride: cols,
        }
    }

    pub(crate) fn faer(self) -> faer::MatMut<'a, T> {
        let Self {
            data,
            rows,
            cols,
            stride,
        } = self;
        if rows == 0 || cols == 0 {
            return faer::MatMut::from_column_major_slice_mut(&mut [], rows, cols);
        }
        faer::MatMut::from_column_major_slice_with_stride_mut(data, cols, rows, stride)
            .transpose_mut()
    }
}

impl<'a, T: Number> MatrixViewMut<'a, T> {
    /// Views numbers laid out row after row.
    pub fn from_row_major(data: &'a mut [T], rows: usize, cols: usize) -> Result<Self> {
        check_length(data.len(), rows, cols)?;
        Ok(Self::packed(data, rows, cols))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn n_cols(&self) -> usize {
        self.cols
    }

    /// Borrows it for reading.
    #[inline]
    pub fn view(&self) -> MatrixView<'_, T> {
        MatrixView {
            data: self.data,
            rows: self.rows,
            cols: self.cols,
            row_stride: self.stride,
            col_stride: 1,
        }
    }

    /// Borrows it again, for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        MatrixViewMut {
            data: self.data,
            ..*self
        }
    }

    /// Row `i`. Panics if it is out of range.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [T] {
        self.view_mut().rows(i..i + 1).data
    }

    /// A range of the rows. Panics if it is out of range.
    #[inline]
    pub fn rows(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.rows,
            "{range:?} is outside 0..{}",
            self.rows
        );
        let rows = range.len();
        Self {
            data: &mut self.data[span(
                range.start * self.stride,
                (rows, self.stride),
                (self.cols, 1),
            )],
            rows,
            ..self
        }
    }

    /// A range of the columns. Panics if it is out of range.
    #[inline]
    pub fn cols(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.cols,
            "{range:?} is outside 0..{}",
            self.cols
        );
        let cols = range.len();
        Self {
            data: &mut self.data[span(range.start, (self.rows, self.stride), (cols, 1))],
            cols,
            ..self
        }
    }

    /// The rows before `row`, and the rest. Panics if `row` is past the end.
    pub(crate) fn split_at_row(self, row: usize) -> (Self, Self) {
        assert!(row <= self.rows, "{row} is outside 0..={}", self.rows);
        let (top, bottom) = self
            .data
            .split_at_mut((row * self.stride).min(self.data.len()));
        (
            Self {
                data: top,
                rows: row,
                ..self
            },
            Self {
                data: bottom,
                rows: self.rows - row,
                ..self
            },
        )
    }

    /// Copies a matrix of the same shape, of either layout and element type.
    pub fn copy_from<U: Number>(&mut self, source: MatrixView<'_, U>) -> Result<()> {
        Error::check_size("rows to copy", self.rows, source.rows)?;
        Error::check_size("columns to copy", self.cols, source.cols)?;
        self.assign(source);
        Ok(())
    }

    pub(crate) fn assign<U: Number>(&mut self, source: MatrixView<'_, U>) {
        if self.rows == 0 || self.cols == 0 {
            return;
        }
        let convert = |v: &U| T::from_f64(v.to_f64());
        if source.col_stride == 1 {
            for i in 0..self.rows {
                let [row] = source.lines(i);
                self.row_mut(i)
                    .iter_mut()
                    .zip(row)
                    .for_each(|(to, v)| *to = convert(v));
            }
            return;
        }
        // Transposing eight columns of a band of rows at a time keeps both sides in cache, and writes whole lines of it.
        const BAND: usize = 64;
        let (stride, whole) = (self.stride, self.cols / 8 * 8);
        for top in (0..self.rows).step_by(BAND) {
            let (from, to) = (
                source.rows(top..self.rows.min(top + BAND)).t(),
                &mut self.data[top * stride..],
            );
            for j in (0..whole).step_by(8) {
                let columns = from.lines::<8>(j);
                for i in 0..from.cols {
                    let row: [T; 8] = std::array::from_fn(|k| convert(&columns[k][i]));
                    to[i * stride + j..][..8].copy_from_slice(&row);
                }
            }
            for j in whole..self.cols {
                let [column] = from.lines(j);
                column
                    .iter()
                    .enumerate()
                    .for_each(|(i, v)| to[i * stride + j] = convert(v));
            }
        }
    }
}

pub(crate) fn check_length(len: usize, rows: usize, cols: usize) -> Result<()> {
    if rows.checked_mul(cols) == Some(len) {
        Ok(())
    } else {
        Err(Error::Length { len, rows, cols })
    }
}
