use linalg_core::{MatrixView, axpy, dot, norm};

use crate::Result;
use crate::error::check_size;
use linalg_core::AsMatrix;

/// An estimate `(u, s, v)` of one triplet, as a rule holds it: the lengths are only near 1.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    pub(super) u: Vec<f64>,
    pub(super) s: f64,
    pub(super) v: Vec<f64>,
}

impl Estimate {
    /// As a start, lengths of at most 1 and a `value` near the true one in size are safest.
    pub fn new(left: Vec<f64>, value: f64, right: Vec<f64>) -> Self {
        Self {
            u: left,
            s: value,
            v: right,
        }
    }

    /// `u`.
    pub fn left(&self) -> &[f64] {
        &self.u
    }

    /// `s`. It is negative if the rule found `(u, -s, -v)`.
    pub fn value(&self) -> f64 {
        self.s
    }

    /// `v`.
    pub fn right(&self) -> &[f64] {
        &self.v
    }

    /// The lengths of `u` and `v`.
    pub fn lengths(&self) -> (f64, f64) {
        (norm(&self.u), norm(&self.v))
    }

    /// The magnitudes of the cosines between the two left vectors and between the two right ones.
    pub fn direction_cosines(&self, truth: &Self) -> Result<(f64, f64)> {
        truth.check_shape(self.u.len(), self.v.len())?;
        let cosine = |a: &[f64], b: &[f64]| dot(a, b).abs() / (norm(a) * norm(b));
        Ok((cosine(&self.u, &truth.u), cosine(&self.v, &truth.v)))
    }

    /// The left and right singular errors, `|Av/s - u|` and `|A'u/s - v|`.
    pub fn singular_errors(&self, a: impl AsMatrix) -> Result<(f64, f64)> {
        let (mut av, mut atu) = self.images(a.as_matrix()?.view())?;
        axpy(-self.s, &self.u, &mut av);
        axpy(-self.s, &self.v, &mut atu);
        Ok((norm(&av) / self.s.abs(), norm(&atu) / self.s.abs()))
    }

    /// The same triplet with vectors of length 1 and a value that is not negative.
    pub(crate) fn normalized(&self) -> Self {
        let unit = |a: &[f64], sign: f64| {
            let length = norm(a).max(f64::MIN_POSITIVE);
            a.iter().map(|v| sign * v / length).collect()
        };
        Self::new(
            unit(&self.u, 1.0),
            self.s.abs(),
            unit(&self.v, self.s.signum()),
        )
    }

    pub(crate) fn check_shape(&self, m: usize, n: usize) -> Result<()> {
        check_size("entries of the left vector", m, self.u.len())?;
        check_size("entries of the right vector", n, self.v.len())
    }

    /// `Av` and `A'u`.
    pub(super) fn images(&self, a: MatrixView<'_>) -> Result<(Vec<f64>, Vec<f64>)> {
        self.check_shape(a.n_rows(), a.n_cols())?;
        let (mut av, mut atu) = (self.u.clone(), self.v.clone());
        self.write_images(a, &mut av, &mut atu);
        Ok((av, atu))
    }

    pub(super) fn write_images(&self, a: MatrixView<'_>, av: &mut [f64], atu: &mut [f64]) {
        // Whichever way the matrix lies, its contiguous lines are read once.
        let (lines, along, across, dots, sums) =
            match (0..a.n_rows()).next().and_then(|i| a.row_slice(i)) {
                Some(_) => (a, &self.v, &self.u, av, atu),
                None => (a.t(), &self.u, &self.v, atu, av),
            };
        sums.fill(0.0);
        for (i, line) in (0..lines.n_rows())
            .filter_map(|i| lines.row_slice(i))
            .enumerate()
        {
            dots[i] = dot(line, along);
            axpy(across[i], line, sums);
        }
    }
}
