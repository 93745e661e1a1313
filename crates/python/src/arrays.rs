//! numpy arrays as matrices and back, without a copy.

use std::ops::Range;

use ferrelm::{Matrix, MatrixView, Observer, elm};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::Result;

pub(crate) type Array<'py> = PyReadonlyArray2<'py, f64>;
pub(crate) type NewArray<'py> = Bound<'py, PyArray2<f64>>;

/// Arithmetic between two looks at the observer, when rows are taken in pieces.
const PIECE_FLOPS: usize = 1 << 33;
/// The cells of a piece. The crates scale or centre a copy of the rows that they are given.
const PIECE_CELLS: usize = 1 << 21;

/// Borrows an array in C or Fortran order.
pub(crate) fn view<'a>(array: &'a Array<'_>) -> Result<MatrixView<'a>> {
    let layout = if array.is_c_contiguous() {
        MatrixView::from_row_major
    } else {
        MatrixView::from_col_major
    };
    Ok(layout(
        array.as_slice()?,
        array.shape()[0],
        array.shape()[1],
    )?)
}

pub(crate) fn give(py: Python<'_>, matrix: Matrix) -> Result<NewArray<'_>> {
    let shape = [matrix.n_rows(), matrix.n_cols()];
    Ok(PyArray1::from_vec(py, matrix.into_vec()).reshape(shape)?)
}

/// Visits the rows of `x` in pieces, so that work that has no observer of its own can be cancelled.
pub(crate) fn in_pieces(
    x: MatrixView<'_>,
    row_flops: usize,
    observer: &dyn Observer,
    mut visit: impl FnMut(Range<usize>) -> Result<()>,
) -> Result<()> {
    let length = (PIECE_FLOPS / row_flops.max(1)).min(PIECE_CELLS / x.n_cols().max(1));
    let (length, n_rows) = (length.max(1).next_multiple_of(1024), x.n_rows());
    (0..n_rows.max(1)).step_by(length).try_for_each(|start| {
        elm::Error::check_progress(observer, "rows", start, n_rows)?;
        visit(start..n_rows.min(start + length))
    })
}

/// Whether every cell is finite. For one row numpy would take longer than the model.
#[pyfunction]
pub(crate) fn is_finite(array: Array<'_>) -> Result<bool> {
    let cells = view(&array)?;
    let check = || cells.check_finite("").is_ok();
    Ok(match array.len() < PIECE_CELLS {
        true => check(),
        false => array.py().detach(check),
    })
}
