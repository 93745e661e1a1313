//! Tables of numbers in the caller's own types.

#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(any(feature = "ndarray", feature = "linfa"))]
mod ndarray;

use std::any::TypeId;

use crate::{Error, Matrix, MatrixView, Number, Real, Result};

/// Anything that can be read as rows and columns of `f64` or `f32`.
///
/// | type | feature |
/// |---|---|
/// | [`Matrix`], and [`MatrixView`] over a flat slice | |
/// | a `Vec`, slice or array of rows, or of numbers, which is one column | |
/// | an ndarray of one or two dimensions, with any strides | `ndarray`; `linfa` for the version that linfa uses |
/// | faer's `Mat` and `MatRef` | `faer` |
/// | any nalgebra matrix or view | `nalgebra` |
///
/// Our own matrices and contiguous ndarrays of `f64` are borrowed, and the rest are copied. A [`Matrix`] goes back into each library's type by `into()`.
#[diagnostic::on_unimplemented(
    note = "the matrices of ndarray, faer and nalgebra need the feature of that name",
    note = "pass a `Matrix<f32>` as its `view()`"
)]
pub trait AsMatrix {
    /// The numbers. Rows of unequal length are an error.
    fn as_matrix(&self) -> Result<CowMatrix<'_>>;
}

/// A matrix that is borrowed if it could be, and otherwise a copy.
#[derive(Clone, Debug)]
pub enum CowMatrix<'a> {
    /// The caller's own numbers.
    Borrowed(MatrixView<'a>),
    /// A copy of them.
    Owned(Matrix),
}

impl CowMatrix<'_> {
    /// Borrows the matrix.
    pub fn view(&self) -> MatrixView<'_> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(matrix) => matrix.view(),
        }
    }

    fn copied<T: Number>(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> T) -> Self {
        Self::Owned(Matrix::from_fn(rows, cols, |i, j| entry(i, j).to_f64()))
    }
}

impl<'a> From<&'a CowMatrix<'_>> for MatrixView<'a> {
    fn from(matrix: &'a CowMatrix<'_>) -> Self {
        matrix.view()
    }
}

impl<'a, T: Real> From<MatrixView<'a, T>> for CowMatrix<'a> {
    fn from(view: MatrixView<'a, T>) -> Self {
        if TypeId::of::<T>() == TypeId::of::<f64>() {
            Self::Borrowed(view.with_data(bytemuck::cast_slice(view.data)))
        } else {
            Self::Owned(view.convert())
        }
    }
}

impl<M: AsMatrix + ?Sized> AsMatrix for &M {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        (**self).as_matrix()
    }
}

// Of `f64` alone, so that `&Matrix::zeros(2, 2)` needs no annotation.
impl AsMatrix for Matrix {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        Ok(self.view().into())
    }
}

impl<T: Real> AsMatrix for MatrixView<'_, T> {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        Ok((*self).into())
    }
}

/// One row of a list of rows: a `Vec`, slice or array of numbers, or one number.
pub trait Row {
    /// `f64` or `f32`.
    type Entry: Real;
    /// The numbers.
    fn entries(&self) -> &[Self::Entry];
}

impl<T: Real> Row for T {
    type Entry = T;
    fn entries(&self) -> &[T] {
        std::slice::from_ref(self)
    }
}

impl<T: Real> Row for Vec<T> {
    type Entry = T;
    fn entries(&self) -> &[T] {
        self
    }
}

impl<T: Real> Row for &[T] {
    type Entry = T;
    fn entries(&self) -> &[T] {
        self
    }
}

impl<T: Real, const N: usize> Row for [T; N] {
    type Entry = T;
    fn entries(&self) -> &[T] {
        self
    }
}

impl<R: Row> AsMatrix for [R] {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        let expected = self.first().map_or(0, |row| row.entries().len());
        let mut lengths = self.iter().map(|row| row.entries().len()).enumerate();
        match lengths.find(|&(_, found)| found != expected) {
            Some((row, found)) => Err(Error::Ragged {
                row,
                expected,
                found,
            }),
            None => Ok(CowMatrix::copied(self.len(), expected, |i, j| {
                self[i].entries()[j]
            })),
        }
    }
}

impl<R: Row> AsMatrix for Vec<R> {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        self[..].as_matrix()
    }
}

impl<R: Row, const N: usize> AsMatrix for [R; N] {
    fn as_matrix(&self) -> Result<CowMatrix<'_>> {
        self[..].as_matrix()
    }
}
