use crate::{Error, Matrix, MatrixView, MatrixViewMut, Real, Result};

/// What a product does to its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    /// `dst = a b`
    Replace,
    /// `dst += a b`
    Add,
    /// `dst -= a b`
    Subtract,
}

/// Multiply-adds below which a product is not worth sharing between threads.
const TASK_WORK: usize = 1 << 22;

fn check_shapes<T: Real>(
    dst: &MatrixViewMut<'_, T>,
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
        rayon::join(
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

/// The Gram matrix `x'x`. One triangle is computed, and mirrored.
pub fn gram(x: MatrixView<'_>) -> Matrix {
    use faer::linalg::matmul::triangular::{BlockStructure, matmul};
    let n = x.n_cols();
    let mut dst = Matrix::zeros(n, n);
    let full = BlockStructure::Rectangular;
    let (lower, replace) = (BlockStructure::TriangularLower, faer::Accum::Replace);
    matmul(
        dst.view_mut().faer(),
        lower,
        replace,
        x.t().faer(),
        full,
        x.faer(),
        full,
        1.0,
        faer::Par::Seq,
    );
    mirror_lower(&mut dst);
    dst
}

/// Copies the lower triangle of a square matrix over the upper one.
pub(crate) fn mirror_lower(matrix: &mut Matrix) {
    const BAND: usize = 16;
    let n = matrix.n_rows();
    let data = matrix.as_mut_slice();
    for start in (0..n).step_by(BAND) {
        for j in 0..n.min(start + BAND) {
            for i in start.max(j + 1)..n.min(start + BAND) {
                data[j * n + i] = data[i * n + j];
            }
        }
    }
}
