use crate::gram::mirror_lower;
use crate::{Cholesky, Error, Matrix, MatrixView, Result, Store, axpy, dot, par_gemm, product};

/// Solves `(A + mu g g') x = b`, given `x0 = A^-1 b` and `z = A^-1 g` (Sherman-Morrison).
///
/// `A` is symmetric positive definite. A negative `mu` is a downdate, and is refused unless the
/// matrix stays positive definite.
pub fn rank_one_solve(x0: &[f64], z: &[f64], g: &[f64], mu: f64, x: &mut [f64]) -> Result<()> {
    for other in [z, g, x] {
        Error::check_size("length of a vector", x0.len(), other.len())?;
    }
    let denominator = 1.0 + mu * dot(g, z);
    if denominator.is_nan() || denominator <= 0.0 {
        return Err(Error::NotPositiveDefinite);
    }
    x.copy_from_slice(x0);
    axpy(-mu * dot(g, x0) / denominator, z, x);
    Ok(())
}

/// The inverse of a symmetric positive definite `A`, kept current while rows are added and removed.
///
/// A change of rank `k` costs `O(k n^2)`, against `O(n^3)` for a new factorisation. A change that
/// fails leaves the inverse as it was.
#[derive(Clone, Debug)]
pub struct Woodbury {
    inverse: Matrix,
}

impl Woodbury {
    /// Starts from a factored matrix.
    pub fn new(a: &Cholesky) -> Self {
        Self {
            inverse: a.inverse(),
        }
    }

    /// `A^-1`.
    pub fn inverse(&self) -> &Matrix {
        &self.inverse
    }

    /// `A += U'U`, for the `k` x `n` matrix `rows`.
    pub fn update(&mut self, rows: MatrixView<'_>) -> Result<()> {
        self.change(rows, 1.0, Store::Subtract)
    }

    /// `A -= U'U`, if that leaves `A` positive definite.
    pub fn downdate(&mut self, rows: MatrixView<'_>) -> Result<()> {
        self.change(rows, -1.0, Store::Add)
    }

    /// `A *= factor`, for a factor in (0, 1].
    pub fn forget(&mut self, factor: f64) -> Result<()> {
        if !(factor > 0.0 && factor <= 1.0) {
            return Err(Error::Forget(factor));
        }
        self.inverse
            .as_mut_slice()
            .iter_mut()
            .for_each(|p| *p /= factor);
        Ok(())
    }

    /// `A = forget A + u u'`, in two passes over the inverse. Gives the new `A^-1 u`.
    pub fn update_row(&mut self, u: &[f64], forget: f64) -> Result<Vec<f64>> {
        let gain = product(MatrixView::from_row(u), self.inverse.view())?.into_vec();
        let denominator = forget + dot(u, &gain);
        if !(forget > 0.0 && denominator >= forget && denominator.is_finite()) {
            return Err(Error::NotPositiveDefinite);
        }
        // Both factors are alike, so the inverse stays symmetric to the bit.
        let root = Vec::from_iter(gain.iter().map(|it| it / denominator.sqrt()));
        let (rows, growth) = (self.inverse.as_mut_slice(), forget.recip());
        crate::vectorized(
            #[inline(always)]
            || {
                for (row, own) in rows.chunks_mut(u.len().max(1)).zip(&root) {
                    (row.iter_mut().zip(&root)).for_each(|(p, it)| *p = (*p - own * it) * growth);
                }
            },
        );
        Ok(gain.iter().map(|it| it / denominator).collect())
    }

    /// `(A + sign U'U)^-1 = P - sign P U' (I + sign U P U')^-1 U P`, with `P = A^-1`.
    fn change(&mut self, rows: MatrixView<'_>, sign: f64, store: Store) -> Result<()> {
        Error::check_size(
            "columns of the update",
            self.inverse.n_rows(),
            rows.n_cols(),
        )?;
        rows.check_finite("the update")?;
        let mut gain = product(self.inverse.view(), rows.t())?;
        let mut capacitance = product(rows, gain.view())?;
        capacitance
            .as_mut_slice()
            .iter_mut()
            .for_each(|c| *c *= sign);
        Cholesky::with_ridge(capacitance.view(), 1.0)?.whiten_rows(gain.view_mut())?;
        par_gemm(self.inverse.view_mut(), store, gain.view(), gain.t())?;
        // Forgetting would amplify any asymmetry left by rounding.
        mirror_lower(&mut self.inverse);
        Ok(())
    }
}
