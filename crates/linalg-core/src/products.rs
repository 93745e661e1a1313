use crate::Store;
use crate::{Error, Matrix, MatrixView, MatrixViewMut, Real, Result};

/// Multiply-adds below which a product is not worth sharing between threads.
const TASK_WORK: usize = 1 << 22;

fn check_shapes<T: Real, U: Real>(
    dst: &MatrixViewMut<'_, U>,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) -> Result<()> {
    Error::check_size("rows of the right factor", a.n_cols(), b.n_rows())?;
    Error::check_size("rows of the product", a.n_rows(), dst.n_rows())?;
    Error::check_size("columns of the product", b.n_cols(), dst.n_cols())
}

/// Stores `a b` in `dst`, on the calling thread.
pub fn gemm<T: Real>(
    dst: MatrixViewMut<'_, T>,
    store: Store,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) -> Result<()> {
    check_shapes(&dst, a, b)?;
    T::gemm(dst, store, a, b);
    Ok(())
}

/// Stores `a b` in `dst`, in parallel over bands of its rows.
pub fn par_gemm<T: Real>(
    dst: MatrixViewMut<'_, T>,
    store: Store,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) -> Result<()> {
    fn halve<T: Real>(
        dst: MatrixViewMut<'_, T>,
        store: Store,
        a: MatrixView<'_, T>,
        b: MatrixView<'_, T>,
    ) {
        let rows = a.n_rows();
        if rows < 192 || rows.saturating_mul(b.n_rows() * b.n_cols()) < 2 * TASK_WORK {
            return T::gemm(dst, store, a, b);
        }
        let half = (rows / 2).next_multiple_of(12);
        let (top, bottom) = dst.split_at_row(half);
        crate::parallel::join(
            || halve(top, store, a.rows(0..half), b),
            || halve(bottom, store, a.rows(half..rows), b),
        );
    }
    check_shapes(&dst, a, b)?;
    halve(dst, store, a, b);
    Ok(())
}

/// The product `a b`, in parallel.
pub fn product<T: Real>(a: MatrixView<'_, T>, b: MatrixView<'_, T>) -> Result<Matrix<T>> {
    let mut dst = Matrix::zeros(a.n_rows(), b.n_cols());
    par_gemm(dst.view_mut(), Store::Replace, a, b)?;
    Ok(dst)
}

/// Adds `a b` to `dst`, on the calling thread. The factors may be `f32`.
pub fn add_product<T: Real>(
    dst: MatrixViewMut<'_>,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) -> Result<()> {
    check_shapes(&dst, a, b)?;
    T::add_into(dst, a, b, false);
    Ok(())
}
