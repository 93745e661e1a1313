use linalg_core::{Matrix, MatrixView, axpy, dot};

use super::Estimate;
use crate::Result;

/// The information criterion `p = u'Av - s u'u/2 - s v'v/2 + s` at one point, with its derivatives.
///
/// Its stationary points are the singular triplets of `A`. The variables are ordered `(u, v, s)`.
/// Minus the approximate inverse Hessian times the gradient is the Newton step behind
/// [`Rule::Coupled`](super::Rule::Coupled).
#[derive(Clone, Copy, Debug)]
pub struct Criterion<'a> {
    a: MatrixView<'a>,
    at: &'a Estimate,
}

impl<'a> Criterion<'a> {
    /// The criterion of the matrix `a` at the point `at`.
    pub fn new(a: impl Into<MatrixView<'a>>, at: &'a Estimate) -> Result<Self> {
        let a = a.into();
        at.check_shape(a.n_rows(), a.n_cols())?;
        a.check_finite("the matrix")?;
        Ok(Self { a, at })
    }

    fn images(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut av, mut atu) = (self.at.u.clone(), self.at.v.clone());
        self.at.write_images(self.a, &mut av, &mut atu);
        (av, atu)
    }

    /// `1 - (u'u + v'v)/2`.
    fn slack(&self) -> f64 {
        1.0 - 0.5 * (dot(&self.at.u, &self.at.u) + dot(&self.at.v, &self.at.v))
    }

    /// `p`.
    pub fn value(&self) -> f64 {
        dot(&self.at.u, &self.images().0) + self.at.s * self.slack()
    }

    /// `(Av - s u, A'u - s v, 1 - (u'u + v'v)/2)`.
    pub fn gradient(&self) -> Vec<f64> {
        let (mut av, mut atu) = self.images();
        axpy(-self.at.s, &self.at.u, &mut av);
        axpy(-self.at.s, &self.at.v, &mut atu);
        [av, atu, vec![self.slack()]].concat()
    }

    /// `[[-s I, A, -u], [A', -s I, -v], [-u', -v', 0]]`.
    pub fn hessian(&self) -> Matrix {
        let m = self.a.n_rows();
        self.bordered(-1.0, |i, j, _| match (j < m, i < m) {
            _ if i == j => -self.at.s,
            (true, false) => self.a[(j, i - m)],
            _ => 0.0,
        })
    }

    /// `-[[(I - uu')/s, 0, u/2], [0, (I - vv')/s, v/2], [u'/2, v'/2, 0]]`, which takes the first
    /// singular value to be much larger than the others.
    pub fn approximate_inverse_hessian(&self) -> Matrix {
        let m = self.a.n_rows();
        self.bordered(-0.5, |i, j, w| {
            if (i < m) == (j < m) {
                (w[i] * w[j] - f64::from(u8::from(i == j))) / self.at.s
            } else {
                0.0
            }
        })
    }

    /// A symmetric matrix from its lower triangle, bordered by `edge w` with `w = (u, v)`.
    fn bordered(&self, edge: f64, lower: impl Fn(usize, usize, &[f64]) -> f64) -> Matrix {
        let w = [self.at.left(), self.at.right()].concat();
        Matrix::from_fn(w.len() + 1, w.len() + 1, |i, j| {
            match (i.max(j), i.min(j)) {
                (i, j) if i < w.len() => lower(i, j, &w),
                (_, j) => w.get(j).map_or(0.0, |w| edge * w),
            }
        })
    }
}
