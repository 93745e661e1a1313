use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};

use crate::gram::mirror_lower;
use crate::{Error, Matrix, MatrixView, MatrixViewMut, Result};

/// The factorisation `A = L L'` of a symmetric positive definite matrix.
#[derive(Clone, Debug)]
pub struct Cholesky {
    /// `L'` in the upper triangle, which faer reads as a column-major `L`.
    factor: Matrix,
}

impl Cholesky {
    /// Factors `a`, reading its upper triangle.
    pub fn new(a: MatrixView<'_>) -> Result<Self> {
        Self::with_ridge(a, 0.0)
    }

    /// Factors `a + ridge I`, reading the upper triangle of `a`.
    pub fn with_ridge(a: MatrixView<'_>, ridge: f64) -> Result<Self> {
        let n = a.n_rows();
        Error::check_size("columns of a square matrix", n, a.n_cols())?;
        let mut factor = a.to_matrix();
        (0..n).for_each(|i| factor[(i, i)] += ridge);
        let mut scratch = MemBuffer::new(factor::cholesky_in_place_scratch::<f64>(
            n,
            Par::Seq,
            Default::default(),
        ));
        let lower = factor.view_mut().faer().transpose_mut();
        factor::cholesky_in_place(
            lower,
            Default::default(),
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        )
        .map_err(|_| Error::NotPositiveDefinite)?;
        Ok(Self { factor })
    }

    /// The number of rows of `A`.
    pub fn n_rows(&self) -> usize {
        self.factor.n_rows()
    }

    /// `A^-1 b`.
    pub fn solve(&self, b: MatrixView<'_>) -> Result<Matrix> {
        let mut rows = b.t().to_matrix();
        self.solve_rows(rows.view_mut())?;
        Ok(rows.t().to_matrix())
    }

    /// Replaces each row `b` of `rows` with `A^-1 b`.
    pub fn solve_rows(&self, mut rows: MatrixViewMut<'_>) -> Result<()> {
        self.whiten_rows(rows.view_mut())?;
        solve_upper_triangular_in_place(
            self.factor.view().faer(),
            rows.faer().transpose_mut(),
            Par::Seq,
        );
        Ok(())
    }

    /// Replaces each row `b` of `rows` with `L^-1 b`, whose squared length is `b' A^-1 b`.
    pub fn whiten_rows(&self, rows: MatrixViewMut<'_>) -> Result<()> {
        Error::check_size(
            "length of the right-hand side",
            self.n_rows(),
            rows.n_cols(),
        )?;
        solve_lower_triangular_in_place(
            self.factor.t().faer(),
            rows.faer().transpose_mut(),
            Par::Seq,
        );
        Ok(())
    }

    /// `A^-1`.
    pub fn inverse(&self) -> Matrix {
        use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
        let n = self.n_rows();
        let mut dst = Matrix::zeros(n, n);
        let mut scratch = MemBuffer::new(inverse_scratch::<f64>(n, Par::Seq));
        inverse(
            dst.view_mut().faer(),
            self.factor.t().faer(),
            Par::Seq,
            MemStack::new(&mut scratch),
        );
        mirror_lower(&mut dst);
        dst
    }
}
