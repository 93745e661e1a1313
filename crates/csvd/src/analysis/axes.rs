//! The principal axes of one side, from its covariance or, if it is wide, in the rows' space.

use linalg_core::{Matrix, SymmetricEigen, product};

use super::scaled::{Scaled, rescaled};
use crate::Options;
use crate::{Error, Result};

/// The largest matrix whose eigenvectors are sought: 512 MB, and minutes of work.
const MAX_SIZE: usize = 8192;

/// With `Z'Z = A L A'`, the whitened components are `Z A L^(-F/2)`.
pub(super) struct Axes {
    /// `L`, without the directions that do not vary.
    variances: Vec<f64>,
    /// `A` or, in the rows' space, the `B` of `Z Z' = B L B'`; then `A = Z' B L^(-1/2)`.
    vectors: Matrix,
    in_rows: bool,
    whiten: f64,
}

impl Axes {
    pub(super) fn of_covariance(covariance: &Matrix, options: &Options) -> Result<Self> {
        let eigen = SymmetricEigen::new(covariance.view())?;
        let values = eigen.values();
        let noise = 4.0 * f64::EPSILON * values.len().max(32) as f64 * values[0];
        let rank = values.iter().take_while(|&&value| value > noise).count();
        let rank = rank.min(options.pca.unwrap_or(rank));
        Ok(Self {
            variances: values[..rank].to_vec(),
            vectors: eigen.vectors().view().cols(0..rank).to_matrix(),
            in_rows: false,
            whiten: options.whiten,
        })
    }

    pub(super) fn of_rows(side: &Scaled<'_>, options: &Options) -> Result<Self> {
        let size = side.rows.n_rows().min(side.rows.n_cols());
        Error::check_parameter(
            size <= MAX_SIZE,
            "to find principal components, the lesser of a side's rows and columns",
            "at most 8192",
            size as f64,
        )?;
        Ok(Self {
            in_rows: side.is_wide(),
            ..Self::of_covariance(&side.gram()?, options)?
        })
    }

    pub(super) fn rank(&self) -> usize {
        self.variances.len()
    }

    /// `vectors L^power`.
    fn powered(&self, power: f64) -> Matrix {
        rescaled(
            self.vectors.view(),
            |_| 1.0,
            |j| self.variances[j].powf(power),
        )
    }

    /// `A L^(-F/2)`, of axes that came from a covariance.
    pub(super) fn whitener(&self) -> Matrix {
        self.powered(-self.whiten / 2.0)
    }

    /// The whitened components of each row.
    pub(super) fn components(&self, side: &Scaled<'_>) -> Result<Matrix> {
        match self.in_rows {
            true => Ok(self.powered((1.0 - self.whiten) / 2.0)),
            false => side.times(self.whitener().view()),
        }
    }

    /// `A L^(sign F/2) small`: for -1 the columns' coefficients in the scores, and for 1 their loadings.
    pub(super) fn to_columns(
        &self,
        side: Option<&Scaled<'_>>,
        small: &Matrix,
        sign: f64,
    ) -> Result<Matrix> {
        let (small, power) = (small.view().rows(0..self.rank()), sign * self.whiten / 2.0);
        match side.filter(|_| self.in_rows) {
            Some(side) => {
                side.transposed_times(product(self.powered(power - 0.5).view(), small)?.view())
            }
            None => Ok(product(self.powered(power).view(), small)?),
        }
    }
}
