//! Smooth neurons, and the integral of their gradient between two rows.
//!
//! A neuron is `h(z)`, where `z` is a sum of terms: `w x` for a projection, and `(u - c)^2` for a radial one.
//! Along the path on which all terms change in step, the integral gives each term its change times the
//! secant of `h`. So it needs no quadrature, and the parts add up to the change in `h`.

use linalg_core::{Matrix, MatrixView, Store, gemm, product};

use super::Credits;
use crate::{Activation, Result};

/// Below this change in `z`, rounding would spoil the secant, and the slope stands in for it.
const LEAST_STEP: f64 = 1e-8;

/// What a neuron does with `z = weights u + bias`.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `z`
    Linear,
    /// The activation of `z`.
    Projection(Activation),
    /// `exp(-sqrt(z + |u|^2))`
    Radial,
}

/// A group of like neurons, with their output weights.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Smooth {
    pub shape: Shape,
    /// `u = scale metric x`, where no metric is the identity.
    pub metric: Option<Matrix>,
    pub scale: f64,
    /// A row for each neuron.
    pub weights: Matrix,
    pub biases: Vec<f64>,
    /// A row for each output.
    pub readout: Matrix,
}

/// What a group computes for some rows.
#[derive(Debug)]
pub struct State {
    inputs: Matrix,
    mapped: Matrix,
    sums: Matrix,
    outputs: Matrix,
}

impl Smooth {
    /// Runs the neurons on each row of `x`.
    pub fn state(&self, x: MatrixView<'_>) -> Result<State> {
        let mut mapped = match &self.metric {
            Some(metric) => product(x, metric.t())?,
            None => x.to_matrix(),
        };
        (mapped.as_mut_slice().iter_mut()).for_each(|u| *u *= self.scale);
        let square = |u: &[f64]| match self.shape {
            Shape::Radial => linalg_core::dot(u, u),
            _ => 0.0,
        };
        let squares: Vec<f64> = mapped.iter_rows().map(square).collect();
        let mut sums = Matrix::from_fn(x.n_rows(), self.biases.len(), |i, k| {
            self.biases[k] + squares[i]
        });
        gemm(sums.view_mut(), Store::Add, mapped.view(), self.weights.t())?;
        let mut outputs = sums.clone();
        match self.shape {
            Shape::Linear => {}
            Shape::Projection(activation) => activation.apply(outputs.as_mut_slice()),
            Shape::Radial => {
                (outputs.as_mut_slice().iter_mut()).for_each(|z| *z = (-z.max(0.0).sqrt()).exp())
            }
        }
        Ok(State {
            inputs: x.to_matrix(),
            mapped,
            sums,
            outputs,
        })
    }

    fn slope(&self, z: f64, output: f64) -> f64 {
        match self.shape {
            Shape::Linear => 1.0,
            Shape::Radial => -output / (2.0 * z.max(LEAST_STEP).sqrt()),
            Shape::Projection(activation) => {
                let mut slope = [z];
                activation.differentiate(&mut slope);
                slope[0]
            }
        }
    }

    /// Adds each player's part in the change, from each row of `background` to each of `rows`, of the
    /// outputs times that row's direction. The credits are divided by the number of background rows.
    pub fn credit(
        &self,
        rows: MatrixView<'_>,
        directions: MatrixView<'_>,
        background: &State,
        credits: &mut Credits<'_>,
    ) -> Result<()> {
        let (ours, readout) = (self.state(rows)?, product(directions, self.readout.view())?);
        let (n_partners, players) = (background.sums.n_rows(), credits.players);
        let mut secants = Matrix::zeros(n_partners, self.biases.len());
        for i in 0..rows.n_rows() {
            let (sums, outputs, readout) = (ours.sums.row(i), ours.outputs.row(i), readout.row(i));
            for j in 0..n_partners {
                let (starts, before) = (background.sums.row(j), background.outputs.row(j));
                let (secants, mut is_any_short) = (secants.row_mut(j), false);
                let steps = sums.iter().zip(starts).zip(outputs.iter().zip(before));
                for ((secant, weight), ((z, z0), (h, h0))) in
                    secants.iter_mut().zip(readout).zip(steps)
                {
                    *secant = weight * (h - h0) / (z - z0);
                    is_any_short |= (z - z0).abs() < LEAST_STEP;
                }
                for k in (0..sums.len()).take_while(|_| is_any_short) {
                    if (sums[k] - starts[k]).abs() < LEAST_STEP {
                        secants[k] = readout[k] * self.slope(sums[k], outputs[k]);
                    }
                }
            }
            let mut gradients = Matrix::zeros(n_partners, self.weights.n_cols());
            gemm(
                gradients.view_mut(),
                Store::Replace,
                secants.view(),
                self.weights.view(),
            )?;
            for j in (0..n_partners).filter(|_| matches!(self.shape, Shape::Radial)) {
                // The change in u^2 is that in u, times the sum of its two ends.
                let total: f64 = secants.row(j).iter().sum();
                linalg_core::axpy(total, ours.mapped.row(i), gradients.row_mut(j));
                linalg_core::axpy(total, background.mapped.row(j), gradients.row_mut(j));
            }
            if let Some(metric) = &self.metric {
                gradients = product(gradients.view(), metric.view())?;
            }
            for j in 0..n_partners {
                let credits = credits.of(i, j);
                let ends = ours.inputs.row(i).iter().zip(background.inputs.row(j));
                for ((x, x0), (gradient, &player)) in ends.zip(gradients.row(j).iter().zip(players))
                {
                    credits[player as usize] +=
                        self.scale * gradient * (x - x0) / n_partners as f64;
                }
            }
        }
        Ok(())
    }
}
