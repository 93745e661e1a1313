//! faer's own threads change the bits of these, so each runs on the calling thread.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, householder, qr, svd};

use crate::{Error, Matrix, MatrixView, Result};

/// A power of two near the largest magnitude in `a`. Dividing by it is exact, and keeps the
/// squares inside a decomposition from overflowing.
fn unit_of(a: MatrixView<'_>) -> f64 {
    let largest = a.faer().norm_max();
    if largest.is_normal() {
        largest.log2().floor().min(1023.0).exp2()
    } else {
        1.0
    }
}

fn in_units(a: MatrixView<'_>, unit: f64) -> faer::Mat<f64> {
    let a = a.faer();
    faer::Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] / unit)
}

fn owned(a: faer::MatRef<'_, f64>) -> Matrix {
    Matrix::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)])
}

/// The decomposition `A = V diag(values) V'` of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct SymmetricEigen {
    values: Vec<f64>,
    vectors: Matrix,
}

impl SymmetricEigen {
    /// Decomposes `a`, reading its lower triangle.
    pub fn new(a: MatrixView<'_>) -> Result<Self> {
        let n = a.n_rows();
        Error::check_size("columns of a square matrix", n, a.n_cols())?;
        a.check_finite("the matrix to decompose")?;
        let unit = unit_of(a);
        let (mut values, mut vectors) = (faer::diag::Diag::<f64>::zeros(n), faer::Mat::zeros(n, n));
        if n > 0 {
            let need = evd::self_adjoint_evd_scratch::<f64>(
                n,
                evd::ComputeEigenvectors::Yes,
                Par::Seq,
                Default::default(),
            );
            let mut scratch = MemBuffer::new(need);
            let (a, stack) = (in_units(a, unit), MemStack::new(&mut scratch));
            evd::self_adjoint_evd(
                a.as_ref(),
                values.as_mut(),
                Some(vectors.as_mut()),
                Par::Seq,
                stack,
                Default::default(),
            )
            .map_err(|_| Error::NoConvergence)?;
        }
        Ok(Self {
            values: (0..n).rev().map(|i| values[i] * unit).collect(),
            vectors: owned(vectors.as_ref().reverse_cols()),
        })
    }

    /// The eigenvalues, largest first.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The orthonormal eigenvectors, one in each column.
    pub fn vectors(&self) -> &Matrix {
        &self.vectors
    }
}

/// The thin singular value decomposition `A = U diag(values) V'`.
///
/// `U` and `V` have orthonormal columns even where a singular value is zero.
#[derive(Clone, Debug)]
pub struct Svd {
    u: Matrix,
    values: Vec<f64>,
    v: Matrix,
}

impl Svd {
    /// Decomposes `a`.
    pub fn new(a: MatrixView<'_>) -> Result<Self> {
        a.check_finite("the matrix to decompose")?;
        let (m, n) = (a.n_rows(), a.n_cols());
        let (k, unit) = (m.min(n), unit_of(a));
        let (mut u, mut values, mut v) = (
            faer::Mat::zeros(m, k),
            faer::diag::Diag::<f64>::zeros(k),
            faer::Mat::zeros(n, k),
        );
        if k > 0 {
            let thin = svd::ComputeSvdVectors::Thin;
            let mut scratch = MemBuffer::new(svd::svd_scratch::<f64>(
                m,
                n,
                thin,
                thin,
                Par::Seq,
                Default::default(),
            ));
            let (a, stack) = (in_units(a, unit), MemStack::new(&mut scratch));
            svd::svd(
                a.as_ref(),
                values.as_mut(),
                Some(u.as_mut()),
                Some(v.as_mut()),
                Par::Seq,
                stack,
                Default::default(),
            )
            .map_err(|_| Error::NoConvergence)?;
        }
        Ok(Self {
            u: owned(u.as_ref()),
            values: (0..k).map(|i| values[i] * unit).collect(),
            v: owned(v.as_ref()),
        })
    }

    /// The left singular vectors, one in each column.
    pub fn u(&self) -> &Matrix {
        &self.u
    }

    /// The singular values, largest first.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The right singular vectors, one in each column.
    pub fn v(&self) -> &Matrix {
        &self.v
    }
}

/// The thin Householder factorisation `A = Q R`.
///
/// `Q` has orthonormal columns even when `A` is rank deficient.
#[derive(Clone, Debug)]
pub struct Qr {
    q: Matrix,
    r: Matrix,
}

impl Qr {
    /// Factors `a`.
    pub fn new(a: MatrixView<'_>) -> Result<Self> {
        use qr::no_pivoting::factor::{qr_in_place, qr_in_place_scratch, recommended_block_size};
        a.check_finite("the matrix to factor")?;
        let (m, n) = (a.n_rows(), a.n_cols());
        let (k, unit) = (m.min(n), unit_of(a));
        let (mut factors, mut q) = (in_units(a, unit), faer::Mat::<f64>::identity(m, k));
        if k > 0 {
            let block = recommended_block_size::<f64>(m, n);
            let mut coefficients = faer::Mat::zeros(block, k);
            let to_factor = qr_in_place_scratch::<f64>(m, n, block, Par::Seq, Default::default());
            let to_apply =
                householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
                    m, block, k,
                );
            let mut scratch = MemBuffer::new(to_factor.or(to_apply));
            let stack = MemStack::new(&mut scratch);
            qr_in_place(
                factors.as_mut(),
                coefficients.as_mut(),
                Par::Seq,
                stack,
                Default::default(),
            );
            householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
                factors.subcols(0, k),
                coefficients.as_ref(),
                faer::Conj::No,
                q.as_mut(),
                Par::Seq,
                stack,
            );
        }
        let r = Matrix::from_fn(
            k,
            n,
            |i, j| if j >= i { factors[(i, j)] * unit } else { 0.0 },
        );
        Ok(Self {
            q: owned(q.as_ref()),
            r,
        })
    }

    /// The factor with orthonormal columns.
    pub fn q(&self) -> &Matrix {
        &self.q
    }

    /// The upper triangular factor.
    pub fn r(&self) -> &Matrix {
        &self.r
    }
}
