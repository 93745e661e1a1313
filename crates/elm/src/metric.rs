use linalg_core::{Matrix, SymmetricEigen, gram};

use crate::{Elm, Error, Result};
use linalg_core::AsMatrix;

/// The most gradients that a metric is estimated from.
const MOST_GRADIENTS: usize = 2048;

/// How much each direction of the inputs matters: a matrix `M = L'L` whose trace is the number of
/// inputs.
///
/// It is learned as the mean outer product of a pilot model's input gradients, as in the recursive
/// feature machines of Beaglehole and others. [`Draw`](crate::Draw) then spends its neurons on the
/// directions that count.
#[derive(Clone, Debug)]
pub struct Metric {
    /// `L`: orthogonal rows, longest first.
    factor: Matrix,
}

impl Metric {
    /// With more inputs than this a metric, which is a square matrix to decompose, costs more than it gives.
    pub const MOST_INPUTS: usize = 1024;
    /// Below 1, so that directions which the pilot missed keep some weight.
    pub const USUAL_POWER: f64 = 0.6;

    /// The mean outer product of the gradients of `model`'s outputs at the rows of `x`, raised to
    /// `power`: 1 takes it as it is, and less moves it towards the identity.
    pub fn learn(model: &Elm, x: impl AsMatrix, power: f64) -> Result<Self> {
        Error::check_parameter(
            "the metric's power",
            "between 0 and 1",
            power,
            (0.0..=1.0).contains(&power),
        )?;
        let eigen = SymmetricEigen::new(
            gram(
                model
                    .gradients(x.as_matrix()?.view(), MOST_GRADIENTS)?
                    .view(),
            )
            .view(),
        )?;
        let (n, largest) = (model.n_inputs(), eigen.values()[0]);
        let strength = |value: &f64| {
            if largest > 0.0 {
                (value / largest).max(1e-12).powf(power)
            } else {
                1.0
            }
        };
        let strengths: Vec<f64> = eigen.values().iter().map(strength).collect();
        let scale = n as f64 / strengths.iter().sum::<f64>();
        Ok(Self {
            factor: Matrix::from_fn(n, n, |i, j| {
                (scale * strengths[i]).sqrt() * eigen.vectors()[(j, i)]
            }),
        })
    }

    /// The matrix `M`.
    pub fn to_matrix(&self) -> Matrix {
        gram(self.factor.view())
    }

    pub(crate) fn factor(&self) -> &Matrix {
        &self.factor
    }

    pub(crate) fn diagonal(&self) -> Vec<f64> {
        (0..self.factor.n_cols())
            .map(|j| self.factor.view().col(j).map(|l| l * l).sum())
            .collect()
    }
}
